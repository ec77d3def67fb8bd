import csv
from collections import defaultdict
from decimal import Decimal

import pytest

import prepline
from prepline.examples import DATA_FOLDER, copy_examples, list_examples


def records(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    copy_examples(folder)
    return folder


@pytest.fixture(scope="module")
def data(demo):
    return {path.stem: records(path) for path in (demo / DATA_FOLDER).glob("*.csv")}


def output_of(demo, name, output, **variables):
    prepline.run(prepline.load(demo / f"{name}.flow.yaml"), variables=variables)
    return records(demo / "out" / output)


def test_contacts(demo, data):
    large = {row["Id"] for row in data["accounts"] if int(row["Employees"]) >= 1000}
    wanted = [c for c in data["contacts"] if c["Department"] == "Sales" and c["AccountId"] in large]
    written = output_of(demo, "contacts", "Sales contacts.csv", department="Sales")
    assert len(wanted) > 100
    assert sorted(row["Email"] for row in written) == sorted(row["Email"] for row in wanted)


def test_opportunities(demo, data):
    wanted = [
        row
        for row in data["opportunities"]
        if "2025-07-01" <= row["CloseDate"] <= "2026-06-30" and Decimal(row["Amount"]) > 100_000
    ]
    wanted.sort(key=lambda row: -Decimal(row["Amount"]))
    assert len(wanted) > 100
    written = output_of(demo, "opportunities", "opportunities FY2026.csv")
    assert written == [row | {"FiscalYear": "2026"} for row in wanted]


def test_revenue(demo, data):
    regions = {row["Id"]: row["Region"] for row in data["accounts"]}
    totals = defaultdict(Decimal)
    for row in data["opportunities"]:
        if row["Stage"] == "Closed Won" and row["CloseDate"] >= "2025":
            totals[row["CloseDate"][:8] + "01", regions[row["AccountId"]]] += Decimal(row["Amount"])
    written = output_of(demo, "revenue", "monthly revenue.csv")
    found = [((row["Month"], row["Region"]), Decimal(row["Revenue"])) for row in written]
    assert found == sorted(totals.items())


@pytest.mark.parametrize("example", list_examples(), ids=lambda example: example.name)
def test_an_example_is_labelled_laid_out_and_saved_as_it_stands(demo, example):
    path = demo / example.file_name
    flow = prepline.load(path)
    assert "generated" in example.description
    assert set(flow.header.layout) == set(flow.nodes)
    assert all(node.settings["label"] for node in flow.nodes.values())
    assert flow.to_text() == path.read_text(encoding="utf-8")


def test_every_address_is_at_example_com(data):
    assert {c["Email"].partition("@")[2] for c in data["contacts"]} == {"example.com", ""}
    assert all(row["Website"].endswith(".example.com") for row in data["accounts"])


def test_copying_again_keeps_changed_files_and_restores_missing_ones(tmp_path):
    [flow] = copy_examples(tmp_path, ["revenue"])
    accounts, contacts = (tmp_path / DATA_FOLDER / f"{n}.csv" for n in ("accounts", "contacts"))
    before = contacts.read_bytes()
    flow.write_text("mine")
    accounts.write_text("mine too")
    contacts.unlink()
    copy_examples(tmp_path, ["revenue"])
    assert (flow.read_text(), accounts.read_text()) == ("mine", "mine too")
    assert contacts.read_bytes() == before
    assert list(tmp_path.glob("*.yaml")) == [flow]


def test_an_unknown_example_writes_nothing(tmp_path):
    with pytest.raises(prepline.PreplineError, match='Did you mean "revenue"'):
        copy_examples(tmp_path, ["contacts", "../revenue"])
    assert not list(tmp_path.iterdir())
