import pytest

import prepline
from benchmarks import harness
from benchmarks.bench_tpch import by_hand, taken_answer, variables
from benchmarks.harness import Bench
from benchmarks.tpch_flows import EDITS, NUMBERS, saved_flow

SCALE = 0.02


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(harness, "CACHE", tmp_path_factory.mktemp("data"))
        yield Bench(tmp_path_factory.mktemp("flows"), SCALE)


@pytest.mark.parametrize("number", NUMBERS)
def test_a_flow_of_visual_operators_gives_the_answer_of_the_sql(bench, number):
    flow, target = prepline.load(saved_flow(bench, number)), bench.folder / f"q{number:02}.parquet"
    assert all(node.settings["type"] != "sql" for node in flow.nodes.values())
    assert EDITS[number][0] in flow.variables
    by_hand(number, bench.tpch(), SCALE, target)
    expected = taken_answer(target)
    assert number == 11 or None not in expected[1]  # 11 needs more suppliers to find rows
    prepline.run(flow, variables(number, SCALE))
    assert taken_answer(target) == expected
