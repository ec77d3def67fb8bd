"""Functions of numbers. The session is in ANSI mode and rounds no decimal, so overflow fails."""

from prepline.engines.spark.casts import half_up
from prepline.engines.spark.values import Call, Form, Forms, failure, fill, once

_EXACT = "integer|decimal"
_NUMBER = "integer|decimal|float|single"
# Spark's `floor` gives a BIGINT, which holds neither 1e300 nor NaN.
_FLOOR = "(rint(@0) - IF(rint(@0) > @0, 1, 0))"
_CEIL = "(-(rint(-@0) - IF(rint(-@0) > -@0, 1, 0)))"
_TRUNC = f"IF(@0 < 0, {_CEIL}, {_FLOOR})"


def _defined(function: str, is_outside: str, words: str) -> str:
    """Where Spark would give null or NaN, DuckDB fails."""
    return f"IF({is_outside}, {failure(words, '@0')}, {function}(@0))"


def _places(call: Call) -> int:
    return int(call.constant(1, "a number of places")) if len(call.arguments) > 1 else 0


def _exactly(template: str) -> Form:
    def rounded(call: Call) -> str:
        value, places = call.arguments[0], _places(call)
        if places >= value.type.scale:
            return value.sql
        wide = value.sql if value.type.kind == "decimal" else f"CAST({value} AS DECIMAL(38,0))"
        return fill(template, wide, str(places))

    return rounded


def _as_floats(call: Call) -> str:
    """Spark rounds a float's shortest digits. DuckDB scales the float itself, so 2.675 is 2.67."""

    def whole(x: str) -> str:
        return half_up(x) if call.name == "round" else fill(_TRUNC, x)

    def scaled(x: str, places: str) -> str:
        unit = f"power(10, abs({places}))"
        finer = _nearest(x, unit) if call.name == "round" else whole(f"({x} * {unit})")
        result = f"IF({places} < 0, {whole(f'({x} / {unit})')} * {unit}, {finer} / {unit})"
        return fill("IF(isnan(@0 - @0), IF(@2 < 0 AND @1 - @1 = 0, 0, @1), @0)", result, x, places)

    value, *places = call.arguments
    if not places:
        return whole(value.sql)
    return once(value, lambda x: once(places[0], lambda count: scaled(x, count)))


def _nearest(x: str, unit: str) -> str:
    """The whole number nearest to a product. Where that is a half only because it was rounded, its
    error shows it, and halves of the factors give the error exactly (Dekker's product)."""
    product = f"(abs({x}) * {unit})"
    (a, b), (c, d) = map(_halves, (f"abs({x})", unit))
    error = f"{a} * {c} - {product} + {a} * {d} + {b} * {c} + {b} * {d}"
    is_below = f"round({product}) - {product} = 0.5 AND {error} < 0"
    return f"(signum({x}) * (round({product}) - IF({is_below}, 1, 0)))"


def _halves(x: str) -> tuple[str, str]:
    high = f"({x} * {2**27 + 1} - ({x} * {2**27 + 1} - {x}))"
    return high, f"({x} - {high})"


def _logarithm(function: str) -> str:
    return _defined(function, "@0 <= 0", "cannot take the logarithm of ")


_LOG10 = _logarithm("log10")
FORMS: Forms = {
    f"+({_NUMBER}, {_NUMBER})": "(@0 + @1)",
    f"-({_NUMBER}, {_NUMBER})": "(@0 - @1)",
    f"*({_NUMBER}, {_NUMBER})": "(@0 * @1)",
    f"+({_NUMBER})": "@0",
    f"-({_NUMBER})": "(-@0)",
    "/|//|divide(float|single, float|single)": "try_divide(@0, @1)",
    "//|divide(integer, integer)": "(@0 DIV nullif(@1, 0))",
    f"%({_NUMBER}, {_NUMBER})": "(@0 % nullif(@1, 0))",
    "&(integer, integer)": "(CAST(@0 AS BIGINT) & CAST(@1 AS BIGINT))",
    f"abs|@({_NUMBER})": "abs(@0)",
    f"sign({_NUMBER})": "IF(isnan(@0), 0, signum(@0))",
    f"round({_EXACT}, ...)": _exactly("round(@0, @1)"),
    f"round_even|roundbankers({_EXACT}, integer)": _exactly("bround(@0, @1)"),
    f"trunc({_EXACT}, ...)": _exactly("IF(@0 < 0, ceil(@0, @1), floor(@0, @1))"),
    f"floor({_EXACT})": _exactly("floor(@0)"),
    f"ceil|ceiling({_EXACT})": _exactly("ceil(@0)"),
    "round|trunc(float, ...)": _as_floats,
    "floor(float)": _FLOOR,
    "ceil|ceiling(float)": _CEIL,
    "power|pow|**|^(float, float)": (
        "IF(@0 = 0 AND @1 < 0, raise_error('zero raised to a negative power is undefined'), "
        "IF(@0 = 1 AND @1 IS NOT NULL, 1, power(@0, @1)))"
    ),
    "sqrt(float)": _defined("sqrt", "@0 < 0", "cannot take the square root of "),
    "cbrt(float)": "cbrt(@0)",
    "exp(float)": "exp(@0)",
    "ln(float)": _logarithm("ln"),
    "log10|log(float)": _LOG10,
    "log(float, float)": f"try_divide({_LOG10.replace('@0', '@1')}, {_LOG10})",
    "log2(float)": _logarithm("log2"),
    "pi()": "pi()",
    "radians(float)": "(@0 * (pi() / 180))",
    "degrees(float)": "(@0 * (180 / pi()))",
    **{
        f"{name}(float)": _defined(name, "isnan(@0 - @0) AND NOT isnan(@0)", f"no {name} of ")
        for name in ("sin", "cos", "tan")
    },
    **{
        f"{name}(float)": _defined(name, "abs(@0) > 1 AND NOT isnan(@0)", f"no {name} of ")
        for name in ("asin", "acos")
    },
    "atan(float)": "atan(@0)",
    "atan2(float, float)": "atan2(@0, @1)",
    "isnan(float|single)": "(@0 = CAST('NaN' AS DOUBLE))",
    "isinf(float|single)": "(abs(@0) = CAST('Infinity' AS DOUBLE))",
    "isfinite(float|single)": "(abs(@0) < CAST('Infinity' AS DOUBLE))",
    "random()": "rand()",
}
