"""Formula, compute relative and slice nodes."""

from dataclasses import replace

from sqlglot import exp

from prepline.errors import PreplineError, plural
from prepline.importers.dpe import values
from prepline.importers.dpe.definition import Record
from prepline.importers.dpe.draft import Settings, Step
from prepline.importers.dpe.fields import DATA_TYPES, UNKNOWN, WHOLE, Field, Table, Type, free_name
from prepline.importers.dpe.formulas import Translator
from prepline.importers.dpe.values import Value

# Each function that looks at other rows: its name in a window node, and its numbers of arguments.
_WINDOWS = {
    "ROWNUMBER": ("row_number", (0,)),
    "RANK": ("rank", (0,)),
    "LAG": ("lag", (1, 2)),
    "LEAD": ("lead", (1, 2)),
    "FIRSTVALUE": ("first", (1,)),
    "LASTVALUE": ("last", (1,)),
    "SUM": ("sum", (1,)),
}
_ASSUMED = {
    "rank": "RANK gives ties the same rank, and skips the ranks after them.",
    "first": "FIRSTVALUE and LASTVALUE look at the whole partition, and do not skip nulls.",
    "last": "FIRSTVALUE and LASTVALUE look at the whole partition, and do not skip nulls.",
    "sum": "SUM of a field totals its whole partition. For a running total, set over: running.",
}


def transform(step: Step) -> Table:
    key = "transformationType" if step.record.text("transformationType") else "transformType"
    kinds = {"Expression": "rows", "ComputeRelative": "partitions", "Slice": "slice"}
    kind = step.record.choice(key, kinds)
    if kind == "slice":
        return _slice(step)
    return _Formulas(step, is_relative=kind == "partitions").build()


def _slice(step: Step) -> Table:
    rows = step.input()
    dropped = [rows.get(f.needed("sourceFieldName")) for f in step.record.records("droppedFields")]
    rows.fields = {name: found for name, found in rows.fields.items() if found not in dropped}
    return step.then(rows, "slice", "select", drop=list(dict.fromkeys(f.column for f in dropped)))


def _declared(item: Record) -> Type:
    type = item.choice("dataType", DATA_TYPES) if item.text("dataType") else UNKNOWN
    return replace(type, places=item.number("decimalPlaces")) if type.kind == "decimal" else type


