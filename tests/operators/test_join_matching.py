import pytest
from operator_cases import column, one_node, says

PEOPLE = "id|city\n1|cork\n2|CORK\n3|Oslo\n4|∅"
CITIES = "city|size\nCork|10\ncork|20\nRome|30"
ORDERS = "id|kind|day\n1|a|5\n2|a|1\n3|b|5\n4|a|∅\n5|a|9\n6|a|2"
RATES = "rate|kind|day\nx|a|2\ny|a|2\nz|a|9\nw|c|1\nv|a|∅\nu|a|20"
ANY_CASE = "keys: [{left: city, right: city}], ignore_case: true"
KIND = "keys: [{left: kind, right: kind}]"
NEAREST = "nearest: {left: day, right: day"


def join(folder, settings, left=ORDERS, right=RATES):
    one_node(folder, f"type: join, left: a, right: b, {settings}", a=left, b=right)


@pytest.mark.parametrize(
    ("how", "ids", "sizes"),
    [
        ("inner", "1 1 2 2", "10 20 10 20"),
        ("lookup", "1 2 3 4", "10 10 ∅ ∅"),
        ("right", "1 1 2 2 ∅", "10 20 10 20 30"),
    ],
)
def test_keys_in_any_case(folder, how, ids, sizes):
    join(folder, f"{ANY_CASE}, how: {how}", PEOPLE, CITIES)
    assert sorted(
        zip(column(folder, "id").split(), column(folder, "size").split(), strict=True)
    ) == list(zip(ids.split(), sizes.split(), strict=True))
    assert column(folder, "id", "it.left_unmatched") == "3 4"


def test_keys_that_differ_only_in_case_are_repeats(folder):
    join(folder, f"{ANY_CASE}, expect: many_to_one", PEOPLE, CITIES)
    says(folder.refusal("it"), '2 rows with city = "cork"')


@pytest.mark.parametrize(
    ("settings", "pairs", "left_alone", "right_alone"),
    [
        ("where: day = day_right + 3", "1x 1y 3x 3y", "2 4 5 6", "z w v u"),
        (f"{KIND}, where: left.day >= right.day", "1x 1y 5x 5y 5z 6x 6y", "2 3 4", "w v u"),
        (f"{KIND}, how: lookup, where: day < day_right", "1z 2x 3∅ 4∅ 5u 6z", "3 4", "w v"),
        ("how: left, where: rate = 'w' AND id < 2", "1w 2∅ 3∅ 4∅ 5∅ 6∅", "2 3 4 5 6", "x y z v u"),
        (f"{KIND}, {NEAREST}}}", "1x 5z 6x", "2 3 4", "y w v u"),
        (
            f"{KIND}, how: left, {NEAREST}, allow_equal: false}}",
            "1x 2∅ 3∅ 4∅ 5x 6∅",
            "2 3 4 6",
            "y z w v u",
        ),
        (f"{NEAREST}, direction: later}}", "1z 2w 3z 5z 6x", "4", "y v u"),
    ],
)
def test_expressions_and_nearest_matches(folder, settings, pairs, left_alone, right_alone):
    join(folder, settings)
    found = zip(column(folder, "id").split(), column(folder, "rate").split(), strict=True)
    assert sorted(map("".join, found)) == pairs.split()
    assert column(folder, "id", "it.left_unmatched") == left_alone
    assert column(folder, "rate", "it.right_unmatched") == right_alone


def test_nothing_is_near_in_a_column_with_no_values(folder):
    join(folder, f"how: left, {NEAREST}}}", right="rate|day\nx|∅")
    assert column(folder, "rate") == "∅ ∅ ∅ ∅ ∅ ∅"


def test_a_nearest_match_among_the_first_rows_is_not_called_real(folder):
    join(folder, f"{KIND}, {NEAREST}}}")
    assert folder.preview("it", scan=2).fidelity == "partial"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("where: dya > 1", 'where...no column "dya"'),
        ("where: rate > day", '"rate" (text) with "day" (integer)'),
        ("where: random() < 0.5", "random"),
        ("nearest: {left: day, right: rate}", 'nearest..."day" (integer) with "rate" (text)'),
        (f"how: full, {NEAREST}}}", "right or full"),
        ("where: id = 1, ignore_case: true", "about keys"),
    ],
)
def test_refusals(folder, settings, words):
    join(folder, settings)
    says(folder.refusal("it"), words)
