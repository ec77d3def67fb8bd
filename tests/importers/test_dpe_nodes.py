import json

import pytest
from importers.definitions import (
    aggregate,
    drop,
    formulas,
    join,
    other,
    relative,
    source,
    variable,
    where,
)
from support import cells

import prepline

GIFT = """Id,DonorId,Amount__c,Day,Paid,Tags
1,10,100.50,2026-01-10,true,art;sport
2,10,200,2026-03-05,true,art
3,20,40,2026-02-01,false,
4,,7,2026-02-02,,sport
5,10,200,2025-12-31,true,arts
"""
DONOR = "Id,Name,ParentId\n10,Ash,\n20,Birch,10\n30,Cedar,20\n"
GIFTS = source(
    "Gifts", "Gift", "Id:Text DonorId:Text Amount__c:Numeric:Amount Day:Date Paid Tags:MultiValue"
)
DONORS = source("Donors", "Donor", "Id::DonorId Name ParentId")
CRITERION = {"sequence": "1", "sourceFieldName": "Amount", "operator": "LessThan", "value": "50"}
VARIABLES = [
    variable("Ids", "Text", "1,3"),
    variable("Kinds", "Text", "arts , sport"),
    variable("Nine", "Numeric", "9"),
    variable("Since", "Date"),
    variable("Small", "Filter", json.dumps({"filterCondition": "1", "criteria": [CRITERION]})),
]


@pytest.fixture
def rows(dpe, folder):
    def of(*nodes, **variables):
        assert prepline.check(dpe(GIFTS, DONORS, *VARIABLES, *nodes).flow) == []  # on stand-ins
        dpe(GIFTS, DONORS, *VARIABLES, *nodes, Gift=GIFT, Donor=DONOR)
        return folder.rows(nodes[-1][1]["name"], **variables)

    return of


@pytest.mark.parametrize(
    ("criteria", "options", "ids"),
    [
        ([("Paid", "Equals", "true")], {}, "125"),
        ([("Paid", "Equals", "True")], {}, ""),
        ([("Paid", "NotEquals", "true")], {}, "34"),
        ([("Paid", "Equals")], {}, "4"),
        ([("Amount", "GreaterThanOrEqual", "100.5"), ("Day", "LessThan", "2026-03-05")], {}, "15"),
        ([("Id", "In", "$Ids")], {}, "13"),
        ([("Amount", "NotIn", "200,7")], {}, "13"),
        ([("Day", "GreaterThan", "$Since")], {}, "24"),
        ([("Tags", "Contains", "art")], {}, "12"),
        ([("Tags", "DoesNotContain", "art")], {}, "345"),
        ([("Tags", "In", "arts,sport"), ("Id", "NotEquals", "1")], {}, "45"),
        ([("Tags", "NotIn", "arts,sport")], {}, "23"),
        ([("Tags", "In", "$Kinds")], {}, "145"),
        ([("Tags", "NotIn", "$Kinds")], {}, "23"),
        ([("Tags", "EndsWith", "t"), ("Day", "StartsWith", "2026-0")], {}, "124"),
        ([("Amount", "Contains", "0.5")], {}, "1"),
        ([("DonorId", "GreaterThan", "$Nine")], {}, "1235"),
        ([("Paid", "StartsWith", "t"), ("Id", "EndsWith", "5")], {}, "5"),
        (
            [
                ("DonorId", "IsNull", None, 7),
                ("Id", "Equals", "2", 3),
                ("Tags", "IsNotNull", None, 5),
            ],
            {"logic": "(7 or 3)AND 5"},
            "24",
        ),
        ([("Id", "Equals", "1"), ("Id", "Equals", "2")], {"logic": "NOT 2"}, "1345"),
        ([], {"isDynamicFilter": True, "filterParameterName": "Small"}, "34"),
    ],
)
def test_filters(rows, criteria, options, ids):
    header, *kept = rows(where("Kept", "Gifts", *criteria, **options), Since="2026-02-01")
    assert header == ["Id", "DonorId", "Amount", "Day", "Paid", "Tags"]
    assert "".join(row[0] for row in kept) == ids