class _Formulas:
    """Up to four nodes: arguments for window functions, the window, formulas, and tidying up."""

    def __init__(self, step: Step, *, is_relative: bool) -> None:
        self._step, self._is_relative = step, is_relative
        self._input = step.input()
        self._result = self._input.copy()
        self._items = step.record.records("expressionFields")
        self._arguments: dict[str, str] = {}
        self._measures: list[Settings] = []
        self._formulas: dict[str, str] = {}

    def build(self) -> Table:
        step, result, window = self._step, self._result, self._window()
        failed: dict[str, tuple[Record, str]] = {}
        for item in self._items:
            alias, type = item.needed("alias"), _declared(item)
            try:
                if waited := [name for name in failed if f"{{{name}}}" in item.text("expression")]:
                    raise PreplineError(f"it needs {waited[0]}.")
                self._translate(alias, item.needed("expression"), type)
            except PreplineError as error:
                failed[alias] = item, error.message
        if self._arguments:
            step.then(result, "arguments", "formula", columns=self._arguments)
        if self._measures:
            step.then(result, "window", "window", **window, measures=self._measures)
        if self._formulas:
            step.then(result, "formulas", "formula", columns=self._formulas)
        made = [*self._arguments, *(m["name"] for m in self._measures), *self._formulas]
        present = list(dict.fromkeys([*self._input.columns, *made]))
        if spare := [column for column in present if column not in result.columns]:
            kept = [column for column in present if column not in spare]
            is_in_order = result.is_open or kept == result.columns
            step.then(
                result,
                "fields",
                "select",
                **{"drop": spare} if is_in_order else {"columns": result.columns},
            )
        elif not failed and (not made or (present != result.columns and not result.is_open)):
            step.then(result, "fields", "select", columns=result.columns if made else None)
        if failed:
            task = " ".join(f"Formula {alias}: {why}" for alias, (_, why) in failed.items())
            original = "\n".join(f"{a} = {i.text('expression')}" for a, (i, _) in failed.items())
            step.fill_in([result.node], task, original)
            for alias, (item, _) in failed.items():
                result.put(alias, Field(alias, replace(_declared(item), places=None)))
        return result

    def _window(self) -> Settings:
        if not self._is_relative:
            return {}
        record, rows = self._step.record, self._input
        self._step.assume("Nulls sort last, and rows that tie keep their order.")
        sort = [
            {
                "column": rows.get(key.needed("name")).column,
                "descending": key.choice(
                    "orderType", {"Ascending": False, "Descending": True}, "Ascending"
                ),
            }
            for key in record.records("orderBy")
        ]
        return {"group_by": [rows.get(n).column for n in record.texts("partitionBy")], "sort": sort}

    def _translate(self, alias: str, formula: str, type: Type) -> None:
        step = self._step
        found = Translator(step, self._result, self._other_rows).translate(formula)
        last = self._measures[-1] if self._measures else {}
        is_bare = found.field and found.field.column == last.get("name")
        if (
            is_bare
            and found.field
            and found.field not in self._result.fields.values()
            and not self._result.find(alias)
        ):
            last["name"] = alias  # the window can give the field itself
            found = values.of_field(replace(found.field, column=alias))
        value = values.stored(found, type)
        if value is not found and type.places is not None:
            step.assume("decimalPlaces rounds halves away from zero, and length is not enforced.")
        if alias in self._result.fields:
            step.assume(f"{alias} replaces the field of that name, also for later formulas.")
        column = self._result.put(alias, Field(alias, value.type if value.kind else type)).column
        if not (value.field and value.field.column == column):
            self._formulas[column] = value.text

    def _other_rows(self, name: str, arguments: list[Value]) -> Value | None:
        is_plain_sum = len(arguments) != 1 or arguments[0].kind == "list"
        if name not in _WINDOWS or (name == "SUM" and is_plain_sum):
            return None
        function, counts = _WINDOWS[name]
        if not self._is_relative and name != "SUM":
            raise PreplineError(f"{name} needs a compute relative node.")
        if len(arguments) not in counts:
            raise PreplineError(f"{name} does not take {plural(len(arguments), 'argument')}.")
        if function in _ASSUMED:
            self._step.assume(_ASSUMED[function])
        measure: Settings = {"function": function}
        type = WHOLE
        if arguments:
            argument = values.as_number(arguments[0]) if name == "SUM" else arguments[0]
            measure["column"], type = self._column_of(name, argument), argument.type
        if len(arguments) > 1:
            if not arguments[1].tree.is_int or arguments[1].tree.to_py() < 1:
                raise PreplineError(f"the offset of {name} must be a whole number above 0.")
            measure["offset"] = arguments[1].tree.to_py()
        self._measures.append({"name": self._spare(function), **measure})
        return values.of_field(Field(self._measures[-1]["name"], type))

    def _column_of(self, function: str, argument: Value) -> str:
        made = {*self._formulas, *(measure["name"] for measure in self._measures)}
        if made & {column.name for column in argument.tree.find_all(exp.Column)}:
            raise PreplineError(f"{function} reads a result of this same node. Use two nodes.")
        if argument.field:
            return argument.field.column
        column = self._spare("argument")
        self._arguments[column] = argument.text
        return column

    def _spare(self, wanted: str) -> str:
        taken = [*self._result.columns, *self._arguments, *(m["name"] for m in self._measures)]
        return free_name(f"{wanted}_value", [*taken, *(item.text("alias") for item in self._items)])
