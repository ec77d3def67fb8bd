"""Applies a source's `types` to rows that already have types."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION, Column
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.source import Site, Source
from prepline.errors import PreplineError, about, raise_all, unknown
from prepline.expressions.conversions import convert_all


def check_declared(settings: ReadSettings, names: Iterable[str], shown: str) -> None:
    known = dict.fromkeys(names)
    raise_all(
        [
            PreplineError(f"{shown} has {unknown('column', name, known)}", setting=f"types.{name}")
            for name in settings.types
            if name not in known
        ]
    )


def declaring(source: Source, settings: ReadSettings, site: Site) -> Source:
    """The source with the types that its settings give. A value that does not fit is an error."""
    name = source.shown or settings.table
    shown = f'"{name}"' if name else "the source"
    check_declared(settings, (column.name for column in source.columns), shown)
    if all(
        settings.types.get(c.name, c.kind) == c.kind
        and not (c.name in settings.types and (c.doubt or c.is_empty))
        for c in source.columns
    ):
        return source
    wanted = (sorted(settings.types.items()), settings.decimal, settings.date_format)
    identity = repr((source.identity, wanted))
    return site.remember(
        (identity, source.unchecked), lambda: _Converted(source, identity, settings, site, shown)
    )


class _Converted(Source):
    """Every value is checked when it is opened, since the rows are in columns or in a database."""

    def __init__(
        self, source: Source, identity: str, settings: ReadSettings, site: Site, shown: str
    ) -> None:
        self._source, self.identity, self.unchecked = source, identity, source.unchecked
        self.size, self.estimated_rows = source.size, source.estimated_rows
        self.part_count, self.is_fetched = source.part_count, source.is_fetched
        self.notices, self.read_at, self.is_text = source.notices, source.read_at, source.is_text
        self.shown, self.detected = shown.strip('"'), getattr(source, "detected", {})
        kinds = {c: settings.types[c.name] for c in source.columns if c.name in settings.types}

        def survey(aggregates: list[exp.Expr]) -> Sequence[Any]:
            query = trees.select(aggregates, source.query(list(settings.types)))
            return site.engine.rows(trees.to_sql(query))[0]

        with about(setting="types"):
            self._changes = convert_all(
                kinds, survey, decimal=settings.decimal, date_format=settings.date_format
            )
        risky = {name: change for name, change in self._changes.items() if change.misfit}
        examples = [
            exp.Filter(
                this=exp.Min(this=trees.cast(trees.column(name), "VARCHAR")),
                expression=exp.Where(this=change.misfit),
            )
            for name, change in risky.items()
        ]
        misfits = zip(risky.items(), survey([*examples]) if risky else (), strict=True)
        raise_all(
            [
                PreplineError(f"in {shown}, {change.explain(value)}", setting=f"types.{name}")
                for (name, change), value in misfits
                if value is not None
            ]
        )
        self.columns = tuple(
            Column(c.name, self._changes[c.name].type) if c in kinds else c for c in source.columns
        )

    def query(self, used: Collection[str], first: int | None = None) -> exp.Query:
        return self._converted(self._source.query(used, first))

    def filtered(self, used: Collection[str], where: Sequence[exp.Expr]) -> exp.Query:
        untouched = [
            condition
            for condition in where
            if not any(column.name in self._changes for column in condition.find_all(exp.Column))
        ]
        return self._converted(self._source.filtered(used, untouched))

    def settle(self, columns: Collection[str]) -> bool:
        return self._source.settle(columns)

    def _converted(self, rows: exp.Query) -> exp.Query:
        values = [
            trees.named(self._changes[name].value.copy(), name)
            if name in self._changes
            else trees.column(name)
            for name in (*(column.name for column in self.columns), POSITION)
        ]
        return trees.select(values, rows)
