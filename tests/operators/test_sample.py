import pytest
from operator_cases import column, one_node, says

ROWS = "id|shop|amount\n1|a|5\n2|b|1\n3|a|9\n4|a|9\n5|b|7\n6|∅|2"
MANY = "id|shop\n" + "\n".join(f"{n}|{'ab'[n % 10 == 0]}" for n in range(1000))


@pytest.mark.parametrize(
    ("settings", "kept", "excluded"),
    [
        ("method: first, rows: 2", "1 2", "3 4 5 6"),
        ("method: last, rows: 2", "5 6", "1 2 3 4"),
        ("method: first, rows: 0", "", "1 2 3 4 5 6"),
        ("method: first, rows: 1, group_by: [shop]", "1 2 6", "3 4 5"),
        (
            "method: first, rows: 1, group_by: [shop], sort: [{column: amount, descending: true}]",
            "3 5 6",
            "1 2 4",
        ),
        ("method: last, rows: 1, sort: [{column: amount}]", "4", "1 2 3 5 6"),
        ("method: first, percent: 50, group_by: [shop]", "1 2 3 6", "4 5"),
        ("rows: 100", "1 2 3 4 5 6", ""),
    ],
)
def test_rows_from_one_end(folder, settings, kept, excluded):
    one_node(folder, f"type: sample, input: t, {settings}", t=ROWS)
    assert (column(folder, "id"), column(folder, "id", "it.excluded")) == (kept, excluded)


@pytest.mark.parametrize(
    ("settings", "fewest", "most"),
    [("rows: 100", 100, 100), ("percent: 10", 100, 100), ("method: chance, percent: 10", 70, 130)],
)
def test_random_rows_depend_on_the_seed_alone(folder, settings, fewest, most):
    def picked(seed, node="it"):
        one_node(folder, f"type: sample, input: t, {settings}, seed: {seed}", t=MANY)
        return list(map(int, column(folder, "id", node).split()))

    rows = picked(1)
    assert fewest <= len(rows) <= most
    assert rows == picked(1) == sorted(rows)
    assert sorted(rows + picked(1, "it.excluded")) == list(range(1000))
    assert 400 < sum(rows) / len(rows) < 600
    assert 0 < len(set(rows) & set(picked(2))) < 25


def test_each_group_gets_its_share(folder):
    one_node(folder, "type: sample, input: t, percent: 5, group_by: [shop]", t=MANY)
    shops = column(folder, "shop").split()
    assert (shops.count("a"), shops.count("b")) == (45, 5)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("seed: 2", "either `rows` or `percent`"),
        ("percent: 101", "percent...100"),
        ("rows: 1, sort: [{column: id}]", "`sort` applies where method is first or last"),
    ],
)
def test_refusals(folder, settings, words):
    one_node(folder, f"type: sample, input: t, {settings}", t=ROWS)
    says(folder.refusal("it"), words)