@pytest.mark.parametrize(
    ("type", "expected"),
    [
        ("Inner", "10 10 1, 10 10 2, 10 10 5, 20 20 3"),
        ("LeftOuter", "10 10 1, 10 10 2, 10 10 5, 20 20 3, 30 None None"),
        ("RightOuter", "10 10 1, 10 10 2, 10 10 5, 20 20 3, None None 4"),
        ("Outer", "10 10 1, 10 10 2, 10 10 5, 20 20 3, 30 None None, None None 4"),
        ("Lookup", "10 10 1, 20 20 3, 30 None None"),
    ],
)
def test_joins_keep_each_side_s_own_key(rows, type, expected):
    fields = "Donors:DonorId:Own Gifts:DonorId Gifts:Id:Name"
    header, *found = rows(join("Both", type, "Donors", "Gifts", "DonorId:DonorId", fields))
    assert header == ["Own", "DonorId", "Name"]
    assert ", ".join(sorted(" ".join(map(str, row)) for row in found)) == expected


def test_a_join_with_totals_carries_no_order_of_theirs(rows, folder):
    totals = aggregate("Totals", "Gifts", "DonorId", "Count:Id:N")
    both = join("Both", "LeftOuter", "Donors", "Totals", "DonorId:DonorId", "Donors:Name Totals:N")
    assert rows(totals, both) == cells("Name|N\nAsh|3\nBirch|1\nCedar|∅")
    with prepline.Previewer() as previewer:
        order = previewer.examine(folder.load(), "Both", lambda _, step: step.relation.order)
    assert len(order.keys) == 1


def test_a_lookup_can_give_lists(rows):
    fields = "Donors:Name Gifts:Id:Ids Gifts:Amount:Amounts"
    lookup = join(
        "All", "Lookup", "Donors", "Gifts", "DonorId:DonorId", fields, hasLookUpMultipleValues=True
    )
    made = {"Joined:Text": 'ARRAYJOIN({Ids}, "+")', "Total:Numeric:1": "SUM({Amounts})"}
    header, *found = rows(lookup, formulas("F", "All", made), drop("Less", "F", "Ids Amounts"))
    expected = "Name|Joined|Total\nAsh|1+2+5|500.5\nBirch|3|40.0\nCedar|∅|∅"
    assert [header, *sorted(found)] == cells(expected)


def test_aggregates(rows):
    fields = "Count:Id:N Unique:Paid:U Sum:Amount:S Min:Day:First Max:Amount:Most Avg:Amount:A"
    spread = " Std:Amount:D Stdp:Amount:DP Var:Amount:V VarP:Amount:VP"
    header, ash, *others = rows(aggregate("Totals", "Gifts", "DonorId", fields + spread))
    assert header == ["DonorId", "N", "U", "S", "First", "Most", "A", "D", "DP", "V", "VP"]
    assert ash[:6] == ["10", "3", "1", "500.50", "2025-12-31", "200.00"]
    expected = [166.8333, 57.4464, 46.9047, 3300.0833, 2200.0556]
    assert list(map(float, ash[6:])) == pytest.approx(expected, abs=1e-4)
    assert [row[0] for row in others] == ["20", None]


def test_an_append_unites_fields_by_their_exact_names(rows):
    one = where("One", "Donors", ("Name", "Equals", "Ash"))
    small = source("Small", "Donor", "Name::name Id::DonorId")
    both = other("appends", "Both", sources=["One", "Small"], isDisjointedSchema=True)
    assert rows(one, small, both)[:3] == cells(
        "DonorId|Name|ParentId|name_2\n10|Ash|∅|∅\n10|∅|∅|Ash"
    )


def test_compute_relative(rows, folder):
    calls = {
        "N:Numeric:0": "ROWNUMBER()",
        "R:Numeric:0": "rank()",
        "Before:Text": "LAG({Id})",
        "After:Text": "LEAD({Id} )",
        "Top:Text": "FIRSTVALUE({Id})",
        "End:Text": "LASTVALUE({Id})",
    }
    less = drop("Less", "Gifts", "Day Paid Tags")
    ranked = relative("Ranked", "Less", "DonorId", "Amount:Descending", calls)
    assert rows(less, ranked) == cells("""
        Id|DonorId|Amount|N|R|Before|After|Top|End
        1|10|100.50|3|3|5|∅|2|1
        2|10|200.00|1|1|∅|5|2|1
        3|20|40.00|1|1|∅|∅|3|3
        4|∅|7.00|1|1|∅|∅|4|4
        5|10|200.00|2|1|2|1|2|1
    """)
    assert folder.load().data["nodes"]["Ranked"]["input"] == "Less"


