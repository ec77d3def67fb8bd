import pytest
from support import cells

SEASON = [10, 14, 8, 20]


def prepare(folder, rows, settings):
    text = f"""
    nodes:
      src: {{type: source, path: rows.csv}}
      it:
        {{type: forecast, input: src, date: day, {settings},
          measures: [{{name: sales, function: sum, column: amount}}]}}
    """
    folder.flow(text, rows="shop,day,amount\n" + "".join(f"{row}\n" for row in rows))


def test_each_group_gets_its_history_and_then_its_forecast(folder):
    rows = ["a,2025-10-05,1.25", "a,2025-10-20,8.75", "a,2025-11-01,20", "a,2025-12-31,30"]
    rows += ["a,2026-01-02,1", ",2025-12-01,5", "a,,7"]
    prepare(folder, rows, "horizon: 2, group_by: [shop], ignore_last_period: true")
    assert folder.rows("it") == cells("""
        shop|period|is_forecast|sales
        a|2025-10-01|false|10.00
        a|2025-11-01|false|20.00
        a|2025-12-01|false|30.00
        a|2026-01-01|true|40.00
        a|2026-02-01|true|50.00
        ∅|2025-12-01|false|5.00
        ∅|2026-01-01|true|∅
        ∅|2026-02-01|true|∅
    """)
    said = " ".join(notice.message for notice in folder.preview("it").notices)
    assert "no date" in said and "too little history" in said


@pytest.mark.parametrize("model", ["auto", "additive", "multiplicative"])
def test_a_season_is_continued_within_its_interval(folder, model):
    def amount(n):
        return 1000 * SEASON[n % 4] + 100 * n + n * 37 % 11 * 20

    rows = [f"a,{2020 + n // 4}-{2 + n % 4 * 3:02}-15,{amount(n)}" for n in range(24)]
    settings = f"period: quarter, fiscal_year_starts: 2, horizon: 4, interval: 95, model: {model}"
    prepare(folder, rows, settings)
    ahead = folder.rows("it")[-4:]
    assert [row[0] for row in ahead] == ["2026-02-01", "2026-05-01", "2026-08-01", "2026-11-01"]
    for n, (_, _, value, low, high) in enumerate(ahead, 24):
        assert float(value) == pytest.approx(amount(n), rel=0.08)
        assert float(low) < float(value) < float(high)
    assert folder.rows("it")[-4:] == ahead


def test_no_rows_give_no_rows(folder):
    prepare(folder, [], "interval: 80")
    assert folder.rows("it") == [["period", "is_forecast", "sales", "sales_low", "sales_high"]]


def test_a_gap_rules_out_the_multiplicative_model(folder):
    prepare(folder, ["a,2025-01-01,1", "a,2025-03-01,2"], "model: multiplicative")
    assert "above 0" in folder.refusal("it")
