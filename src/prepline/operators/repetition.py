"""Several rows from each input row, for split, unpivot and generate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.operators.base import Built, Guard
from prepline.operators.relation import MOST_KEYS_CARRIED, Order, OrderKey, ranked
from prepline.operators.snippets import aliased


@dataclass(frozen=True)
class Repetition:
    """Each row of `rows`, as many times as `times` says, and at least once."""

    rows: exp.Expr
    order: Order
    times: exp.Expr

    @property
    def number(self) -> exp.Column:
        """Which copy of its row this is, from 1."""
        return trees.column(self.order.fresh_names(1)[0])

    def built(
        self,
        columns: Mapping[str, exp.Expr],
        where: exp.Expr | None = None,
        guards: tuple[Guard, ...] = (),
        known: Sequence[Column] = (),
    ) -> Built:
        """A row's copies stay together, where that row was. `known` lacks only their number."""
        last = self.times
        if not last.is_int:
            last = exp.Greatest(this=last, expressions=[trees.number(1)], ignore_nulls=True)
        numbers = exp.Explode(this=exp.GenerateSeries(start=trees.number(1), end=last))
        copies = trees.select([exp.Star(), trees.named(numbers, self.number.name)], self.rows)
        keys = (*self.order.keys, OrderKey(self.number.name, numbers_copies=True))
        order = replace(self.order, keys=keys)
        hidden: list[exp.Expr] = list(map(trees.column, order.columns))
        known = known and [*known, Column(self.number.name, "BIGINT")]
        # A trace cannot see through a rank, so many keys of other kinds do not call for one.
        if sum(key.numbers_copies for key in keys) > MOST_KEYS_CARRIED:
            (hidden, order), known = ranked(order.terms(), is_promised=order.is_promised), ()
        query = trees.select([*aliased(columns), *hidden], copies)
        if where:
            query.where(where, copy=False)
        return Built(query, order, guards, columns=known)
