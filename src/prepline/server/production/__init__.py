"""The REST API for published flows, their schedules and their runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from prepline.runs.production.service import Production
from prepline.server.context import Studio
from prepline.server.production import forms, runs, schedules, versions

ROUTERS = [runs.router, forms.router, versions.router, schedules.router]


@contextmanager
def services(studio: Studio) -> Iterator[None]:
    assert studio.state
    with Production(studio.project, studio.state) as studio.production:
        yield
