"""What exported data does to sources and writebacks."""

import sqlite3
from contextlib import closing

import pytest
from importers.definitions import (
    aggregate,
    as_json,
    formulas,
    join,
    metadata,
    other,
    source,
    variable,
    where,
    writeback,
)
from support import cells

import prepline
from prepline.importers.dpe import import_file

STOCK = "Id,Sku__c,Qty__c\n1,a,5\n2,b,6\n"
CHANGE = "Id,Sku,Qty\n1,a,5\n2,b,\n9,c,1\n,d,2\n"
CHANGES = source("Changes", "Change", "Id:Text Sku:Text Qty:Numeric")


def kinds(preview):
    return {column.name: column.kind for column in preview.columns}


def test_undeclared_types_come_from_the_data_and_its_use(dpe, folder):
    rows = source("Rows", "Row", "OwnerId Done Qty Day Zip Part Unused")
    parts = source("Parts", "Part", "Code:Text")
    starts = where("Near", "Rows", ("Zip", "StartsWith", "9"), ("Done", "Equals", "true"))
    both = join("Both", "Inner", "Near", "Parts", "Part:Code", "Near:Qty")
    row = "OWNERID,DONE,QTY,DAY,ZIP,PART,UNUSED\n5,true,2,2025-01-31,94105,12,\n"
    dpe(rows, parts, starts, both, Row=row, Part="Code\n12\nA7\n")
    assert kinds(folder.preview("Rows")) == {
        **dict.fromkeys(["OwnerId", "Done", "Zip", "Part", "Unused"], "text"),
        **{"Qty": "integer", "Day": "date"},
    }
    assert folder.rows("Both") == cells("Qty\n2")


def test_a_date_may_be_exported_as_its_midnight(dpe, folder):
    dpe(source("Rows", "Row", "Day:Date"), Row="Day\n2025-01-31T00:00:00.000Z\n")
    assert folder.rows("Rows") == cells("Day\n2025-01-31")


@pytest.mark.parametrize(
    "objects",
    [
        {"Gift": "Id,Donor.Name,Donor.Region__r.Name\n1,Ash,North\n2,,\n"},
        {
            "Gift": "Id,DonorId\n1,7\n2,\n",
            "Donor": "Id,Name,Region__c\n7,Ash,r\n",
            "Region__c": "Id,Name\nr,North\n",
        },
    ],
    ids=["exported with the object", "looked up"],
)
def test_related_fields(dpe, folder, objects):
    fields = "Id:Text Donor.Name:Text:Donor Donor.Region__r.Name::Region"
    assert dpe(source("Gifts", "Gift", fields), **objects).exports == {}
    header, *rows = folder.rows("Gifts")
    assert [header, *sorted(rows)] == cells("Id|Donor|Region\n1|Ash|North\n2|∅|∅")


def test_a_related_field_that_was_not_exported_has_a_stand_in(dpe, folder):
    gifts = source("Gifts", "Gift", "Id:Text Donor.Name:Text:Donor")
    imported = dpe(
        gifts, writeback("Save", "Gifts", "Insert", "Log", "Id:Id"), Gift="Id,DonorId\n1,7\n"
    )
    assert imported.exports == {"data/Gift.csv": "SELECT Id, DonorId, Donor.Name FROM Gift"}
    assert folder.rows("Gifts") == cells("Id|Donor\n1|∅")
    with pytest.raises(prepline.PreplineError, match="Donor"):
        prepline.run(imported.flow)


def test_a_csv_source_reads_the_file_of_its_variable(dpe, folder):
    settings = {"type": "CSV", "CSVDelimiter": "CARET", "fileIdentifier": "{!File}"}
    nodes = (
        source("Lines", "Lines_CSV", "No:Text Qty:Numeric", **settings),
        variable("File", "FileIdentifier"),
    )
    assert prepline.check(dpe(*nodes).flow) == []
    given = folder.write("given.csv", "No^Qty\n01^2\n")
    assert folder.rows("Lines", File=str(given)) == cells("No|Qty\n01|2")
    dpe(*nodes, Lines_CSV="No^Qty\n02^3\n")
    assert folder.rows("Lines") == cells("No|Qty\n02|3")


