"""The table `[runs]` of prepline.toml."""

from typing import Literal

from pydantic import Field

from prepline.settings import Model


class RunSettings(Model):
    workers: int = Field(2, ge=1, le=256, description="How many runs go on at once.")
    priority: Literal["low", "normal"] = Field("low", description="Low keeps previews quick.")
    most_hours: float = Field(24, gt=0, description="A run that takes longer is stopped.")
    keep_days: int = Field(400, ge=1, description="How long the history keeps a run.")
