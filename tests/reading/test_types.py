import csv
import io

import pytest


def column(values, delimiter=","):
    """A file with these values in the column `v`."""
    text = io.StringIO()
    rows = [("key", "v"), *(("k", value) for value in values.split("|"))]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def shown(table):
    return "|".join("∅" if row[1] is None else row[1] for row in table.body)


GUESSED = [
    ("1|-20|0|", "BIGINT", "1|-20|0|∅"),
    (" 1 |2\u00a0|  ", "BIGINT", "1|2|∅"),
    ("9007199254740993|9223372036854775807", "BIGINT", None),
    ("9223372036854775808|1", "DECIMAL(38,0)", None),
    ("1.5|2|.25", "DECIMAL(18,2)", "1.50|2.00|0.25"),
    ("12345678901234567.89", "DECIMAL(38,2)", None),
    ("1.234|5.678", "DECIMAL(18,3)", None),
    ("+1.5|\u22122.5", "DECIMAL(18,1)", "1.5|-2.5"),
    ("1,50|1.234,25", "DECIMAL(18,2)", "1.50|1234.25"),
    ("12,500.00|1,234", "DECIMAL(18,2)", "12500.00|1234.00"),
    ("1,234,567|1,234", "BIGINT", "1234567|1234"),
    ("0,125|1,234", "DECIMAL(18,3)", "0.125|1.234"),
    ("1.234.567|1.234", "BIGINT", "1234567|1234"),
    ("1\u202f234,5|1 000", "DECIMAL(18,1)", "1234.5|1000.0"),
    ("1'234.50", "DECIMAL(18,2)", "1234.50"),
    ("12,34,567.5", "DECIMAL(18,1)", "1234567.5"),
    ("1.5E+03|2|1e-07", "DOUBLE", "1500.0|2.0|1e-07"),
    ("1.000000000000000056e-01", "DOUBLE", "0.1"),
    ("true|FALSE|True", "BOOLEAN", "true|false|true"),
    ("2025-03-01|9999-12-31", "DATE", None),
    (" 2025-03-01 ", "DATE", "2025-03-01"),
    ("2025/3/1", "DATE", "2025-03-01"),
    ("3/4/2025|25/04/2025", "DATE", "2025-04-03|2025-04-25"),
    ("03.04.2025|25.04.2025|2025-01-02", "DATE", "2025-04-03|2025-04-25|2025-01-02"),
    ("4-3-2025|4-25-2025", "DATE", "2025-04-03|2025-04-25"),
    ("1 Mar 2025|2 MARCH 2025|03-may-2025", "DATE", "2025-03-01|2025-03-02|2025-05-03"),
    ("March 1, 2025", "DATE", "2025-03-01"),
    ("2025-03-01T09:30|2025-03-02", "TIMESTAMP", "2025-03-01 09:30:00|2025-03-02 00:00:00"),
    ("2025-03-01 09:30:00.123456", "TIMESTAMP", None),
    ("2025-03-01 09:30:00.123456789", "TIMESTAMP_NS", None),
    (
        "4/25/2025 1:05 PM|4/3/2025 12:00:01 am",
        "TIMESTAMP",
        "2025-04-25 13:05:00|2025-04-03 00:00:01",
    ),
    ("25.04.2025 9:05", "TIMESTAMP", "2025-04-25 09:05:00"),
    ("08:15|9:30:01.5", "TIME", "08:15:00|09:30:01.5"),
    ("1:05 pm|11:00AM", "TIME", "13:05:00|11:00:00"),
    ("|", '"NULL"', "∅|∅"),
]


@pytest.mark.parametrize(("values", "type", "expected"), GUESSED)
def test_a_guessed_type_keeps_every_value(read, values, type, expected):
    table = read(column(values))
    assert (table.types[1], shown(table)) == (type, expected or values)


@pytest.mark.parametrize(("values", "type", "expected"), GUESSED)
def test_declaring_the_guessed_type_changes_nothing(read, values, type, expected):
    guessed = read(column(values))
    assert read(types={"v": guessed.kinds[1]}).rows == guessed.rows


