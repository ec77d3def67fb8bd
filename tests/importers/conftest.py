import pytest
from importers.definitions import as_xml, metadata

from prepline.importers.dpe import import_file


@pytest.fixture
def dpe(folder):
    """Imports nodes as the folder's flow. Each keyword is an object's CSV file."""

    def imported(*nodes, **objects):
        for name, content in objects.items():
            folder.write(f"data/{name}.csv", content)
        definition = folder.write("Trial.batchCalcJobDefinition", as_xml(metadata(*nodes)))
        result = import_file(definition, folder.path / "flow.yaml", data=folder.path / "data")
        result.flow.save()
        return result

    return imported