def test_window_calls_can_be_parts_of_formulas(rows):
    calls = {
        "Step:Numeric:0": "{Amount} - LAG({Amount} * 2)",
        "N:Text": "ROWNUMBER()",
        "Total:Numeric:2": "SUM({Amount})",
    }
    found = rows(relative("Ranked", "Gifts", "DonorId", "Day", calls))
    assert [row[6:] for row in found[:3]] == cells("Step|N|Total\n-300|2|500.50\n-1|3|500.50")


@pytest.mark.parametrize(
    ("includes_self", "paths"),
    [(False, [None, r"\10", r"\20\10"]), (True, [r"\10", r"\20\10", r"\30\20\10"])],
)
def test_a_hierarchy_gives_paths_and_roll_ups(rows, includes_self, paths):
    roll_ups = [
        {"aggregateFunction": "Count", "aggregationFieldName": "*", "aggregateFieldAliasName": "N"},
        {"aggregateFunction": "Max", "sourceFieldName": "Name", "alias": "Last"},
    ]
    tree = other(
        "hierarchyPaths",
        "Tree",
        sourceName="Donors",
        selfFieldName="DonorId",
        parentFieldName="ParentId",
        hierarchyFieldName="Path",
        isSelfFieldValueIncluded=includes_self,
        aggregateFields=roll_ups,
    )
    columns = list(zip(*rows(tree), strict=True))[3:]
    assert columns == [("Path", *paths), ("N", "3", "2", "1"), ("Last", *["Cedar"] * 3)]


def test_a_forecast_continues_each_group(dpe, folder):
    history = "".join(f"N,2025-{month:02}-15,{month * 10}\n" for month in range(1, 13))
    forecast = other(
        "forecasts",
        "Ahead",
        sourceName="Sales",
        dateFieldName="Day",
        forecastPeriodType="FiscalYearMonth",
        forecastPeriodCount=2,
        periodStartDateName="Start",
        accuracyPercent="Eighty",
        aggregationFields=[
            {"fieldName": "Qty", "aggregateFunction": "Sum", "aggregationResultLabel": "Total"}
        ],
        groupFields=[{"fieldName": "Region"}, {"fieldName": "Day", "groupBy": "Year"}],
    )
    sales = source("Sales", "Sale", "Region:Text Day:Date Qty:Numeric")
    dpe(sales, forecast, Sale=f"Region,Day,Qty\n{history}")
    header, *_, last = folder.rows("Ahead")
    assert header == [
        "Region",
        "Day_Year",
        "Start",
        "is_forecast",
        "Total",
        "Total_low",
        "Total_high",
    ]
    assert last[:4] == ["N", "2025", "2026-02-01", "true"]
    assert float(last[4]) == pytest.approx(140, abs=3)


@pytest.mark.parametrize("kind", ["customNodes", "laterNodes"])
def test_an_unknown_node_blocks_only_what_is_below_it(dpe, folder, kind):
    code = {"extensionNamespace": "acme", "extensionName": "Score"}
    custom = other(kind, "Scored", sources=["Gifts"], **code)
    below = where("High", "Scored", ("Score", "Equals", "1"))
    flow = dpe(GIFTS, DONORS, custom, below, Gift=GIFT, Donor=DONOR).flow
    assert "extensionName: Score" in flow.data["nodes"]["Scored"]["original"]
    assert [problem.node for problem in prepline.check(flow)] == ["Scored"]
    assert "filled in" in folder.refusal("High")
    assert len(folder.rows("Gifts")) == 6


def test_names_that_clash_are_kept_apart(dpe, folder):
    nodes = [
        source("Donor_data", "Donor", "Id Name"),
        join("Pair", "Inner", "Donor_data", "Gifts", "Id:DonorId", "Gifts:Id Gifts:Id:id"),
        where("Pair_join", "Pair", ("id", "Equals", "3")),
        formulas("PAIR", "Pair_join", {"ID:Text": 'CONCAT({Id}, "!")'}),
        formulas("Last", "PAIR", {"Both:Text": "CONCAT({id}, {ID})"}),
    ]
    dpe(GIFTS, *nodes, Gift=GIFT, Donor=DONOR)
    assert folder.rows("Last") == cells("Id|id_2|ID_3|Both\n3|3|3!|33!")
    assert folder.rows("Donor_data")[0] == ["Id", "Name"]
