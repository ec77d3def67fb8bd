import sys

import pytest

from benchmarks import harness
from benchmarks.harness import Bench, Failed, Target, call, script


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, rounds=2)


def test_contenders_take_turns_and_the_first_round_is_not_counted(bench):
    calls = []
    results = bench.compare("t", {name: call(lambda n=name: calls.append(n)) for name in "ab"})
    assert "".join(calls) == "baabba"
    assert [len(result.samples) for result in results.values()] == [2, 2]


@pytest.mark.parametrize(
    ("code", "message"), [("print(2)", "gave '1', not '2'"), ("exit('broken')", "broken")]
)
def test_a_wrong_answer_or_a_failure_stops_the_benchmark(bench, code, message):
    with pytest.raises(Failed, match=message):
        bench.compare("t", {"a": script("print(1)"), "b": script(code)})


@pytest.mark.skipif(sys.platform == "win32", reason="memory is not measured on Windows")
def test_memory_is_each_commands_own_and_a_miss_is_remembered(bench):
    contenders = {"large": script("b'x' * 200_000_000"), "small": script("pass")}
    results = bench.compare("t", contenders, Target(memory_ratio=2, megabytes=1000), rounds=1)
    assert results["small"].megabytes < 50 < 200 < results["large"].megabytes
    assert bench.missed == ["t, memory ratio"]


def test_commands_may_cache_bytecode(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    sample = script("import sys; print(sys.dont_write_bytecode)").take_sample()
    assert sample.result.strip() == "False"


def test_the_reference_benchmark_agrees_with_its_script(bench, monkeypatch, tmp_path):
    from benchmarks.bench_run import compare_runs

    monkeypatch.setattr(harness, "CACHE", tmp_path / "cache")
    bench.rounds = 1
    compare_runs(bench, "csv", 0.001)  # raises if the totals differ
    assert len(list((tmp_path / "cache/sf0.001").glob("*.csv"))) == len(harness.TABLES)
