import pytest
from importers.definitions import formulas, source, variable
from support import cells

import prepline

ROW = (
    "Name,Code,Paid,N,Neg,Day,At,Tags,Nothing,Select\n"
    "Ash Tree,007,true,2.01,-2.5,2024-01-31,2024-03-01T23:30:00.000+0000,red;blue,,x\n"
)
FIELDS = (
    "Name:Text Code:Text Paid:Text N:Numeric Neg:Numeric Day:Date At:DateTime Tags:MultiValue "
    "Nothing:Text:NoText Nothing:Text:Again Select:Text"
)
VARIABLES = [
    variable("Word", "Text", "true"),
    variable("Rate", "Numeric", "-1.5"),
    variable("Since", "Date", "26-09-2023"),
    variable("Until", "DateTime", "2024-03-02T00:00:00Z"),
    variable("Twice", "Expression", "{N} + {N} * ABS({$Rate})"),
]
CASES = [
    ("Numeric:2", "1 + 2 * 3 - (4 - 1)", "4"),
    ("Numeric:2", "10 - (4 - 1) - -1", "8"),
    ("Numeric:2", "--1", "1"),
    ("Numeric:2", "1 / 3 * 100", "33.33"),
    ("Numeric:2", "{N} / 2", "1.01"),
    ("Numeric:2", "1 / 0", None),
    ("Numeric:0", "{Neg}", "-3"),
    ("Numeric:3", "{N} * {Neg}", "-5.025"),
    ("Numeric:0", "{Code}", "7"),
    ("Numeric:0", "null", None),
    ("Numeric:1", "ABS({Neg})", "2.5"),
    ("Numeric:0", "CEIL({Neg})", "-3"),
    ("Numeric:0", "CEILING({N})", "3"),
    ("Numeric:0", "FLOOR({Neg})", "-2"),
    ("Numeric:3", "EXP(1)", "2.718"),
    ("Numeric:0", "length ({Name})", "8"),
    ("Numeric:2", "SUM({N}, 1, {Neg})", "0.51"),
    ("Numeric:0", "DATEDIFF({At}, {Day})", "30"),
    ("Numeric:0", "DATEDIFF({$Since}, {Day})", "-127"),
    ("Numeric:0", "MONTHDIFF({Day}, {$Since})", "4"),
    ("Numeric:0", "DAY({Day})", "31"),
    ("Numeric:0", "LENGTH(UUID())", "36"),
    ("Numeric:0", "DATEDIFF(TODAY(), DATEVALUE(NOW()))", "0"),
    ("Numeric:3", "{$Twice} * 2", "10.050"),
    ("Numeric:0", 'IF({NoText} == "a", 1, 0)', "0"),
    ("Numeric:0", "IF(1 > 2 && 1 > 2 || 2 >= 2, 1, 0)", "1"),
    ("Numeric:0", "IF(1 > 2 && (1 > 2 || 2 >= 2), 1, 0)", "0"),
    ("Date", "ADDDAYS({Day}, -1)", "2024-01-30"),
    ("Date", "ADDDAYS({Day}, {N})", "2024-02-02"),
    ("Date", "ADDDAYS({At}, 1)", "2024-03-02"),
    ("Date", "ADDMONTHS({Day}, 1)", "2024-02-29"),
    ("Date", "ADDMONTHS(ADDMONTHS({Day}, 1), 1)", "2024-03-29"),
    ("Date", "ADDDAYS({Day}, -DAY({Day}) + 1)", "2024-01-01"),
    ("Date", 'DATEVALUE("2024-05-06T01:00:00Z")', "2024-05-06"),
    ("Date", 'IF(false, {Day}, "")', None),
    ("Date", "IF(true, NULL, {Day})", None),
    ("Date", "BLANKVALUE({Day}, TODAY())", "2024-01-31"),
    ("DateTime", "{Day}", "2024-01-31 00:00:00"),
    ("Boolean", "{Paid}", "true"),
    ("Text", "{Paid} == true", "true"),
    ("Text", '{Paid} != "true"', "false"),
    ("Text", "{$Word} == true", "true"),
    ("Text", 'IF({Paid}, "y", "n")', "y"),
    ("Text", "ISNULL({NoText})", "true"),
    ("Text", "ISNULL({Name}) == false", "true"),
    ("Text", 'ISNULL({Name}) == "false"', "true"),
    ("Text", '{Day} != ""', "true"),
    ("Text", '{Day} == ""', "false"),
    ("Text", '{Day} > "2024-01-01"', "true"),
    ("Text", "{At} < {$Until}", "true"),
    ("Text", "{Code} == 7", "true"),
    ("Text", "{Again} == null", "true"),
    ("Text", "ISBLANK({Day})", "false"),
    ("Text", 'ISBLANK("")', "true"),
    ("Text", 'BLANKVALUE("", {Select})', "x"),
    ("Text", "COALESCE({NoText}, null, {Code})", "007"),
    ("Text", 'concat({Code}, "-",\n {N}, "-", {Day})', "007-2.01-2024-01-31"),
    ("Text", "CONCAT({Name}, {NoText})", None),
    ("Text", 'CONCAT("it\'s $Word {N}", "")', "it's $Word {N}"),
    ("Text", 'CONCAT("\\", {Code})', "\\007"),
    ("Text", 'CONTAINS({Name}, "tree")', "false"),
    ("Text", 'CONTAINS({Tags}, "blue")', "true"),
    ("Text", 'CONTAINS({Tags}, "blu")', "false"),
    ("Text", 'ARRAYJOIN({Tags}, " & ")', "red & blue"),
    ("Text", 'ARRAYJOIN({Tags}, "/", "none")', "red/blue"),
    ("Text", 'SUBSTITUTE({Name}, "e", "")', "Ash Tr"),
    ("Text", "SUBSTR({Day}, 0, 4)", "2024"),
    ("Text", "SUBSTR({Name}, LENGTH({Code}) + 2, 2)", "Tr"),
    ("Text", "TEXT({Neg} * 40)", "-100"),
    ("Text", "TEXT({Neg} * 1.00)", "-2.5"),
    ("Text", "TEXT(FLOOR(21 / 2))", "10"),
    ("Text", "TEXT({At})", "2024-03-01T23:30:00Z"),
    ("Text", 'IF(true, 5, "none")', "5"),
    ("Text", "{$Rate}", "-1.5"),
    ("Numeric:0", "FLOOR(29 / 100 * 100)", "29"),
    ("Numeric:0", "CEILING(7 / 100 * 100)", "7"),
    ("Numeric:0", "1000000 / 2000001", "0"),
    ("Numeric:2", "123456789012.345 / 1", "123456789012.35"),
    ("Numeric:14", '"0.12345678901234"', "0.12345678901234"),
    ("Text", "29 / 100 * 100 >= 29", "true"),
    ("Text", "CONCAT(0.3 / 0.1, 1 / 40000, 0 / -1, 1.50)", "30.00002501.5"),
    ("Date", "ADDDAYS({Day}, 0.3 / 0.1)", "2024-02-03"),
    ("Date", 'DATEVALUE("2024-05-06T22:00:00-05:00")', "2024-05-07"),
    ("Text", 'ADDDAYS("2024-05-06T10:00:00.250Z", 1)', "2024-05-07T10:00:00.25Z"),
    ("Text", "TEXT({At}) > DATEVALUE({At})", "true"),
]


