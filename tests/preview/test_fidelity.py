"""A preview never claims more than is true, whatever the flow and the cut."""

import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from preview.random_flows import ALWAYS_PRESENT, NODES, OTHER_NODES, flows, lay_out
from support import Folder

import prepline
from prepline.operators.aggregate import Aggregate
from prepline.operators.completeness import EachRow
from prepline.operators.registry import all_operators
from prepline.preview import first, pin_choice, request


@pytest.fixture(autouse=True)
def _small_tables_count_as_large(monkeypatch):
    monkeypatch.setattr(first, "READ_WHOLE_BELOW_BYTES", 0)
    monkeypatch.setattr(first, "HEAD_ROWS", (2, 4))
    monkeypatch.setattr(first, "SHORT_HEAD_ROWS", 1)
    monkeypatch.setattr(first, "FEWEST_HEAD_ROWS", 1)
    monkeypatch.setattr(first, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(pin_choice, "GROUP_COUNTS", (2, 1))
    monkeypatch.setattr(request, "QUICK_TO_COUNT_BYTES", 0)


def check_against_the_run(case, scan, limit, seen):
    files, nodes, ports = case
    with tempfile.TemporaryDirectory() as name, prepline.Previewer() as previewer:
        folder = Folder(Path(name))
        outputs = lay_out(folder, files, ports)
        flow = prepline.Flow({"prepline": 1, "nodes": nodes | outputs}, folder.path / "flow.yaml")
        prepline.run(flow)
        # The last node first, while no checkpoint above it can make its answer exact.
        for port in reversed(ports):
            header, *real = folder.read_csv(f"out/{port}.csv")
            options = {"limit": limit, "final_only": scan == "final"}
            mode = "auto" if scan == "final" else scan
            for preview in previewer.answers(flow, port, scan=mode, **options):
                seen[preview.fidelity] += 1
                rows = [[cell or None for cell in row] for row in preview.text_rows()]
                assert (preview.row_count is not None) == (preview.fidelity == "exact")
                if preview.fidelity != "partial":
                    assert preview.table.column_names == header
                    assert Counter(map(tuple, rows)) <= Counter(map(tuple, real)), port
                if preview.fidelity == "exact":
                    assert (rows, preview.row_count) == (real[:limit], len(real)), port
                if preview.fidelity == "subset" and scan == "final" and not _is_sampled(nodes):
                    assert rows == real[:limit], port


def _is_sampled(nodes):
    return any("sample" in node for node in nodes.values())


scans = st.sampled_from(["auto", "auto", "auto", "final", "all"]) | st.integers(1, 14)


def test_exact_is_equal_and_subset_is_contained():
    seen = Counter()

    @settings(max_examples=70, phases=[Phase.generate])
    @given(flows(), scans, st.sampled_from([1000, 1000, 1, 2]))
    def check(case, scan, limit):
        check_against_the_run(case, scan, limit, seen)

    check()
    assert min(seen[fidelity] for fidelity in ("exact", "subset", "partial")) > 10


@pytest.mark.parametrize("whole_below_bytes", [0, 45])
def test_also_for_groups_of_joined_rows(monkeypatch, whole_below_bytes):
    monkeypatch.setattr(first, "READ_WHOLE_BELOW_BYTES", whole_below_bytes)
    seen = Counter()

    @settings(max_examples=18, phases=[Phase.generate])
    @given(flows(["join", "join", "aggregate", "window"]))
    def check(case):
        check_against_the_run(case, "auto", 1000, seen)

    check()
    assert seen["subset"] > 10


@pytest.mark.parametrize("operator", OTHER_NODES)
def test_also_for_operators_that_are_more_than_a_query(operator):
    @settings(max_examples=6, phases=[Phase.generate])
    @given(flows([operator, operator, "filter", "join"]), scans)
    def check(case, scan):
        check_against_the_run(case, scan, 1000, Counter())

    check()


def test_a_rule_that_is_too_generous_is_caught(monkeypatch):
    monkeypatch.setattr(Aggregate, "rule", lambda self, port: EachRow())

    @settings(max_examples=30, phases=[Phase.generate], report_multiple_bugs=False)
    @given(flows(["aggregate"]))
    def check(case):
        check_against_the_run(case, 2, 1000, Counter())

    with pytest.raises(AssertionError, match="Counter"):
        check()


def test_every_operator_is_drawn():
    built_in = {
        name for name, kind in all_operators().items() if kind.__module__.startswith("prepline.")
    }
    assert built_in == NODES.keys() | OTHER_NODES.keys() | ALWAYS_PRESENT
