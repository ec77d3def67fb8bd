"""Nodes that bring rows together: aggregate, append, hierarchy and forecast."""

from prepline.errors import PreplineError, unknown
from prepline.importers.dpe import values
from prepline.importers.dpe.definition import Record
from prepline.importers.dpe.draft import Settings, Step
from prepline.importers.dpe.fields import (
    BOOLEAN,
    DATE,
    FLOAT,
    TEXT,
    WHOLE,
    Field,
    Table,
    shared_type,
)

_FUNCTIONS = {
    "Count": "count",
    "Unique": "count_distinct",
    "Sum": "sum",
    "Min": "min",
    "Max": "max",
    "Avg": "avg",
    "Std": "std",
    "StdP": "std_pop",
    "Var": "var",
    "VarP": "var_pop",
}
_PERIODS = {
    "Year": "year",
    "YearQuarter": "quarter",
    "YearMonth": "month",
    "YearWeek": "week",
    "YearMonthDay": "day",
}
_PERIODS |= {f"Fiscal{name}": period for name, period in _PERIODS.items() if period != "day"}
_MODELS = {"Auto": "auto", "Additive": "additive", "Multiplicative": "multiplicative"}
_INTERVALS = {"None": "none", "Eighty": "80", "NinetyFive": "95"}
_NUMBER_WORDS = (
    "Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen "
    "Seventeen Eighteen Nineteen Twenty TwentyOne TwentyTwo TwentyThree TwentyFour"
)
_SEASONS = {"None": "none", "Auto": "auto"}
_SEASONS |= {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split(), 2)}
_DATE_PARTS = ("Second", "Minute", "Hour", "Day", "Week", "Month", "Quarter", "Year")


def _measure(step: Step, rows: Table, result: Table, item: Record, name: str, of: str) -> Settings:
    function = item.choice("aggregateFunction", _FUNCTIONS)
    if function == "count" and of in ("", "*"):
        return {"name": result.add(name, Field(name, WHOLE)).column, "function": function}
    found = rows.get(of)
    step.assume("Aggregates skip nulls, Count too, and a Sum of only nulls is null.")
    type = WHOLE if function.startswith("count") else FLOAT
    column = result.add(name, found if function in ("sum", "min", "max") else Field(name, type))
    return {"name": column.column, "function": function, "column": found.column}


def _carried(rows: Table, found: list[Field]) -> Table:
    names = {field.column: name for name, field in rows.fields.items()}
    return Table(rows.node, {names[field.column]: field for field in found})


def aggregate(step: Step) -> Table:
    rows = step.input()
    result = _carried(rows, [rows.get(name) for name in step.record.texts("groupBy")])
    groups = result.columns
    for found in result.fields.values():  # DPE groups by no number, so 1.1 and 1.10 are codes
        step.draft.text_fields |= found.guessed_from & step.draft.fractions
    step.assume("Rows whose group field is null form a group.")
    measures = [
        _measure(step, rows, result, item, item.needed("alias"), item.text("sourceFieldName"))
        for item in step.record.records("fields")
    ]
    return step.then(result, "totals", "aggregate", group_by=groups, measures=measures)


def append(step: Step) -> Table:
    inputs = [step.draft.tables[name].copy() for name in step.record.texts("sources")]
    if not inputs:
        raise PreplineError("the append has no sources.")
    step.assume("An append matches fields by name, keeps duplicates, and fills gaps with null.")
    if (
        not step.record.flag("isDisjointedSchema")
        and len({frozenset(t.fields) for t in inputs}) > 1
    ):
        step.warn(
            "Its inputs' fields differ, which Salesforce may refuse without isDisjointedSchema."
        )
    result = Table("", is_open=any(rows.is_open for rows in inputs))
    for name in dict.fromkeys(name for rows in inputs for name in rows.fields):
        alike = [rows.fields[name] for rows in inputs if name in rows.fields]
        step.match_types(*alike)
        origins = frozenset(origin for found in alike for origin in found.guessed_from)
        result.add(name, Field(name, shared_type(found.type for found in alike), origins))
    for rows in inputs:
        names = ((found.column, result.fields[name].column) for name, found in rows.fields.items())
        if rename := {old: new for old, new in names if old != new}:
            step.then(rows, "names", "select", rename=rename)
    result.node = step.add("rows", "combine", inputs=[rows.node for rows in inputs])
    return result


