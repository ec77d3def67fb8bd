"""Paging and search reach beyond the rows that came with an answer."""

from dataclasses import replace

import pytest

from prepline import PreplineError
from prepline.preview import paging
from prepline.preview.paging import page, reach
from prepline.preview.query_profile import query_profile
from prepline.preview.search import Match, search
from prepline.preview.spelling import text_rows

NUMBERED = "n,word\n" + "".join(f"{n},{'Needle' if n % 100 == 7 else 'hay'}\n" for n in range(500))
BACKWARDS = """
    data: {type: source, path: data.csv},
    it: {type: sort, input: data, by: [{column: n, descending: true}]}
"""


@pytest.mark.parametrize("offset", [0, 8, 250, 497, 500])
def test_a_page_follows_the_order_of_the_result(result_of, offset):
    found = page(result_of(NUMBERED, BACKWARDS, limit=10), offset, 5, ["n"])
    assert text_rows(found.table) == [[str(n)] for n in range(499, -1, -1)][offset : offset + 5]


@pytest.mark.parametrize(
    "by",
    [
        "{column: n}",
        "{column: third, descending: true}",
        "{column: word}, {column: third, descending: true}",
    ],
)
def test_deep_pages_seek_to_the_same_rows_through_ties_and_nulls(result_of, monkeypatch, by):
    monkeypatch.setattr(paging, "ROWS_BETWEEN_MARKS", 20)
    nodes = f"""
        data: {{type: source, path: data.csv}},
        more: {{type: formula, input: data, columns: {{third: "nullif(n % 4, 0) / 3"}}}},
        it: {{type: sort, input: more, by: [{by}]}}
    """
    expected = result_of(NUMBERED, nodes).preview.text_rows()
    result = result_of(NUMBERED, nodes, limit=10)
    for offset in range(40, 520, 45):
        assert text_rows(page(result, offset, 45).table) == expected[offset : offset + 45]


@pytest.mark.parametrize(
    ("scan", "rows", "statement"),
    [("all", 500, "all 500 rows"), (300, 300, "300 rows of the result, which may have more")],
)
def test_a_search_covers_what_the_scan_read_and_says_so(result_of, scan, rows, statement):
    result = result_of(NUMBERED, scan=scan, limit=10)
    found = search(result, "needle")
    assert reach(result) == rows
    assert found.matches == [Match(row, "word") for row in range(7, rows, 100)]
    assert found.basis.statement == statement


def test_an_answer_that_will_be_replaced_reaches_only_its_own_rows(result_of):
    result = result_of(NUMBERED, scan=300, limit=10)
    result = replace(result, preview=replace(result.preview, next="computing"))
    assert (reach(result), page(result, 8, 5).table.num_rows) == (10, 2)
    assert search(result, "needle").total == 1


def test_a_search_numbers_rows_in_order_and_can_skip(result_of):
    found = search(result_of(NUMBERED, BACKWARDS, limit=10), "needle", skip=1, limit=2)
    assert (found.total, [match.row for match in found.matches]) == (5, [192, 292])


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("50%", [(0, "note")]),
        ("_", [(1, "note")]),
        ("'", [(1, "note")]),
        ("1.50", [(0, "price")]),
        ("2025-03", [(0, "day"), (1, "day")]),
        ("É", [(1, "note")]),
        ("off1", []),  # not across two cells
        ("null", []),
    ],
)
def test_a_search_matches_values_as_they_are_shown(result_of, text, places):
    csv = "note,price,day\n50% off,1.50,2025-03-01\nl'été_x,,2025-03-02\n"
    assert search(result_of(csv), text).matches == [Match(*place) for place in places]


def test_bad_requests_are_refused(result_of):
    result = result_of(NUMBERED)
    with pytest.raises(PreplineError, match='Did you mean "word"'):
        page(result, columns=["wrd"])
    with pytest.raises(PreplineError, match="at most 100,000 rows"):
        page(result, 0, 10**9)
    with pytest.raises(PreplineError, match="1 to 1,000 characters"):
        search(result, "")


def test_a_query_profile_counts_the_rows_of_each_node(result_of):
    nodes = """
        data: {type: source, path: data.csv},
        few: {type: filter, input: data, where: "word = 'Needle'"},
        it: {type: combine, inputs: [few, data]}
    """
    found = query_profile(result_of(NUMBERED, nodes))
    steps = [(step.name, step.rows_in, step.rows_out) for step in found.steps]
    assert steps == [("data", None, 500), ("few", 500, 5), ("it", 505, 505)]
    assert found.is_exact
    assert '"few"' in found.sql
    assert "Needle" in found.plan


def test_a_query_profile_of_a_scan_says_so_and_can_take_all_rows(result_of):
    result = result_of(NUMBERED, BACKWARDS, scan=20)
    cut, whole = query_profile(result), query_profile(result, all_rows=True)
    assert (cut.is_exact, cut.steps[-1].rows_out) == (False, 20)
    assert (whole.is_exact, whole.steps[-1].rows_out) == (True, 500)