@pytest.mark.parametrize(
    "value",
    [
        "2025-03-01T09:30:00Z",
        "2025-03-01T09:30Z",
        "2025-03-01 09:30:00 UTC",
        "2025-03-01T15:00:00+05:30",
        "2025-03-01 04:30:00.000 -0500",
        "2025-03-01T10:30+01",
        "2025-03-01T09:30:00.0000000Z",
    ],
)
def test_a_zoned_time_keeps_its_instant(read, value):
    seconds = {"type": "formula", "input": "src", "columns": {"v": "epoch(v)::BIGINT"}}
    assert shown(read(column(value), then={"seconds": seconds})) == "1740821400"


@pytest.mark.parametrize(
    "values",
    [
        "00420|73100",
        "007|08|9",
        "NO|NA",
        "T|F",
        "yes|no",
        "12-10-3|11-04-7",
        "+353871234567|+4915112345678",
        "555 123 456|555 321 654",
        "192.168.100.200|10.100.200.100",
        "12E3|14E2",
        "2:10|3:16",
        " Ann |Bob|7",
        "1" * 39,
        "n/a|-",
    ],
)
def test_codes_and_words_are_text_that_can_be_ordered(read, values):
    table = read(column(values))
    assert (table.kinds[1], shown(table), table.doubts[1]) == ("text", values, None)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ("8|100|n/k", ["n/k", "on_error"]),
        ("8|n/a|n/a|n/a", ["n/a"]),
        ("8|100|007", ["007", "types"]),
        ("1,234|12", ["1,234", "decimal"]),
        ("1.5|2,5", ["2,5"]),
        ("$5.00|$12.50", ["$5.00", "types"]),
        ("1.5|(2.5)", ["(2.5)", "types"]),
        ("1e-5|9007199254740993", ["9007199254740993"]),
        ("1.5e+999", ["1.5e+999"]),
        ("03/04/2025|05/06/2025", ["03/04/2025", "date_format"]),
        ("25/04/2025|04/25/2025", ["04/25/2025"]),
        ("25/04/25|26/04/25", ["25/04/25", "date_format"]),
        ("2025-02-28|2025-02-30", ["2025-02-30"]),
        ("28/02/2025|30/02/2025", ["30/02/2025"]),
        ("2025-02-28|soon", ["soon"]),
        ("2025-03-01T09:30:00Z|2025-03-01T09:30:00", ["time zone"]),
    ],
)
def test_nearly_numbers_or_dates_stay_text_and_cannot_be_ordered(read, values, words):
    table = read(column(values))
    assert (table.kinds[1], shown(table)) == ("text", values)
    by_value = {"sorted": {"type": "sort", "input": "src", "by": [{"column": "v"}]}}
    refusal = read.refusal(then=by_value)
    assert all(word in refusal and word in table.notices for word in words)
    assert read(then=by_value, types={"v": "text"}).count == len(values.split("|"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('a,v\n2.5,"1,234"\n', "1234"),
        ("a;v\n2,5;1,234\n", "1.234"),
        ("a;v\n2,5;1.234\n", "1234"),
        ("a;v\n2,5;123.456\n", "123456"),
        ("a;v\n2.5;1.234\n", "1.234"),
        ("a,v\nx,123.456\n", "123.456"),
    ],
)
def test_another_column_settles_the_decimal_mark(read, content, expected):
    table = read(content)
    assert (table.kinds[1] != "text", shown(table)) == (True, expected)


