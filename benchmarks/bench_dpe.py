"""A generated DPE definition with the shape of the largest public one: 142 nodes, 40 joins."""

import csv
import itertools
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.harness import Bench, Failed, Target, call, prepline, script
from prepline import Preview, Previewer, load
from tests.importers import definitions as dpe

JOINS = 40
GIFTS, DONORS = 1_000_000, 100_000  # at scale 1
RANKED = range(0, JOINS, 5)  # the branches that keep only each donor's first gift
CHECKED = range(3, JOINS, 4)  # the joins that a formula follows
BY_HAND = "import duckdb, sys; duckdb.connect().execute(open(sys.argv[1]).read())"


def _nodes() -> Iterator[Any]:
    """A donor summary: each branch totals some of the gifts, and is joined to the donors."""
    yield dpe.variable("Least", "Numeric", "5")
    yield dpe.source("Donors", "Donor", "Id:Text Name:Text")
    fields = "Id:Text DonorId:Text Amount__c:Numeric:Amount Day:Date Campaign:Text Paid:Text"
    yield dpe.source("Gifts", "Gift", fields)
    left, columns = "Donors", ["Id", "Name"]
    for n in range(JOINS):
        rows, total = f"Gifts_{n}", f"Total_{n}"
        tests = [("Campaign", "Equals", f"c{n}"), ("Paid", "Equals", "true")]
        yield dpe.where(rows, "Gifts", *tests, ("Amount", "GreaterThan", "$Least"))
        if n in RANKED:
            first = {"First:Numeric": "FIRSTVALUE({Amount})"}
            yield dpe.relative(rows := f"Ranked_{n}", f"Gifts_{n}", "DonorId", "Day", first)
        measure = "Max:First" if n in RANKED else "Sum:Amount"
        yield dpe.aggregate(f"Totals_{n}", rows, "DonorId", f"{measure}:{total}")
        kept = " ".join([*(f"{left}:{name}" for name in columns), f"Totals_{n}:{total}"])
        yield dpe.join(f"With_{n}", "LeftOuter", left, f"Totals_{n}", "Id:DonorId", kept)
        left, columns = f"With_{n}", [*columns, total]
        if n in CHECKED:
            formula = f"IF(ISNULL({{{total}}}), 0, {{{total}}}) * 1.1"
            yield dpe.formulas(left := f"Raised_{n}", f"With_{n}", {f"Next_{n}:Numeric:2": formula})
            columns.append(f"Next_{n}")
    yield dpe.drop("Summary", left, "Name")
    mapping = " ".join(f"{name}:{name}" for name in columns if name != "Name")
    yield dpe.writeback("Save", "Summary", "Insert", "Summary", mapping)


def _staged_sql() -> str:
    """The file is read once, each branch is a table, and the joins are staged in tens."""
    types = "{'Amount__c': 'DECIMAL(18,2)', 'Paid': 'TEXT'}"
    lines = [
        f"CREATE TABLE gifts AS FROM read_csv('data/Gift.csv', types = {types})",
        "CREATE TABLE stage_0 AS SELECT Id FROM 'data/Donor.csv'",
    ]
    for stage, start in enumerate(range(0, JOINS, 10)):
        values, joins = ["s.*"], []
        for n in range(start, start + 10):
            total = "arg_min(Amount__c, Day)" if n in RANKED else "sum(Amount__c)"
            lines.append(
                f"CREATE TABLE t{n} AS SELECT DonorId, {total} AS Total_{n} FROM gifts "
                f"WHERE Campaign = 'c{n}' AND Paid = 'true' AND Amount__c > 5 GROUP BY 1"
            )
            values.append(f"Total_{n}")
            values += [f"round(coalesce(Total_{n}, 0) * 1.1, 2) AS Next_{n}"] * (n in CHECKED)
            joins.append(f"LEFT JOIN t{n} ON s.Id = t{n}.DonorId")
        lines.append(
            f"CREATE TABLE stage_{stage + 1} AS SELECT {', '.join(values)} "
            f"FROM stage_{stage} s {' '.join(joins)}"
        )
    return ";\n".join([*lines, f"COPY stage_{JOINS // 10} TO 'data/Summary.csv'"])


