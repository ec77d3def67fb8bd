"""A case or chain as a job from Parquet to Parquet: a flow, and SQL that does the same."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from string import Template
from typing import Any

import duckdb

import prepline
from benchmarks.harness import Bench, Contender, call
from benchmarks.operator_cases import ORDERS, SUBFLOW, TABLES, Case
from benchmarks.operator_chains import Link
from prepline.runs.step_rows import MOST_BYTES_ALWAYS_SORTED

TARGET = "result.parquet"
LINKS_BETWEEN_CUTS = 10  # uncut, DuckDB takes minutes to plan a long chain
_PADDING = (
    "(hash(file_row_number, {n}) % 1000)::BIGINT",
    "(hash(file_row_number, {n}) % 100000 / 100)::DECIMAL(15,2)",
    "DATE '2020-01-01' + (hash(file_row_number, {n}) % 1000)::INTEGER",
    "'Item ' || hash(file_row_number, {n}) % 100",
)


def quoted(path: Path) -> str:
    return "'" + path.as_posix().replace("'", "''") + "'"


@dataclass(frozen=True)
class Data:
    folder: Path
    width: int = 0  # if not 0, each table is padded to this many columns

    def padding(self, columns: str) -> list[str]:
        return [f"{columns[0]}_{number}" for number in range(self.width - columns.count(",") - 1)]

    def padded(self, text: str) -> str:
        """The text, with each table's list of columns made whole."""
        for columns in {columns for _, columns in TABLES.values()}:
            text = text.replace(columns, ", ".join([*self.padding(columns), columns]))
        cleaned = "lower(trim({0})) AS {0}"
        texts = ["o_clerk", *self.padding(ORDERS)[len(_PADDING) - 1 :: len(_PADDING)]]
        return text.replace(cleaned.format("o_clerk"), ", ".join(map(cleaned.format, texts)))

    def widened(self, folder: Path, width: int) -> "Data":
        wide = Data(folder, width)
        folder.mkdir()
        for table, columns in set(TABLES.values()):
            kinds = zip(wide.padding(columns), cycle(_PADDING))
            more = (f"{sql.format(n=n)} AS {name}" for n, (name, sql) in enumerate(kinds))
            old, new = (quoted(data.folder / f"{table}.parquet") for data in (self, wide))
            duckdb.execute(f"COPY (SELECT {', '.join(more)}, {columns} FROM {old}) TO {new}")
        return wide


@dataclass(frozen=True)
class Job:
    flow: Path
    sql: str
    has_order: bool

    @property
    def target(self) -> Path:
        return self.flow.with_name(TARGET)

    @property
    def checked(self) -> dict[str, Any]:
        """The options of a contender that writes the target."""
        return {
            "answer": lambda _: contents(self.target, in_order=self.has_order),
            "before": lambda: self.target.unlink(missing_ok=True),
        }

    def through_python(self) -> Contender:
        flow = prepline.load(self.flow)
        return self.doing(lambda: prepline.run(flow))

    def by_hand(self, **settings: str) -> Contender:
        def work() -> None:
            with duckdb.connect(config={**settings}) as connection:
                connection.execute(f"COPY ({self.sql}) TO {quoted(self.target)}")

        return self.doing(work)

    def doing(self, work: Callable[[], object]) -> Contender:
        return call(work, **self.checked)


def contents(path: Path, *, in_order: bool) -> object:
    """The file's column names and types, its row count, and a checksum."""
    with duckdb.connect() as connection:
        columns = connection.execute("DESCRIBE FROM read_parquet($1)", [str(path)]).fetchall()
        # Sums of floats differ in their last digits with the order of adding.
        values = [
            f'"{name}"::FLOAT' if type == "DOUBLE" else f'"{name}"' for name, type, *_ in columns
        ]
        row = ", ".join([*values, *(["file_row_number"] if in_order else [])])
        query = f"SELECT count(*), sum(hash({row})) FROM read_parquet($1)"
        return [column[:2] for column in columns], connection.execute(query, [str(path)]).fetchall()


def case_job(bench: Bench, case: Case, data: Data) -> Job:
    bench.flow(SUBFLOW, "large")
    flow = _flow(bench, data, case.reads, case.before | {"it": case.settings})
    size = sum((data.folder / f"{TABLES[name][0]}.parquet").stat().st_size for name in case.reads)
    order = case.usual_order if size < MOST_BYTES_ALWAYS_SORTED else ""
    query = data.padded(case.sql) + (order and f" ORDER BY {order}")
    sql = f"WITH {_tables(data, case.reads)} FROM ({query})"
    return Job(flow, sql, case.has_order or bool(order))


def chain_job(bench: Bench, links: Sequence[Link], data: Data, depth: int) -> Job:
    nodes: dict[str, str] = {}
    steps = {"orders": ""}
    for number, link in enumerate(cycle(links), 1):
        for settings in link.nodes:
            before = next(reversed(nodes), "orders")
            nodes[f"node_{len(nodes)}"] = Template(settings).substitute(rows=before, i=number)
        sql = Template(link.sql).substitute(rows=next(reversed(steps)), i=number)
        kept = "NOT " if number % LINKS_BETWEEN_CUTS else ""
        steps[f"step_{number}"] = f"step_{number} AS {kept}MATERIALIZED ({sql})"
        if len(nodes) >= depth:
            break
    reads = [name for name in TABLES if any(name in step for step in steps.values())]
    has_order = all(link.has_order for link in links)
    parts = ", ".join([_tables(data, reads), *filter(None, steps.values())])
    sql = f"WITH {parts} SELECT {ORDERS} FROM {next(reversed(steps))}"
    return Job(_flow(bench, data, reads, nodes), sql + " ORDER BY n" * has_order, has_order)


def _flow(bench: Bench, data: Data, reads: Iterable[str], nodes: dict[str, str]) -> Path:
    lines = ["prepline: 1", "nodes:"]
    for name in reads:
        table, columns = TABLES[name]
        source = f"type: source, path: {json.dumps((data.folder / f'{table}.parquet').as_posix())}"
        if data.width:
            lines.append(f"  {name}: {{{source}}}")
        else:
            lines.append(f"  all_{name}: {{{source}}}")
            lines.append(f"  {name}: {{type: select, input: all_{name}, columns: [{columns}]}}")
    lines += [f"  {name}: {{{settings}}}" for name, settings in nodes.items()]
    lines.append(f"  out: {{type: output, input: {next(reversed(nodes))}, path: {TARGET}}}")
    return bench.flow("\n".join(lines), f"job-{len(list(bench.folder.glob('job-*')))}")


def _tables(data: Data, reads: Iterable[str]) -> str:
    return ", ".join(
        f"{name} AS NOT MATERIALIZED (SELECT {data.padded(TABLES[name][1])}, file_row_number AS n "
        f"FROM read_parquet({quoted(data.folder / f'{TABLES[name][0]}.parquet')}))"
        for name in reads
    )