def _every_case():
    fields = {f"F{number}:{type}": text for number, (type, text, _) in enumerate(CASES)}
    return source("Rows", "Row", FIELDS), formulas("Made", "Rows", fields), *VARIABLES


def test_formulas_give_what_dpe_means(dpe, folder):
    dpe(*_every_case(), Row=ROW)
    _, row = folder.rows("Made")
    got = zip(CASES, row[-len(CASES) :], strict=True)
    assert [(text, value) for (_, text, _), value in got] == [case[1:] for case in CASES]


@pytest.mark.parametrize("is_typed", [True, False])
def test_formulas_check_on_a_stand_in(dpe, is_typed):
    rows, *others = _every_case()
    for field in rows[1]["fields"]:
        field["dataType"] = field["dataType"] if is_typed else None
    assert prepline.check(dpe(rows, *others).flow) == []


def test_formulas_stay_readable(dpe):
    text = 'If(ISNULL({N}) == false && {Paid} == true, CONCAT("a ", {Select}), "b")'
    flow = dpe(source("Rows", "Row", FIELDS), formulas("Made", "Rows", {"F:Text": text})).flow
    expected = "if(N IS NOT NULL AND Paid = 'true', 'a ' || \"Select\", 'b')"
    assert flow.data["nodes"]["Made"]["columns"] == {"F": expected}


def test_the_text_of_a_time_names_the_flows_zone(dpe, folder):
    made = formulas("Made", "Rows", {"F:Text": "TEXT({At})"})
    flow = dpe(source("Rows", "Row", "At:DateTime"), made, Row=ROW).flow
    flow.changed(flow.data | {"time_zone": "Asia/Tokyo"}).save()
    assert folder.rows("Made")[1][-1] == "2024-03-02T08:30:00+09"


def test_a_run_can_replace_an_expression_variable(dpe, folder):
    made = formulas("Made", "Rows", {"F:Numeric:1": "{$Twice} * 2"})
    dpe(source("Rows", "Row", "N:Numeric"), made, *VARIABLES, Row=ROW)
    assert folder.rows("Made", Twice="N + 1") == cells("N|F\n2.01|6.0")


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("eval({Name})", 'no function "eval"'),
        ("IF(true, ROUND({N}, 1), 0)", 'no function "ROUND"'),
        ("IF({N} > , 1, 0)", "cannot be read at `, 1, 0)`"),
        ("IF(true, 1", "cannot be read at its end"),
        ("{Nme}", 'Did you mean "Name"'),
        ("{$Absent}", 'no variable "Absent"'),
        ("{$Loop}", "refers to itself"),
        ("ABS(1, 2)", "does not take 2 arguments"),
        ("{Day} * 2", "is a date"),
        ("RANK()", "needs a compute relative node"),
        ("CEIL(" * 12 + "1" + ")" * 12, "more than 10,000 parts"),
        ("-" * 3000 + "1", "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_formula_that_cannot_be_translated_is_left_to_fill_in(dpe, folder, formula, words):
    made = formulas("Made", "Rows", {"Good:Text": "{Code}", "Bad:Numeric": formula})
    below = formulas("Below", "Made", {"More:Numeric": "{Bad} + 1"})
    loop = variable("Loop", "Expression", "{$Loop} + 1")
    imported = dpe(source("Rows", "Row", FIELDS), made, below, loop, Row=ROW)
    nodes = imported.flow.data["nodes"]
    assert (nodes["Made"]["type"], nodes["Made"]["original"]) == ("fill_in", f"Bad = {formula}")
    assert nodes["Below"]["columns"] == {"More": "Bad + 1"}
    assert any(words in notice.message for notice in imported.to_do)
    assert words in folder.refusal("Below")
    assert folder.rows("Made_formulas")[1][-1] == "007"