def _write_data(folder: Path, scale: float) -> None:
    gifts, donors = int(GIFTS * scale), int(DONORS * scale)
    folder.mkdir()
    with duckdb.connect() as database:
        database.sql(
            f"SELECT 'd' || i AS Id, 'Donor ' || i AS Name FROM range({donors}) r(i)"
        ).write_csv(str(folder / "Donor.csv"))
        # No donor gives twice on one day, so a first gift is never a tie.
        database.sql(
            f"SELECT 'g' || i AS Id, 'd' || i * 7919 % {donors} AS DonorId, "
            "(hash(i) % 50000 / 100)::DECIMAL(9,2) AS Amount__c, "
            f"DATE '2020-01-01' + (i // {donors})::INT AS Day, "
            f"'c' || hash(i, 1) % {JOINS} AS Campaign, hash(i, 2) % 10 > 0 AS Paid "
            f"FROM range({gifts}) r(i)"
        ).write_csv(str(folder / "Gift.csv"))


def _summary(path: Path) -> object:
    """The header, the number of rows and a digest of their values. Removes the file."""
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    path.unlink()
    values = ((id, *(Decimal(value) if value else None for value in rest)) for id, *rest in rows)
    return header, len(rows), hash(frozenset(values))


def run(bench: Bench) -> None:
    folder, nodes = bench.folder, list(_nodes())
    shape = sum(kind != "parameters" for kind, _ in nodes), sum(k == "joins" for k, _ in nodes)
    if shape != (142, JOINS):
        raise Failed(f"the definition has {shape[0]} nodes and {shape[1]} joins")
    _write_data(folder / "data", bench.scale)
    (folder / "large.xml").write_text(dpe.as_xml(dpe.metadata(*nodes)), encoding="utf-8")
    (folder / "staged.sql").write_text(_staged_sql(), encoding="utf-8")
    path = folder / "large.flow.yaml"

    importing = prepline(
        *("import-dpe", "large.xml", "--data", "data", "--output", path),
        cwd=folder,
        answer=lambda _: {node["name"] for _, node in nodes[1:]} <= load(path).nodes.keys(),
    )
    bench.compare("Import", {"prepline": importing}, Target(seconds=2), expect=True)

    def written(_: str) -> object:
        return _summary(folder / "data" / "Summary.csv")

    contenders = {
        "prepline": prepline("run", path, cwd=folder, answer=written),
        "hand-staged SQL": script(BY_HAND, "staged.sql", cwd=folder, answer=written),
    }
    bench.compare("Run", contenders, Target(ratio=1.5))
    _previews(bench, path)


def _previews(bench: Bench, path: Path) -> None:
    """The variable is used at the start of all 40 branches, and Next_39 is the last formula."""
    flow, numbers = load(path), (Decimal(number) / 100 for number in itertools.count(501))
    with Previewer() as previewer:

        def after_a_new_value(node: str) -> Preview:
            return previewer.preview(flow, node, variables={"Least": next(numbers)})

        def after_a_new_formula(node: str) -> Preview:
            nodes = flow.data["nodes"]
            last = nodes["Raised_39"] | {"columns": {"Next_39": f"Total_39 * {next(numbers)}"}}
            edited = flow.changed(flow.data | {"nodes": nodes | {"Raised_39": last}})
            return previewer.preview(edited, node)

        previewer.preview(flow, "Save", scan="all")
        for edit, node, seconds in (
            (after_a_new_value, "Gifts_0", 0.1),
            (after_a_new_value, "With_0", 0.1),
            (after_a_new_value, "Save", 2),
            (after_a_new_formula, "Save", 0.1),
        ):
            previewer.wait_until_idle()
            answer = call(partial(edit, node), answer=lambda preview: preview.table.num_rows > 0)
            title = f"First answer of {node} {edit.__name__.replace('_', ' ')}"
            bench.compare(title, {"prepline": answer}, Target(seconds=seconds), expect=True)
