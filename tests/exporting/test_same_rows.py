"""Exported SQL, in a DuckDB that knows nothing of Prepline, gives the rows of the run."""

import tempfile
from pathlib import Path

import duckdb
from hypothesis import Phase, given, settings
from preview.random_flows import flows, lay_out
from support import Folder

import prepline
from prepline.exporting.script import export_sql


@settings(max_examples=40, phases=[Phase.generate])
@given(flows())
def test_random_flows_give_the_same_rows_in_the_same_order(case):
    files, nodes, ports = case
    with tempfile.TemporaryDirectory() as name, duckdb.connect() as plain:
        folder = Folder(Path(name))
        outputs = lay_out(folder, files, ports)
        flow = prepline.Flow({"prepline": 1, "nodes": nodes | outputs}, folder.path / "flow.yaml")
        export = export_sql(flow)
        assert not (folder.path / "out").exists()
        prepline.run(flow)
        plain.execute(export.sql).fetchall()
        for number, port in enumerate(ports):
            rows = plain.sql(export.queries[f"out{number}"]).select("COLUMNS(*)::VARCHAR")
            found = [[cell or None for cell in row] for row in rows.fetchall()]
            assert [rows.columns, *found] == folder.read_csv(f"out/{ports[number]}.csv"), port
