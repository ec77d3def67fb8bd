import pytest

import prepline
from prepline.preview.result import Result


@pytest.fixture
def previewer():
    with prepline.Previewer() as previewer:
        yield previewer


@pytest.fixture
def result_of(folder, previewer):
    """The last answer for node `it` of a flow, or for a CSV file alone."""

    def answer(csv, nodes="it: {type: source, path: data.csv}", scan="all", limit=1000):
        flow = folder.flow(f"nodes: {{{nodes}}}", data=csv)
        *_, preview = previewer.answers(flow, "it", scan=scan, limit=limit)
        return Result(previewer, flow, preview, scan=scan)

    return answer
