"""The project folder: its settings, and the only paths that a flow may reach."""

import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from prepline.errors import PreplineError, about
from prepline.settings import Parsed, validate

SETTINGS_FILE = "prepline.toml"


@dataclass(frozen=True)
class Project:
    root: Path
    allowed: tuple[Path, ...] = ()  # `allowed_paths` in the settings file
    granted: tuple[Path, ...] = ()  # files named on the command line
    settings: dict[str, Any] = field(default_factory=dict, hash=False)
    # Raises for Python code that may not be run. Whoever runs a flow themselves has no need of it.
    vet_code: Callable[[str], None] | None = field(default=None, compare=False)

    @classmethod
    def at(cls, folder: Path) -> Self:
        root = folder.resolve()
        try:
            settings = tomllib.loads((root / SETTINGS_FILE).read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            settings = {}
        except (OSError, ValueError) as error:
            raise PreplineError(f"cannot read {SETTINGS_FILE}: {error}") from None
        paths = settings.get("allowed_paths", [])
        if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
            raise PreplineError(f'allowed_paths in {SETTINGS_FILE} must be a list: ["../data"]')
        allowed = tuple((root / Path(path).expanduser()).resolve() for path in paths)
        return cls(root, allowed, settings=settings)

    def section(self, name: str, model: type[Parsed]) -> Parsed:
        """One table of the settings file."""
        with about(setting=SETTINGS_FILE):
            return validate(model, self.settings.get(name, {}), (f"{SETTINGS_FILE}: {name}",))

    def granting(self, paths: Iterable[Path]) -> Self:
        outside = [path for path in map(Path.resolve, paths) if self._home(path) is None]
        return replace(self, granted=(*self.granted, *outside)) if outside else self

    @property
    def reach(self) -> tuple[Path, ...]:
        return (self.root, *self.allowed, *self.granted)

    def resolve(self, path: str | Path, base: Path | None = None) -> Path:
        """The real path, with links followed, if a flow or the browser may use it."""
        try:
            real = ((base or self.root) / path).resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise PreplineError(f"{str(path)!r} is not a usable path: {error}") from None
        home = self._home(real)
        if home is None:
            raise PreplineError(
                f'"{path}" is outside the project folder. To allow it, add its folder to '
                f"allowed_paths in {SETTINGS_FILE}."
            )
        # Windows and macOS ignore letter case, and Windows trailing dots, spaces and streams.
        name = real.name.casefold().partition(":")[0].rstrip(". ")
        parts = (real.name,) if real in self.granted else real.relative_to(home).parts
        if name == SETTINGS_FILE or any(part.startswith(".") for part in parts):
            raise PreplineError(
                f'"{path}" is private: {SETTINGS_FILE} and names that start with a dot are never '
                "read or written. Use another name."
            )
        return real

    def shown(self, path: Path) -> str:
        """The path as messages spell it."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def without_folders(self, text: str) -> str:
        """A message, with each path in it as a flow or the settings file would spell it."""
        names = dict(zip(self.allowed, self.settings.get("allowed_paths", ()), strict=False))
        starts = {folder: name.rstrip("/\\") + "/" for folder, name in names.items()}
        starts = {f: start for f, start in starts.items() if not f.is_relative_to(self.root)}
        for folder, start in ({self.root: ""} | starts).items():
            parts = (re.escape(part.rstrip("/\\")) + r"[/\\]" for part in folder.parts)
            pattern = rf"(?<![\w./\\]){''.join(parts)}"
            text = start.join(re.split(pattern, text)) if folder.name else text
        return text

    def _home(self, real: Path) -> Path | None:
        return next((folder for folder in self.reach if real.is_relative_to(folder)), None)
