"""Slips in a flow file that is written by hand get advice that fits them."""

import pytest

import prepline


@pytest.mark.parametrize(
    ("node", "advice"),
    [
        ('\n    type: filter\n    input: src\n    where: "a b" > 1', "put all of it inside single"),
        ("\n\ttype: limit", "Indent with spaces"),
        ("{type: output, input: src, path: out/${x}.csv}", "bracket or # needs quotes"),
        ("{type: formula, input: src, columns: {m: left(a, 2)}}", "a comma ends a value"),
        ("{type: filter, input: src, where: a in (1, 2)}", "a comma ends a value"),
        ("{type: sort, input: src, by: [a]}", "such as {column: ...}"),
        ("{type: join, left: src, right: src, keys: [a]}", "such as {left: ..., right: ...}"),
        ("{type: join, left: src, right: src, on: a}", 'Did you mean "keys"?'),
        ("{type: group_by, input: src}", 'Did you mean "aggregate"?'),
        ("{type: aggregate, input: src, measures: [{name: m, function: mean}]}", 'mean "avg"?'),
    ],
)
def test_advice(folder, node, advice):
    folder.write("src.csv", "a\n1\n")
    text = f"prepline: 1\nnodes:\n  src: {{type: source, path: src.csv}}\n  it: {node}\n"
    with pytest.raises(prepline.PreplineError) as caught:
        folder.write("flow.yaml", text)
        folder.preview("it")
    assert advice in str(caught.value)


def test_a_run_says_when_it_leaves_a_target_without_rows(folder):
    flow = folder.flow(
        """
        variables: {team: {type: text}}
        nodes:
          src: {type: source, path: src.csv}
          own: {type: filter, input: src, where: team = $team}
          save: {type: output, input: own, path: own.csv}
        """,
        src="team\nBrazil\n",
    )
    assert prepline.run(flow, variables={"team": "Brazil"}).notices == []
    (notice,) = prepline.run(flow, variables={"team": "brazil"}, write=False).notices
    assert "own.csv would be left with none" in notice.message
    (notice,) = prepline.run(flow, variables={"team": "brazil"}).notices
    assert (notice.node, "own.csv is left with none" in notice.message) == ("save", True)
