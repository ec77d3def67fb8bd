"""DPE's formula language: its grammar, and its translation into expression trees."""

from collections.abc import Callable
from functools import cache, lru_cache

from lark import Lark, Token, Tree, UnexpectedInput
from sqlglot import exp

from prepline.errors import PreplineError, plural, unknown
from prepline.importers.dpe import values
from prepline.importers.dpe.draft import Step
from prepline.importers.dpe.fields import ANY_NUMBER, BOOLEAN, Table, Type
from prepline.importers.dpe.functions import FUNCTIONS, calculate, compare
from prepline.importers.dpe.parameters import Parameter
from prepline.importers.dpe.values import Value, as_condition, as_number, binary

MOST_PARTS = 10_000
_GRAMMAR = r"""
?start: either
?either: both | either OR both -> logic
?both: equality | both AND equality -> logic
?equality: order | equality EQUALS order -> comparison
?order: sum | order ORDERS sum -> comparison
?sum: product | sum (PLUS | MINUS) product -> arithmetic
?product: signed | product TIMES signed -> arithmetic
?signed: atom | MINUS signed -> negative | "!" signed -> opposite | "+" signed
?atom: NUMBER -> number | TEXT -> text | FIELD -> field | VARIABLE -> variable
     | NAME -> keyword | NAME "(" (either ("," either)*)? ")" -> call | "(" either ")"
OR: "||"
AND: "&&"
EQUALS.2: "==" | "!=" | "<>" | "="
ORDERS: "<=" | ">=" | "<" | ">"
PLUS: "+"
MINUS: "-"
TIMES: "*" | "/"
NUMBER: /[0-9]+(\.[0-9]+)?|\.[0-9]+/
TEXT: /"[^"]*(""[^"]*)*"|'[^']*(''[^']*)*'/
VARIABLE: /\{\$[^{}]+\}/
FIELD: /\{[^${}][^{}]*\}/
NAME: /[A-Za-z_][A-Za-z0-9_]*/
%ignore /\s+/
"""
_OPERATIONS: dict[str, type[exp.Expr]] = {
    **dict.fromkeys(("==", "="), exp.EQ),
    **dict.fromkeys(("!=", "<>"), exp.NEQ),
    **{"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE, "||": exp.Or, "&&": exp.And},
    **{"+": exp.Add, "-": exp.Sub, "*": exp.Mul, "/": exp.Div},
}
# The value of a call that looks at other rows, or None where it does not.
OtherRows = Callable[[str, list[Value]], Value | None]


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


@lru_cache(maxsize=4096)
def _parse(formula: str) -> Tree[Token]:
    try:
        return _parser().parse(formula)
    except UnexpectedInput as error:
        is_at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        place = "its end" if is_at_end else f"`{formula[error.pos_in_stream or 0 :][:30]}`"
        raise PreplineError(f"the formula cannot be read at {place}.") from None


class Translator:
    """Has one method for each rule of the grammar."""

    def __init__(self, step: Step, table: Table, other_rows: OtherRows | None = None) -> None:
        self._step, self._table, self._other_rows = step, table, other_rows
        self._within: list[str] = []  # the variables whose formulas are being translated

    def translate(self, formula: str) -> Value:
        try:
            return self._value(_parse(formula))
        except RecursionError:
            raise PreplineError("the formula is nested too deeply.") from None

    def _value(self, node: Tree[Token]) -> Value:
        parts = (self._value(p) if isinstance(p, Tree) else str(p) for p in node.children)
        rule: Callable[..., Value] = getattr(self, f"_{node.data}")
        return rule(*parts)

    def _logic(self, left: Value, sign: str, right: Value) -> Value:
        return binary(_OPERATIONS[sign], BOOLEAN, as_condition(left), as_condition(right))

    def _comparison(self, left: Value, sign: str, right: Value) -> Value:
        for side, other in ((left, right), (right, left)):
            if side.field and other.field:
                self._step.match_types(side.field, other.field)
            elif side.field and other.tree.is_string:
                self._step.expect_value(side.field, other.tree.name)
        return _bounded(compare(_OPERATIONS[sign], left, right))

    def _arithmetic(self, left: Value, sign: str, right: Value) -> Value:
        self._step.assume("Arithmetic on a null gives null, and so does division by zero.")
        if sign == "/":
            self._step.assume(
                "A quotient is a float. Its first 15 digits count where it is rounded or compared."
            )
        return calculate(_OPERATIONS[sign], left, right)

    def _negative(self, _: str, value: Value) -> Value:
        number = as_number(value)
        return values.unary(exp.Neg, number.type, number)

    def _opposite(self, value: Value) -> Value:
        return values.unary(exp.Not, BOOLEAN, as_condition(value))

    def _number(self, digits: str) -> Value:
        literal = exp.Literal(this=f"0{digits}" if digits[0] == "." else digits, is_string=False)
        return Value(literal, Type("decimal", len(digits.partition(".")[2])))

    def _text(self, quoted: str) -> Value:
        if "\\" in quoted:
            self._step.assume("A backslash in a formula's text is an ordinary character.")
        return values.text(quoted[1:-1].replace(quoted[0] * 2, quoted[0]))

    def _field(self, braced: str) -> Value:
        return values.of_field(self._table.get(braced[1:-1].strip()))

    def _keyword(self, word: str) -> Value:
        if word.lower() in ("true", "false"):
            return Value(exp.Boolean(this=word.lower() == "true"), BOOLEAN)
        if word.lower() == "null":
            return values.NULL
        raise PreplineError(f"the word {word} is not known. A field is written {{{word}}}.")

    def _variable(self, braced: str) -> Value:
        return self.variable(braced[2:-1].strip())

    def variable(self, name: str) -> Value:
        variable = self._step.draft.variable(name)
        type = variable.value_type
        if variable.formula:
            type = self._default_of(variable).type
            if type.kind == "decimal" and not type.is_inexact:
                type = ANY_NUMBER  # a run may give another formula
        return Value(exp.Placeholder(this=variable.name), type)

    def _default_of(self, variable: Parameter) -> Value:
        """It may name fields, so it is translated where it is first used."""
        if variable.name in self._within:
            raise PreplineError(f'the variable "{variable.name}" refers to itself.')
        if variable.translated is None:
            inner = Translator(self._step, self._table)
            inner._within = [*self._within, variable.name]
            variable.translated = inner.translate(variable.formula)
        return variable.translated

    def _call(self, written: str, *arguments: Value) -> Value:
        name = written.upper()
        if self._other_rows and (value := self._other_rows(name, list(arguments))):
            return value
        if name not in FUNCTIONS:
            hint = unknown("function", written, FUNCTIONS).partition(" Choose from")[0]
            raise PreplineError(f"Prepline knows {hint}")
        function = FUNCTIONS[name]
        if not function.least <= len(arguments) <= function.most:
            raise PreplineError(f"{written} does not take {plural(len(arguments), 'argument')}.")
        if function.assumption:
            self._step.assume(function.assumption)
        return _bounded(function.build(*arguments))


def _bounded(value: Value) -> Value:
    """Some translations repeat an argument, so nested ones could grow without bound."""
    if sum(1 for _ in value.tree.walk()) > MOST_PARTS:
        raise PreplineError(f"the formula would have more than {MOST_PARTS:,} parts.")
    return value
