"""Which step each operator in the engine's profile of a statement worked for.

The engine merges and reorders steps, and its profile does not name them. So an operator is known
by its kind and by the sources below it, and where that leaves a doubt no rows are claimed. Steps
that only filter or compute columns are merged into the step before them: together, a stretch.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from sqlglot import exp

from prepline.operators.base import MAIN
from prepline.operators.join import Join
from prepline.plan.step import Step, upstream

_CLAUSES: dict[str, tuple[type[exp.Expr], ...]] = {
    "JOIN": (exp.Join, exp.Intersect, exp.Except, exp.Exists),
    "GROUP": (exp.Group, exp.AggFunc, exp.Distinct, exp.Window, exp.Intersect, exp.Except),
    "WINDOW": (exp.Window,),
    "UNION": (exp.Union,),
    "UNNEST": (exp.Explode, exp.Unnest),
    "LIMIT": (exp.Limit, exp.TableSample),
}
_OPERATORS = {"JOIN": "JOIN|CROSS", "GROUP": "GROUP_BY|AGGREGATE", "LIMIT": "LIMIT|TOP_N|SAMPLE"}
_STREAMING = ("FILTER", "PROJECTION", "STREAMING_WINDOW", "ORDER_BY")
# The engine may apply these early, so that the steps before them see fewer rows.
_CONDITIONS: tuple[type[exp.Expr], ...] = (exp.Where, exp.Having, exp.Qualify)
_PRUNING = _CONDITIONS + _CLAUSES["JOIN"] + _CLAUSES["LIMIT"]
_RESHAPES = re.compile(r"\b(WHERE|JOIN|LIMIT|QUALIFY|GROUP BY|DISTINCT|UNION|OVER|UNNEST)\b", re.I)
_TOTALS = re.compile(r"\b(count|min|max|sum|any|bool|arg)\w*\(", re.I)


def kinds_of(step: Step) -> set[str]:
    query = step.compiled.query if step.compiled else None
    return {kind for kind, clauses in _CLAUSES.items() if query and query.find(*clauses)}


def has(step: Step, *clauses: type[exp.Expr]) -> bool:
    return bool(step.compiled and step.compiled.query.find(*clauses))


@dataclass(frozen=True)
class Ran:
    """A statement without its tables, which would stay in memory for as long as it is held."""

    sql: str
    query: exp.Query
    steps: list[Step]
    stored: set[Step]


@dataclass
class _Operator:
    name: str
    rows: int
    details: dict[str, Any]
    children: list["_Operator"]
    owner: Step | None = None  # the first step of the stretch that it belongs to
    sources: frozenset[Step] = frozenset()
    is_echo: bool = False  # it reads rows that another part of the profile computed
    parent: "_Operator | None" = field(default=None, repr=False)

    @property
    def kind(self) -> str | None:
        names = (k for k in _CLAUSES if re.search(_OPERATORS.get(k, k), self.name))
        return None if self.name in _STREAMING else next(names, None)


class Attribution:
    def __init__(self, statement: Ran, profile: dict[str, Any]) -> None:
        self._steps = statement.steps
        self._place = {step: place for place, step in enumerate(self._steps)}
        self._texts = _texts(statement)
        self._kinds = {s: set() if s in statement.stored else kinds_of(s) for s in self._steps}
        self._readers: dict[Step, list[Step]] = defaultdict(list)
        self._sources: dict[Step, frozenset[Step]] = {}
        self.stretch_of: dict[Step, Step] = {}
        for step in self._steps:
            self._place_step(step, is_stored=step in statement.stored)
        self.seconds: dict[Step, float] = defaultdict(float)
        self.rows: dict[Step, tuple[int, bool]] = {}  # and whether the step alone gives as many
        self._operators: list[_Operator] = []
        self._kept: dict[str, _Operator] = {}
        self._kept_steps: set[Step] = set()
        self._unclear: set[Step] = set()
        around = profile["query"]["sql"].replace(statement.sql, statement.query.sql("duckdb"))
        self._has_totals_on_top = bool(_TOTALS.search(around))
        self._read(profile["operator"][0], is_on_top=True)
        if not _RESHAPES.search(around):
            self._doubt_what_does_not_pair_up()
            self._count_rows()

    def _place_step(self, step: Step, *, is_stored: bool) -> None:
        named = {table.name for table in step.compiled.tables} if step.compiled else set()
        inputs = [] if is_stored else [other for other in step.inputs if other.name in named]
        for other in inputs:
            self._readers[other].append(step)
        below = frozenset[Step]().union(*(self._sources[other] for other in inputs))
        self._sources[step] = below or frozenset([step])
        is_merged = len(inputs) == 1 and not self._kinds[step]
        self.stretch_of[step] = self.stretch_of[inputs[0]] if is_merged else step

    def _read(self, given: dict[str, Any], *, is_on_top: bool) -> _Operator:
        details, children = given["extra_info"], given.get("children", [])
        if given["name"] == "CTE":
            self._keep(details, self._read(children[0], is_on_top=False))
            return self._read(children[1], is_on_top=is_on_top)
        one = _Operator(given["name"], given["intermediate_rows"], details, [])
        is_ours = not (is_on_top and self._has_totals_on_top and one.kind == "GROUP")
        one.children = [self._read(c, is_on_top=is_on_top and not one.kind) for c in children]
        for child in one.children:
            child.parent = one
        one.sources = frozenset[Step]().union(*(child.sources for child in one.children))
        if not children:
            self._identify(one)
        elif one.name in _STREAMING:
            one.owner, one.is_echo = one.children[0].owner, one.children[0].is_echo
        elif is_ours and not (is_on_top and not one.kind):
            one.owner = self._owner(one)
        payer = self._sorter(one) if one.name == "ORDER_BY" else one.owner
        self.seconds[payer or self._steps[-1]] += given["timing"]
        self._operators.append(one)
        return one

    def _keep(self, details: dict[str, Any], top: _Operator) -> None:
        self._kept[details["Table Index"]] = top
        if step := next((s for s in self._steps if s.name == details["CTE Name"]), None):
            self._kept_steps.add(step)
        elif top.owner:  # the engine chose to share this, so it may end at any step
            self._unclear.add(top.owner)

    def _identify(self, scan: _Operator) -> None:
        if kept := self._kept.get(scan.details.get("CTE Index", "")):
            scan.owner, scan.sources, scan.is_echo = kept.owner, kept.sources, True
            return
        files, table = scan.details.get("Filename(s)"), scan.details.get("Table", "")
        first = files[0] if isinstance(files, list) else (files or "").split(", ")[0]
        mark = re.escape(first.replace("'", "''")) or "".join(re.findall(r"kept_\d+", table)[:1])
        leaves = [step for step in self._steps if self._sources[step] == {step}]
        found = [step for step in leaves if mark and re.search(rf"{mark}\b", self._texts[step])]
        if len(found) > 1:
            self._unclear.update(found)
        scan.owner, scan.sources = next(iter(found), None), frozenset(found[:1])

    def _candidates(self, one: _Operator) -> list[Step]:
        """Those with just its sources, or else those that have more."""
        able = [s for s in self._steps if one.kind in self._kinds[s] and one.sources]
        same = [step for step in able if self._sources[step] == one.sources]
        return same or [step for step in able if self._sources[step] > one.sources]

    def _owner(self, one: _Operator) -> Step | None:
        owners = [child.owner for child in one.children if child.owner]
        last = max(owners, key=self._place.__getitem__, default=None)
        if last is None:
            return None
        candidates = self._candidates(one)
        is_alone = all(self._sources[step] != one.sources for step in candidates)
        if one.kind == "UNION" and last.source and len(one.sources) == 1 and is_alone:
            return last  # its files
        if later := [step for step in candidates if self._place[step] > self._place[last]]:
            return later[0]
        if last not in candidates and one.details.get("Join Type") != "SEMI":
            self._unclear.update(self._downstream(owners))
        return last

    def _sorter(self, one: _Operator) -> Step | None:
        sorts = [s for s in self._steps if s.operator.type == "sort"]
        return next((s for s in sorts[::-1] if self._sources[s] == one.sources), None)

    def _downstream(self, steps: list[Step]) -> set[Step]:
        found = set(steps)
        for step in self._steps:
            found.update(self._readers[step] if step in found else ())
        return found

    def _doubt_what_does_not_pair_up(self) -> None:
        alike: dict[tuple[Step, ...], int] = Counter(
            tuple(self._candidates(one)) for one in self._operators if one.kind and one.owner
        )
        for steps, operators in alike.items():
            is_chain = all(a in upstream([b]) for a, b in pairwise(steps))
            has_own = steps and self._sources[steps[0]] == self._sources[steps[-1]]
            if len(steps) > 1 and has_own and not (is_chain and operators == len(steps)):
                self._unclear.update(steps)

    def _count_rows(self) -> None:
        tops: dict[Step, list[_Operator]] = defaultdict(list)
        for one in self._operators:
            if one.owner and not (one.parent and one.parent.owner is one.owner):
                tops[one.owner] += [] if one.is_echo else [one]
        for first, found in tops.items():
            if first in self._unclear or len(found) != 1:
                continue
            if first.source:
                self._count_read(first)
            last, [top] = self._end_of(first), found
            is_kept = last in self._kept_steps
            is_whole = top.sources == self._sources[first] and top.name != "UNION"
            readers = self._readers[last]
            if is_whole and (is_kept or (len(readers) <= 1 and tops.keys() >= set(readers))):
                after = self._downstream([last])
                is_exact = not any(_may_prune(step, after) for step in after - {last})
                self.rows[last] = max(
                    (top.rows, is_exact), self.rows.get(last, (0, False)), key=lambda r: r[1]
                )

    def _end_of(self, step: Step) -> Step:
        while step not in self._kept_steps and len(readers := self._readers[step]) == 1:
            if self.stretch_of[readers[0]] is readers[0]:
                break
            step = readers[0]
        return step

    def _count_read(self, source: Step) -> None:
        scans = [o for o in self._operators if o.owner is source and not (o.children or o.is_echo)]
        stops_early = any(has(s, *_CLAUSES["LIMIT"]) for s in self._downstream([source])) or any(
            one.kind == "JOIN" and not all(child.rows for child in one.children)
            for one in self._operators
        )
        has_filter = " WHERE " in self._texts[source]
        is_exact = not stops_early and all(_passes_all(scan, has_filter) for scan in scans)
        self.rows[source] = (sum(scan.rows for scan in scans), is_exact)


def _may_prune(step: Step, after: set[Step]) -> bool:
    """Whether the engine may leave out rows of those of its inputs that are among `after`."""
    if isinstance(step.operator, Join) and step.operator.how in ("left", "lookup"):
        return step.port != MAIN or not after.isdisjoint(step.inputs[1:])
    return has(step, *_PRUNING)


def _passes_all(scan: _Operator, has_filter: bool) -> bool:
    """Neither the scan, nor the source's own filter for empty rows, has left any out."""
    above = scan.parent
    while above and above.name in _STREAMING and above.name != "FILTER":
        above = above.parent
    is_filtered = has_filter and above and above.name == "FILTER" and above.rows != scan.rows
    return not is_filtered and not any("Filters" in key for key in scan.details)


def _texts(statement: Ran) -> dict[Step, str]:
    """Each step's part of the SQL, with the names of the tables that it brings along."""
    starts = [0]
    for step in statement.steps:
        quoted = step.name.replace('"', '""')
        starts.append(max(statement.sql.find(f'"{quoted}" AS ', starts[-1]), starts[-1]))
    spans = pairwise([*starts[1:], len(statement.sql)])
    return {
        step: " ".join(table.sql for table in step.compiled.kept.values())
        if step.compiled and step not in statement.stored
        else statement.sql[start:end]
        for step, (start, end) in zip(statement.steps, spans, strict=True)
    }
