import pytest

import prepline


class Writing:
    """One source, `in.csv`, and one output, `out`."""

    def __init__(self, folder):
        self.folder = folder

    def flow(self, given, settings, source=""):
        return self.folder.flow(
            f"""
            nodes:
              src: {{type: source, path: in.csv, {source}}}
              out: {{type: output, input: src, {settings}}}
            """,
            **{"in": given},
        )

    def run(self, given, settings, source=""):
        return prepline.run(self.flow(given, settings, source)).outputs[0].counts

    def refusal(self, given, settings, source=""):
        """The message of a run that is refused, and leaves the folder as it was."""
        flow = self.flow(given, settings, source)
        before = self.contents()
        with pytest.raises(prepline.PreplineError) as caught:
            prepline.run(flow)
        assert self.contents() == before
        return str(caught.value)

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.path.rglob("*")}

    def read(self, path, more=""):
        """A file's header and rows, as a source reads them."""
        self.folder.flow(f"nodes: {{back: {{type: source, path: {path}, {more}}}}}")
        return self.folder.rows("back")


@pytest.fixture
def writing(folder):
    return Writing(folder)
