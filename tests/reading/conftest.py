import json

import pytest

import prepline
from prepline.connectors import read as reading

SMALL_SAMPLE = 4096


class Table:
    """What a source gives."""

    def __init__(self, preview):
        self.names = [column.name for column in preview.columns]
        self.kinds = [column.kind for column in preview.columns]
        self.types = [column.type for column in preview.columns]
        self.doubts = [column.doubt for column in preview.columns]
        self.body = preview.text_rows()
        self.rows = [self.names, *self.body]
        self.notices = "\n".join(map(str, preview.notices))
        self.count = preview.row_count


class Reader:
    def __init__(self, folder, previewer):
        self.folder, self.previewer = folder, previewer

    def __call__(self, content=None, name="in.csv", then=None, **settings):
        """The exact rows of a source, or of the last of the nodes in `then`."""
        if content is not None:
            self.folder.write(name, content)
        nodes = {"src": {"type": "source", "path": name, **settings}, **(then or {})}
        flow = self.folder.flow("nodes: " + json.dumps(nodes, ensure_ascii=False))
        return Table(self.previewer.preview(flow, list(nodes)[-1], scan="all", limit=100_000))

    def refusal(self, *arguments, **settings):
        with pytest.raises(prepline.PreplineError) as caught:
            self(*arguments, **settings)
        return str(caught.value)


@pytest.fixture(scope="module")
def shared_previewer(tmp_path_factory):
    from prepline.project import Project

    with prepline.Previewer(Project.at(tmp_path_factory.getbasetemp())) as previewer:
        yield previewer


@pytest.fixture
def read(folder, shared_previewer):
    return Reader(folder, shared_previewer)


@pytest.fixture
def small_samples(monkeypatch):
    """So that a few thousand rows are a large file."""
    monkeypatch.setattr(reading, "SAMPLE_BYTES", SMALL_SAMPLE)
