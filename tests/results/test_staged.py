import pytest
from pydantic import TypeAdapter
from support import cells

from prepline.preview.changes import Change, staged_columns, summary
from prepline.preview.staged import ChangeError, operators, stage

COLUMNS = ["a", "b", "c"]


def changes(*given):
    return TypeAdapter(list[Change]).validate_python(given)


def rename(column, to):
    return {"kind": "rename", "column": column, "to": to}


def retype(column, to, **more):
    return {"kind": "type", "column": column, "to": to, **more}


def insert(name, expression="1"):
    return {"kind": "insert", "name": name, "expression": expression}


def drop(*columns, kind="remove"):
    return {"kind": kind, "columns": columns}


def select(**settings):
    return {"type": "select", **settings}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([drop("a", kind="hide"), drop("c")], [select(drop=["a", "c"])]),
        ([rename("a", "x"), retype("x", "text")], [select(types={"a": "text"}, rename={"a": "x"})]),
        ([rename("a", "x"), rename("x", "a")], []),
        ([drop("b"), rename("a", "b")], [select(drop=["b"], rename={"a": "b"})]),
        (
            [rename("c", "z"), {"kind": "move", "column": "z", "before": "a"}, drop("b")],
            [select(columns=["c", "a"], rename={"c": "z"})],
        ),
        ([{"kind": "move", "column": "a"}], [select(columns=["b", "c", "a"])]),
        (
            [retype("a", "integer"), retype("a", "text")],
            [select(types={"a": "integer"}), select(types={"a": "text"})],
        ),
        (
            [retype("a", "date", on_error="blank"), retype("b", "date")],
            [select(types={"a": "date"}, on_error="blank"), select(types={"b": "date"})],
        ),
        (
            [drop("a"), insert("x"), drop("b")],
            [select(drop=["a"]), {"type": "formula", "columns": {"x": "1"}}, select(drop=["b"])],
        ),
        ([{"kind": "unique", "columns": []}], [{"type": "unique"}]),
    ],
)
def test_changes_become_operators_in_their_order(given, expected):
    assert [settings for settings, _ in operators(COLUMNS, changes(*given))] == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (rename("x", "B"), 'there is already a column "b"'),
        (insert("c"), 'there is already a column "c"'),
        (insert(" "), "needs a name"),
        (retype("a", "text"), 'no column "a"'),
        (drop("x", "b", "c"), "Keep at least one"),
    ],
)
def test_a_change_that_cannot_be_made_is_named(change, message):
    with pytest.raises(ChangeError, match=message) as caught:
        operators(COLUMNS, changes(rename("a", "x"), change))
    assert caught.value.place == 1


def test_a_staged_column_leads_to_the_change_that_made_it():
    given = changes(insert("x"), retype("x", "text"), rename("x", "y"), retype("a", "text"))
    assert staged_columns(given) == {"y": 0, "a": 3}


def test_pending_changes_are_previewed_without_changing_the_flow(folder, previewer):
    csv = "a,b,c\n1,x,5\n2,,6\n3,y,7\n4,y,8\n5,z,9\n"
    flow = folder.flow("nodes: {data: {type: source, path: data.csv}}", data=csv)
    given = changes(
        {"kind": "remove_nulls", "columns": ["b"]},
        insert("total", "a + c"),
        {"kind": "filter", "conditions": [{"column": "a", "operator": "less_than", "value": "5"}]},
        {"kind": "sort", "by": [{"column": "b", "descending": True}, {"column": "a"}]},
        {"kind": "unique", "columns": ["b"]},
        rename("b", "letter"),
        drop("c"),
    )
    staged = stage(previewer, flow, "data", given)
    assert previewer.preview(staged.flow, staged.last).text_rows() == cells("3|y|10\n1|x|6")
    assert list(flow.nodes) == ["data"]
    assert [summary(change) for change in given[2:4]] == [
        "Keep rows where a < 5",
        "Sort by b descending, then a",
    ]