@pytest.mark.parametrize("objects", [{}, {"Change": ""}], ids=["missing", "empty"])
def test_a_stand_in_serves_previews_only(dpe, folder, objects):
    save = writeback("Save", "Changes", "Upsert", "Stock", "Id:Id Qty:Qty__c")
    imported = dpe(
        CHANGES, source("Skus", "Change", "Sku Owner.Name"), save, Stock=STOCK, **objects
    )
    assert imported.exports == {"data/Change.csv": "SELECT Id, Sku, Qty, Owner.Name FROM Change"}
    assert prepline.check(imported.flow) == []
    assert "stand-in" in str(folder.preview("Save").notices)
    with pytest.raises(prepline.PreplineError, match=r"Change\.csv"):
        prepline.run(imported.flow)
    assert folder.read_csv("data/Stock.csv") == cells(STOCK.replace(",", "|"))


def test_an_export_that_lacks_a_field_is_reported(dpe):
    save = writeback("Save", "Changes", "Update", "Stock", "Id:Id Qty:Left__c")
    imported = dpe(CHANGES, save, Stock=STOCK, Change="Id,Qty\n")
    assert list(imported.exports.values()) == [
        "SELECT Id, Qty, Sku FROM Change",
        "SELECT Id, Sku__c, Qty__c, Left__c FROM Stock",
    ]


@pytest.mark.parametrize(
    ("operation", "mapping", "more", "expected"),
    [
        ("Insert", "Sku:Sku__c", {}, "1|a|5\n2|b|6\n∅|a|∅\n∅|b|∅\n∅|c|∅\n∅|d|∅"),
        ("Update", "Id:Id Qty:Qty__c", {}, "1|a|5\n2|b|∅"),
        ("Upsert", "Id:Id Qty:Qty__c", {}, "1|a|5\n2|b|∅\n9|∅|1\n∅|∅|2"),
        (
            "Upsert",
            "Sku:Sku__c Qty:Qty__c",
            {"externalIdFieldName": "Sku__c"},
            "1|a|5\n2|b|∅\n∅|c|1\n∅|d|2",
        ),
        ("Delete", "Id:Id", {}, ""),
        ("Overwrite", "Id:Id Sku:Sku__c Qty:Qty__c", {}, "1|a|5\n2|b|∅\n9|c|1\n∅|d|2"),
        (
            None,
            "Id:Id Sku:Sku__c Qty:Qty__c",
            {"storageType": "Analytics"},
            "1|a|5\n2|b|∅\n9|c|1\n∅|d|2",
        ),
    ],
)
def test_writebacks(dpe, folder, operation, mapping, more, expected):
    save = writeback("Save", "Changes", operation, "Stock", mapping, **more)
    prepline.run(dpe(CHANGES, save, Stock=STOCK, Change=CHANGE).flow)
    assert folder.read_csv("data/Stock.csv") == cells(f"Id|Sku__c|Qty__c\n{expected}")


def test_only_changed_rows_are_written(dpe):
    save = writeback("Save", "Changes", "Update", "Stock", "Id:Id Qty:Qty__c", isChangedRow=True)
    counts = prepline.run(dpe(CHANGES, save, Stock=STOCK, Change=CHANGE).flow).outputs[0].counts
    assert (counts.updated, counts.unchanged, counts.skipped) == (1, 1, 2)


def test_writebacks_follow_their_sequence_and_may_replace_what_is_read(dpe, folder):
    nodes = [
        source("Old", "Stock", "Id Qty__c::Qty"),
        formulas("New", "Old", {"Twice:Numeric:0": "{Qty} * 2"}),
        writeback("Add", "New", "Insert", "Stock", "Id:Id Twice:Qty__c", writebackSequence=10),
        writeback("Clear", "Old", "Delete", "Stock", "Id:Id", writebackSequence=9),
    ]
    prepline.run(dpe(*nodes, Stock=STOCK).flow)
    assert folder.read_csv("data/Stock.csv") == cells("Id|Sku__c|Qty__c\n1|∅|10\n2|∅|12")


def test_a_new_target_gets_variables_lists_and_lookups(dpe, folder):
    save = writeback("Save", "Rows", "Upsert", "Line", "Id:Id Tags:Tags Sku:Sku__c:Stock__r:Stock")
    save[1]["fields"].append(
        {"sourceFieldName": "Batch", "targetFieldName": "Batch", "runtimeParameter": True}
    )
    rows = source("Rows", "Row", "Id Sku Tags:MultiValue")
    flow = dpe(rows, save, variable("Batch", "Text"), Row="Id,Sku,Tags\n,b,x;y\n", Stock=STOCK).flow
    prepline.run(flow, {"Batch": "07"})
    assert folder.read_csv("data/Line.csv") == cells("Id|Tags|Stock__c|Batch\n∅|x;y|2|07")


