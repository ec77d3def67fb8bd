"""Builds the designer into the wheel, so that using a wheel needs no Node."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DesignerHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        web, page = Path(self.root, "web"), Path(self.root, "src/prepline/server/static/index.html")
        if version == "editable" and page.exists():
            return  # in a checkout, `make web` keeps it current
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError(
                "Building Prepline's designer needs Node 20 or later (https://nodejs.org). "
                "Install it, or install Prepline from a wheel."
            )
        installed, locked = web / "node_modules/.package-lock.json", web / "package-lock.json"
        if not installed.exists() or installed.stat().st_mtime < locked.stat().st_mtime:
            subprocess.run([npm, "ci", "--include=dev", "--no-audit"], cwd=web, check=True)
        subprocess.run([npm, "run", "build"], cwd=web, check=True)