def hierarchy(step: Step) -> Table:
    record, rows = step.record, step.input()
    own, parent = (rows.get(record.needed(key)) for key in ("selfFieldName", "parentFieldName"))
    step.match_types(own, parent)
    step.assume(
        "A path goes from the nearest ancestor to the root, each after a backslash. A row whose "
        "parent is missing is a root. A cycle or a repeated id is an error."
    )
    result, name = rows.copy(), record.needed("hierarchyFieldName")
    path: Settings = {"name": result.add(name, Field(name, TEXT)).column, "function": "path"}
    path |= {"separator": "\\", "root_last": True, "leading_separator": True}
    measures = [path | {"include_self": record.flag("isSelfFieldValueIncluded")}]
    roll_ups = record.records("aggregateFields")
    if roll_ups and record.text("isAggregationRequired").lower() == "false":
        step.assume("Its aggregateFields are left out, as isAggregationRequired is false.")
        roll_ups = []
    for item in roll_ups:
        step.assume("A roll-up covers the row itself and every row below it.")
        name = item.text("aggregateFieldAliasName") or item.needed("alias")
        of = item.text("aggregationFieldName") or item.text("sourceFieldName")
        measures.append(_measure(step, rows, result, item, name, of))
    step.then(result, "paths", "hierarchy", id=own.column, parent=parent.column, measures=measures)
    share = record.text("rollupPercentageFieldName")
    if share and any(measure["function"] not in ("path", "count") for measure in measures):
        task = f"How {share} weights the roll-ups is not documented. Those above are unweighted."
        step.fill_in([result.node], task, record.original())
    elif share:
        step.assume(f"{share} does not weight a path or a count.")
    return result


def forecast(step: Step) -> Table:
    record, rows = step.record, step.input()
    date, period = (
        rows.get(record.needed("dateFieldName")),
        record.choice("forecastPeriodType", _PERIODS),
    )
    step.assume(
        "The forecast is Prepline's own, so its figures will differ from Salesforce's. It gives "
        "past and future periods, told apart by is_forecast, and bounds as NAME_low and NAME_high."
    )
    if record.text("forecastPeriodType").lower().startswith("fiscal"):
        step.assume("The fiscal year starts in January. Set fiscal_year_starts if it does not.")
    result = _carried(rows, _forecast_groups(step, rows))
    groups, start = result.columns, record.needed("periodStartDateName")
    period_name = result.add(start, Field(start, DATE)).column
    result.add("is_forecast", Field("is_forecast", BOOLEAN))
    interval, measures = record.choice("accuracyPercent", _INTERVALS, "None"), []
    for item in record.records("aggregationFields"):
        name = item.needed("aggregationResultLabel")
        measures.append(_measure(step, rows, result, item, name, item.text("fieldName")))
        for suffix in ("", *(() if interval == "none" else ("_low", "_high"))):
            result.put(name + suffix, Field(name, FLOAT))
    return step.then(
        result,
        "forecast",
        "forecast",
        date=date.column,
        period=period,
        horizon=record.number("forecastPeriodCount") or 1,
        group_by=groups,
        measures=measures,
        model=record.choice("forecastModelType", _MODELS, "Auto"),
        seasonality=record.choice("seasonality", _SEASONS, "None"),
        interval=interval,
        ignore_last_period=record.flag("shouldExcludeLastPeriod"),
        period_name=period_name,
    )


def _forecast_groups(step: Step, rows: Table) -> list[Field]:
    groups, formulas = [], {}
    for item in step.record.records("groupFields"):
        found = rows.get(item.needed("fieldName"))
        parts = [part.strip() for text in item.texts("groupBy") for part in text.split(",")]
        if not parts or found.type.kind in ("text", "decimal"):
            groups.append(found)
            continue
        step.assume("Each part of a date that is grouped by becomes a column, FIELD_Part.")
        for part in parts:
            value = _date_part(part, values.as_moment(values.of_field(found)))
            groups.append(rows.spare(f"{found.column}_{part.replace(' ', '_')}", value.type))
            formulas[groups[-1].column] = value.text
    if formulas:
        step.then(rows, "groups", "formula", columns=formulas)
    return groups


def _date_part(part: str, moment: values.Value) -> values.Value:
    unit, _, epoch = part.title().partition(" ")
    if unit not in _DATE_PARTS or epoch not in ("", "Epoch"):
        raise PreplineError(f"there is {unknown('part of a date', part, _DATE_PARTS)}")
    if not epoch:
        return values.call("date_part", WHOLE, values.text(unit.lower()), moment)
    start = values.as_date(values.text("1970-01-01"))
    return values.call("date_diff", WHOLE, values.text(unit.lower()), start, moment)