@pytest.mark.parametrize("content", ["a;v\nx;1.234\n", 'a,v\n"1,2",1.234\n', "a;v\nx;1,234\n"])
def test_a_mark_that_nothing_settles_stays_text(read, content):
    assert "decimal" in read(content).doubts[1]


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        ("1,234", {"decimal": ","}, "1.234"),
        ("1,234", {"decimal": "."}, "1234"),
        ("03/04/2025 10:00", {"date_format": "%m/%d/%Y"}, "2025-03-04 10:00:00"),
        ("25/04/25", {"date_format": "%d/%m/%y"}, "2025-04-25"),
        ("20250301", {"date_format": "%Y%m%d"}, "2025-03-01"),
        ("2025031", {"date_format": "%Y%m%d"}, "2025031"),
        ("March 2025", {"date_format": "%b %Y"}, "2025-03-01"),
        ("2025-01-02", {"date_format": "%Y-%d-%m"}, "2025-02-01"),
        ("04/25/2025", {"date_format": "%d/%m/%Y"}, "04/25/2025"),
        ("00420|5.0|1e3", {"types": {"v": "integer"}}, "420|5|1000"),
        ("$1,250.50|(3.25)|4-|5 €", {"types": {"v": "decimal"}}, "1250.50|-3.25|-4.00|5.00"),
        ("1.5e-3|2", {"types": {"v": "decimal"}}, "0.0015|2.0000"),
        ("7", {"types": {"v": "decimal"}}, "7"),
        ("0.1|NaN", {"types": {"v": "float"}}, "0.1|nan"),
        ("1|0", {"types": {"v": "boolean"}}, "true|false"),
        ("1.50| 2", {"types": {"v": "text"}}, "1.50| 2"),
        ("2025-03-01 00:00:00", {"types": {"v": "date"}}, "2025-03-01"),
        ("2025-03-01", {"types": {"v": "timestamp"}}, "2025-03-01 00:00:00"),
        ("8:15", {"types": {"v": "time"}}, "08:15:00"),
        ("|", {"types": {"v": "date"}}, "∅|∅"),
    ],
)
def test_settings_say_how_to_read(read, values, settings, expected):
    table = read(column(values), **settings)
    assert shown(table) == expected
    assert table.kinds[1] == settings.get("types", {}).get("v", table.kinds[1])


@pytest.mark.parametrize(
    ("values", "kind", "words"),
    [
        ("1|2.5", "integer", ["2.5"]),
        ("1|n/k", "decimal", ["n/k"]),
        ("1,234", "decimal", ["1,234", "decimal:"]),
        ("0." + "1" * 39, "decimal", ["0.111"]),
        ("9007199254740993", "float", ["9007199254740993"]),
        ("03/04/2025", "date", ["03/04/2025", "date_format"]),
        ("25/04/25", "date", ["25/04/25", "date_format"]),
        ("2025-03-01 09:30:00", "date", ["09:30:00", "timestamp"]),
        ("2025-02-30", "date", ["2025-02-30"]),
        ("NO", "boolean", ["NO"]),
        ("25:00", "time", ["25:00"]),
    ],
)
def test_a_declared_type_refuses_what_does_not_fit(read, values, kind, words):
    refusal = read.refusal(column(values), types={"v": kind})
    assert all(word in refusal for word in ["src", '"v"', "in.csv", *words])


def test_a_declared_column_that_the_file_lacks_is_named_with_the_file(read):
    refusal = read.refusal("id,quantity\n1,2\n", types={"quantty": "integer"})
    assert all(word in refusal for word in ["in.csv", '"quantty"', 'Did you mean "quantity"'])


def test_a_column_that_a_later_node_misses_is_named_with_the_file(read):
    big = {"big": {"type": "filter", "input": "src", "where": "qty > 1"}}
    refusal = read.refusal("id,amount\n1,2\n", then=big)
    assert "in.csv" in refusal
    assert "qty" in refusal


@pytest.mark.parametrize("date_format", ["dd/mm/yyyy", "%d/%m", "%Q"])
def test_a_bad_date_format_is_refused(read, date_format):
    refusal = read.refusal("a\n1\n", date_format=date_format)
    assert "date_format" in refusal
    assert date_format in refusal


@pytest.mark.usefixtures("small_samples")
@pytest.mark.parametrize("rows", [1, 3000])
def test_null_values_are_null_in_every_column(read, rows):
    content = "n,day,name\n" + "1.5,2025-01-31,NAN\n" * rows + " NA ,-,NA\n"
    assert 'null_values: ["NA"]' in read(content).notices
    table = read(null_values=["NA", "-"])
    assert (table.kinds, table.notices) == (["decimal", "date", "text"], "")
    assert table.body[-2:] == [["1.5", "2025-01-31", "NAN"], [None, None, None]]
