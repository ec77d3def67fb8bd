"""The routes behind the settings forms and the Variables tab."""

from prepline.server.forms.routes import router

__all__ = ["router"]
