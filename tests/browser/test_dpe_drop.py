import pytest
from importers.definitions import as_json, as_xml, metadata, source, where
from playwright.sync_api import expect

DEFINITION = metadata(
    source("Gifts", "Gift", "Id:Text Amount__c:Numeric:Amount"),
    source("Donors", "Donor", "Id:Text Name:Text"),
    where("Large", "Gifts", ("Amount", "GreaterThan", "100")),
)


@pytest.mark.parametrize(
    ("name", "spell"),
    [("Totals.batchCalcJobDefinition-meta.xml", as_xml), ("Totals.json", as_json)],
)
def test_a_dropped_definition_opens_as_a_flow(designer, page, folder, name, spell):
    folder.write("data/Gift.csv", "Id,Amount__c\ng1,50\ng2,250\n")
    designer.open("nodes: {}\n").drop(name, spell(DEFINITION), [300, 200])
    designer.select("Large")
    expect(designer.card("Large")).to_contain_text("1 row")
    expect(page.get_by_role("region", name="Canvas")).to_contain_text("SELECT Id, Name FROM Donor")
    assert (folder.path / "totals.flow.yaml").exists()


def test_a_dropped_file_that_is_no_definition_is_refused(designer, page, folder):
    designer.open("nodes: {}\n").drop("Other.xml", "<Flow/>", [300, 200])
    expect(page.get_by_text("its root element is Flow")).to_be_visible()
    assert not (folder.path / "other.flow.yaml").exists()
