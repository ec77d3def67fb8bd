"""What the run history's figures cost: a run with the engine's profile, against one without."""

import prepline
from benchmarks.harness import Bench, Target, call
from prepline.engines.jobs import Job
from prepline.runs.production.figures import Figures


def run(bench: Bench) -> None:
    for format in ("parquet", "csv"):
        flow = prepline.load(bench.reference_flow(format))

        def as_a_worker(flow: prepline.Flow = flow) -> dict[str, int]:
            figures = Figures()
            with Job(is_watched=True, observer=figures).active():
                counts = prepline.run(flow).row_counts
            assert any(node.seconds for node in figures.of_nodes())
            return counts

        contenders = {
            "with figures": call(as_a_worker),
            "without": call(lambda flow=flow: prepline.run(flow).row_counts),
        }
        bench.compare(f"The reference flow on {format}, for the history", contenders, Target(1.1))
