"""Names in statements. SQLite, DuckDB and PostgreSQL all quote them in the same way."""

from collections.abc import Collection, Iterable

from prepline import trees
from prepline.errors import PreplineError, unknown


def quoted(*parts: str) -> str:
    """A name, or a qualified one."""
    if any("\0" in part for part in parts):
        raise PreplineError(f"the name {parts[-1]!r} holds a NUL character. Remove it.")
    return ".".join(map(trees.quoted, parts))


def listed(names: Iterable[str], *table: str) -> str:
    return ", ".join(quoted(*table, name) for name in names)


def matching(name: str, names: Collection[str]) -> str | None:
    """The name itself, or else the only one that differs from it just in letter case."""
    if name in names:
        return name
    alike = [other for other in names if other.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None


def no_table(database: str, table: str | None, names: Collection[str]) -> PreplineError:
    if table is None:
        choices = unknown("table", "", names).partition(". ")[2]
        return PreplineError(f'say which table of "{database}" to use. {choices}', setting="table")
    return PreplineError(f'"{database}" has {unknown("table", table, names)}', setting="table")


def refuse_twins(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (twin := seen.setdefault(name.lower(), name)) != name:
            raise PreplineError(
                f'the columns "{twin}" and "{name}" differ only in letter case. '
                "Read a view that renames one."
            )
