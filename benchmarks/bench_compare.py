"""A comparison of two variable values, beside one exact preview and hand-written DuckDB."""

import duckdb

import prepline
from benchmarks.harness import Bench, Contender, Failed, Target, call
from prepline.preview.compare import compare

OLD, NEW = 24, 25
Counts = tuple[int, ...]  # added, removed, changed, the same
PRICED = """
    SELECT *, l_extendedprice * (1 - l_discount) AS revenue
    FROM lineitem JOIN orders ON l_orderkey = o_orderkey WHERE l_quantity > {}
"""
# Both only count, and trust the key to be unique. Prepline also lists rows and changed cells.
BY_HAND = """
    WITH old AS (SELECT {columns} FROM ({old})), new AS (SELECT {columns} FROM ({new}))
    SELECT count_if(old.l_orderkey IS NULL), count_if(new.l_orderkey IS NULL),
        count_if(old.l_orderkey = new.l_orderkey AND ({differs})), count_if(NOT ({differs}))
    FROM old FULL JOIN new USING (l_orderkey, l_linenumber)
"""


def run(bench: Bench) -> None:
    flow = prepline.load(bench.reference_flow("parquet"))
    with prepline.Previewer() as previewer, duckdb.connect() as plain:
        for name in ("lineitem", "orders"):
            plain.read_parquet(str(bench.tpch() / f"{name}.parquet")).create_view(name)
        lines = plain.table("lineitem")
        kept, lost = (len(lines.filter(f"l_quantity {test} {NEW}")) for test in (">", "="))

        def ours(node: str, keys: list[str], expected: Counts) -> dict[str, Contender]:
            """Neither has a checkpoint."""
            new, old = {"quantity": NEW}, {"quantity": OLD}

            def compared() -> Counts:
                found = compare(
                    flow, node, variables=new, old_variables=old, keys=keys, previewer=previewer
                )
                return found.added, found.removed, found.changed, found.same

            def previewed() -> Counts:
                count = previewer.preview(flow, node, variables=new, scan="all").row_count
                if count != expected[2] + expected[3]:
                    raise Failed(f"the preview has {count} rows")
                return expected

            return {
                "compare": call(compared, before=previewer.clear),
                "one exact preview": call(previewed, before=previewer.clear),
            }

        def by_hand(columns: str, compared: list[str]) -> Contender:
            differs = " OR ".join(f"old.{name} IS DISTINCT FROM new.{name}" for name in compared)
            sides = {"old": PRICED.format(OLD), "new": PRICED.format(NEW)}
            sql = BY_HAND.format(columns=columns, differs=differs, **sides)
            return call(lambda: plain.sql(sql).fetchall()[0])

        expected = (0, 0, 5, 0)
        contenders = ours("totals", ["o_orderpriority"], expected)
        bench.compare("Compare totals", contenders, Target(ratio=2.5), expect=expected)

        # A preview reads only a page and a count, so it is no baseline for reading every cell.
        expected = (0, lost, 0, kept)
        contenders = ours("priced", ["l_orderkey", "l_linenumber"], expected) | {
            "by hand, each cell": by_hand("*", plain.sql(PRICED.format(NEW)).columns),
            "by hand, row hashes": by_hand(
                "l_orderkey, l_linenumber, hash(*COLUMNS(*)) AS h", ["h"]
            ),
        }
        bench.compare("Compare every cell of priced", contenders, Target(ratio=2), expect=expected)
