"""The operators that compute outside the engine: what they add to the library's own work."""

import itertools
import json

import duckdb
import pandas as pd
import pyarrow.parquet as pq
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

import prepline
from benchmarks.harness import Bench, Contender, Target, call
from benchmarks.operator_jobs import TARGET, Job, quoted

PREVIEWED = """\
prepline: 1
variables:
  floor: {{type: number, default: 0}}
nodes:
  orders: {{type: source, path: {path}}}
  some: {{type: filter, input: orders, where: o_totalprice > $floor}}
  coded:
    type: python
    inputs: [some]
    tables: {tables}
    code: "def transform(rows): return rows"
"""
RUN = """\
prepline: 1
nodes:
  orders: {{type: source, path: {path}}}
  it: {{{settings}}}
  shown: {{type: select, input: it, columns: [{columns}]}}
  out: {{type: output, input: shown, path: {target}}}
"""
MOST_SECONDS_ADDED = 0.05


def previews(bench: Bench, tables: str) -> None:
    """Each preview has a new value, so the code runs every time."""
    path = json.dumps((bench.tpch(scale=0.001) / "orders.parquet").as_posix())
    flow = prepline.load(bench.flow(PREVIEWED.format(path=path, tables=tables)))
    floors = itertools.count(1)  # all below the cheapest order
    with prepline.Previewer() as previewer:

        def of(node: str) -> Contender:
            return call(
                lambda: previewer.preview(flow, node, variables={"floor": next(floors)}),
                answer=lambda preview: (preview.row_count, preview.table["o_orderkey"].to_pylist()),
            )

        title = f"A small preview with a Python node ({tables})"
        contenders = {"with": of("coded"), "without": of("some")}
        results = bench.compare(title, contenders, rounds=4 * bench.rounds)
    added = results["with"].seconds - results["without"].seconds
    bench.judge(f"{title}, time added", added, MOST_SECONDS_ADDED, " s")


def job_of(bench: Bench, settings: str, columns: str) -> Job:
    path = json.dumps((bench.tpch() / "orders.parquet").as_posix())
    text = RUN.format(path=path, settings=settings, columns=columns, target=TARGET)
    return Job(bench.flow(text), "", has_order=False)


def python_run(bench: Bench) -> None:
    columns = "o_orderkey, o_totalprice, o_comment"
    code = "def transform(rows): return rows.slice(1)"
    job = job_of(bench, f"type: python, inputs: [orders], code: '{code}'", columns)

    def alone() -> None:
        rows = pq.read_table(bench.tpch() / "orders.parquet").slice(1)
        pq.write_table(rows.select(columns.split(", ")), job.target)

    contenders = {"prepline": job.through_python(), "PyArrow": job.doing(alone)}
    bench.compare(f"A run with a Python node, SF{bench.scale:g}", contenders, Target(ratio=2))


def forecast_run(bench: Bench) -> None:
    """The history, and the periods that are predicted, are compared."""
    settings = (
        "type: forecast, input: orders, date: o_orderdate, horizon: 6, model: additive, "
        "seasonality: 12, group_by: [o_orderpriority], "
        "measures: [{name: total, function: sum, column: o_totalprice}]"
    )
    job = job_of(bench, settings, "o_orderpriority, period, is_forecast")
    monthly = (
        "SELECT o_orderpriority, date_trunc('month', o_orderdate)::DATE AS period, "
        f"sum(o_totalprice)::DOUBLE AS total FROM {quoted(bench.tpch() / 'orders.parquet')} "
        "GROUP BY ALL ORDER BY ALL"
    )

    def alone() -> None:
        with duckdb.connect() as connection:
            history = connection.sql(monthly).df()
            parts = [history.assign(is_forecast=False)]
            for group, rows in history.groupby("o_orderpriority"):
                series = pd.Series(rows.total.to_numpy() / rows.total.mean())
                model = ETSModel(series, trend="add", seasonal="add", seasonal_periods=12)
                total = model.fit(disp=False).forecast(6).to_numpy() * rows.total.mean()
                period = pd.date_range(rows.period.max(), periods=7, freq="MS")[1:]
                future = {"o_orderpriority": group, "period": period, "total": total}
                parts.append(pd.DataFrame(future).assign(is_forecast=True))
            shown = (
                "o_orderpriority::VARCHAR AS o_orderpriority, period::DATE AS period, is_forecast"
            )
            connection.from_df(pd.concat(parts)).select(shown).to_parquet(str(job.target))

    contenders = {"prepline": job.through_python(), "statsmodels": job.doing(alone)}
    bench.compare(f"A run with a forecast, SF{bench.scale:g}", contenders, Target(ratio=2))


def run(bench: Bench) -> None:
    for tables in ("arrow", "pandas", "polars"):
        previews(bench, tables)
    python_run(bench)
    forecast_run(bench)
