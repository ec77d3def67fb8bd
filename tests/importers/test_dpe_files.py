"""The forms of a definition's file, and the command."""

import json

import pytest
from importers.definitions import as_json, as_xml, drop, metadata, source, variable, where

from prepline import PreplineError
from prepline.importers.dpe import MOST_BYTES, import_file

ROWS = source("Some_rows", "Row", "Id:Text Qty:Numeric", description="Every row: née #1")
BODY = metadata(
    ROWS,
    where("Big", "Some_rows", ("Qty", "GreaterThan", "$Least"), isDynamicFilter=False),
    variable("Least", "Numeric", "0.10"),
    description="Finds big rows.",
)
RECORD = {
    "attributes": {"type": "BatchCalcJobDefinition"},
    "DeveloperName": "Trial",
    "Metadata": BODY | {"joins": [], "urls": None, "dataSpaceApiName": None},
}


def imported(folder, content, **options):
    return import_file(folder.write("definition", content), folder.path / "flow.yaml", **options)


@pytest.mark.parametrize(
    "content",
    [
        as_xml(BODY).encode("utf-16"),
        as_json(BODY).encode("utf-8-sig"),
        json.dumps(RECORD),
        json.dumps({"records": [RECORD]}),
        json.dumps({"status": 0, "result": {"records": [RECORD]}}),
    ],
    ids=["UTF-16", "download", "record", "query", "command line query"],
)
def test_every_form_gives_the_same_flow(folder, content):
    assert imported(folder, content).flow.data == imported(folder, as_xml(BODY)).flow.data


def test_names_labels_and_descriptions_are_kept(folder):
    imported(folder, as_xml(BODY)).flow.save()
    data = folder.load().data
    assert (data["name"], data["description"]) == ("Trial", "Finds big rows.")
    assert data["variables"] == {"Least": {"type": "number", "default": "0.10"}}
    rows = data["nodes"]["Some_rows"]
    assert (rows["label"], rows["description"]) == ("Some rows", "Every row: née #1")
    assert len({tuple(place) for place in data["layout"].values()}) == len(data["nodes"]) == 3


def test_one_of_several_records_is_chosen_by_name(folder):
    second = {"DeveloperName": "Second", "Metadata": metadata(ROWS, label="Two")}
    content = json.dumps({"records": [RECORD, second]})
    assert imported(folder, content, name="Second").flow.name == "Two"
    with pytest.raises(PreplineError, match="Trial, Second"):
        imported(folder, content)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "other.txt">]><a>&x;</a>', "entities"),
        (b" " * (MOST_BYTES + 1), "5 MB"),
        ("<BatchCalcJobDefinition>", "not valid XML"),
        ("<Flow/>", "root element is Flow"),
        ("<BatchCalcJobDefinition/>", "no nodes"),
        ("", "not valid XML or JSON"),
        ("[" * 100_000, "too deeply"),
        ('{"records": []}', "no Metadata"),
        (as_xml(metadata(ROWS, ROWS)), 'two nodes are named "Some_rows"'),
        (as_xml(metadata(ROWS, drop("A", "Some_row", "Id"))), 'Did you mean "Some_rows"'),
        (as_xml(metadata(drop("A", "B", "Id"), drop("B", "A", "Id"))), "cycle"),
    ],
    ids=range(11),
)
def test_bad_definitions_are_refused(folder, content, words):
    with pytest.raises(PreplineError, match=words):
        imported(folder, content)


def test_an_object_s_name_is_never_a_path(folder):
    flow = imported(folder, as_xml(metadata(source("Rows", "../other", "Id")))).flow
    assert flow.data["nodes"]["Rows"]["type"] == "fill_in"


def test_the_command_reports_and_keeps_a_former_flow(folder):
    folder.write("trial.json", as_json(metadata(ROWS, where("A", "Some_rows", ("Id", "In", "a")))))
    former = folder.write("flows/trial.flow.yaml", "edited")
    done = folder.command("import-dpe", "trial.json", "--data", "data", "--output", str(former))
    assert done.returncode == 0, done.stderr
    assert "SELECT Id, Qty FROM Row" in done.stdout
    assert 'allowed_paths = ["../data"]' in done.stdout
    assert "Filters on text are case-sensitive.\n    in A" in done.stdout
    assert "Assumed: Filters on text are case-sensitive." in former.read_text(encoding="utf-8")
    assert former.with_name("trial.flow.yaml.1.bak").read_text() == "edited"