def test_a_new_target_gets_the_fields_of_all_its_writebacks(dpe, folder):
    nodes = [
        writeback("Skus", "Changes", "Insert", "Log", "Sku:Sku"),
        writeback("Counts", "Changes", "Insert", "Log", "Id:Id Qty:Qty"),
    ]
    prepline.run(dpe(CHANGES, *nodes, Change="Id,Sku,Qty\n1,a,5\n").flow)
    assert folder.read_csv("data/Log.csv") == cells("Sku|Id|Qty\na|∅|∅\n∅|1|5")


def composite_nodes(relationship="Order"):
    link = {
        "parentWritebackObjectName": "Save_orders",
        "parentWritebackObjectField": "Ref",
        "childWritebackObjectName": "Save_lines",
        "childWritebackObjectField": "OrderRef",
        "relationshipName": relationship,
    }
    return [
        source("Orders", "NewOrder", "Ref:Text Name:Text"),
        source("Lines", "NewLine", "OrderRef:Text Sku:Text"),
        writeback("Save_lines", "Lines", "Insert", "Line", "Sku:Sku", writebackSequence=1),
        writeback("Save_orders", "Orders", "Insert", "Order", "Name:Name", writebackSequence=2),
        other("atomicWritebacks", "Together", writebackObjectRelationships=[link]),
    ]


def test_a_composite_gives_children_their_parents_ids(dpe, folder):
    objects = {"Order": "Id,Name\n41,old\n", "NewOrder": "Ref,Name\nx,Ash\ny,Birch\n"}
    flow = dpe(*composite_nodes(), **objects, NewLine="OrderRef,Sku\ny,nut\nx,bolt\n").flow
    assert folder.rows("Together") == cells("Name|Sku\nAsh|∅\nBirch|∅\n∅|nut\n∅|bolt")
    prepline.run(flow)
    assert folder.read_csv("data/Order.csv") == cells("Id|Name\n41|old\n42|Ash\n43|Birch")
    assert folder.read_csv("data/Line.csv") == cells("Sku|OrderId\nnut|43\nbolt|42")


def test_a_composite_that_names_no_relationship_fills_the_lookup_to_its_parent(dpe, folder):
    objects = {"Line": "OrderId,Sku\n", "NewOrder": "Ref,Name\nx,Ash\n"}
    prepline.run(dpe(*composite_nodes(None), **objects, NewLine="OrderRef,Sku\nx,nut\n").flow)
    assert folder.read_csv("data/Line.csv") == cells("OrderId|Sku\n1|nut")


def test_a_composite_with_a_bad_child_writes_nothing(dpe, folder):
    flow = dpe(
        *composite_nodes(), NewOrder="Ref,Name\nx,Ash\n", NewLine="OrderRef,Sku\nz,nut\n"
    ).flow
    with pytest.raises(prepline.PreplineError, match='OrderRef = "z"'):
        prepline.run(flow)
    assert not (folder.path / "data/Order.csv").exists()


def test_objects_can_be_tables(folder):
    save = writeback("Save", "Changes", "Update", "Stock", "Id:Id Qty:Qty__c")
    definition = folder.write("trial.json", as_json(metadata(CHANGES, save)))
    with closing(sqlite3.connect(folder.path / "org.sqlite")) as database:
        database.executescript(
            "CREATE TABLE change(id, sku, qty); INSERT INTO change VALUES ('1', 'a', 8);"
            "CREATE TABLE Stock(Id TEXT, Qty__c INT); INSERT INTO Stock VALUES ('1', 5);"
        )
        output = folder.path / "flow.yaml"
        prepline.run(import_file(definition, output, data=folder.path / "org.sqlite").flow)
        assert database.execute("SELECT * FROM Stock").fetchall() == [("1", 8)]


def test_an_untyped_group_field_keeps_codes_apart(dpe, folder):
    counted = aggregate("Counts", "Rows", "Version", "Count:Id:Rows")
    dpe(source("Rows", "Row", "Id Version"), counted, Row="Id,Version\na,1.1\nb,1.10\n")
    assert sorted(folder.rows("Counts")[1:]) == cells("1.1|1\n1.10|1")


def test_a_field_with_two_types_is_left_to_fill_in(dpe, folder):
    dpe(source("Rows", "Row", "N:Numeric N:Text:Code"), Row="N\n1\n")
    assert "listed with two types" in folder.refusal("Rows")
