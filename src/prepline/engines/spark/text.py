"""Functions of text."""

import re
import unicodedata

from prepline.engines.spark.spelling import in_exponent_form
from prepline.engines.spark.values import Call, Form, Forms, failure, fill, text, variable

_SPACES = text("".join(c for c in map(chr, range(0x3001)) if unicodedata.category(c) == "Zs"))
# DuckDB changes the case of one character at a time, where Spark makes SS of ß and ς of a last Σ.
LOWER = "lower(replace(replace(@0, 'İ', 'i'), 'Σ', '\u03c3'))"
_GREEK = [c for c in map(chr, range(0x1F80, 0x2000)) if len(c.upper()) > 1 == len(c.title())]
_ONE_FOR_ONE = f"'ß{''.join(_GREEK)}', 'ẞ{''.join(map(str.title, _GREEK))}'"


def literally(plain: str) -> str:
    """A regular expression for just this text."""
    return re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", plain)


def _upper(call: Call) -> str:
    c = variable()
    each = f"{c} -> IF(length(upper({c})) = 1, upper({c}), translate({c}, {_ONE_FOR_ONE}))"
    slow = f"array_join(transform(split(@0, ''), {each}), '')"
    return fill(f"IF(length(upper(@0)) = length(@0), upper(@0), {slow})", *call.arguments)


def _from_one_end(call: Call) -> str:
    value, count = call.arguments
    if count.constant is not None and 0 <= count.constant < 2**31:
        return f"{call.name}({value}, {count.constant})"
    size = "IF(@1 < 0, greatest(length(@0) + @1, 0), IF(@1 > length(@0), length(@0), @1))"
    return fill(f"{call.name}(@0, CAST({size} AS INT))", value, count)


def _substring(call: Call) -> str:
    known = [argument.constant for argument in call.arguments[1:]]
    if all(number is not None and 0 < number < 2**30 for number in known):
        return f"substring({call.arguments[0]}, {', '.join(map(str, known))})"
    start = "IF(@1 < 0, length(@0) + @1 + 1, @1)"
    if len(known) == 1:
        return fill(f"substring(@0, CAST(IF({start} < 1, 1, {start}) AS INT))", *call.arguments)
    first = f"greatest({start} + IF(@2 < 0, @2, 0), 1)"
    end = f"({start} + IF(@2 < 0, 0, @2))"
    size = f"CAST(IF({end} > length(@0), length(@0) + 1, {end}) - {first} AS INT)"
    return fill(f"substring(@0, CAST({first} AS INT), {size})", *call.arguments)


def _joined(start: str) -> Form:
    return lambda call: f"{start}{', '.join(map(str, call.arguments))})"


def _padded(call: Call) -> str:
    if call.arguments[2].constant:
        return fill(f"{call.name}(@0, @1, @2)", *call.arguments)
    refusal = failure("Insufficient padding for ", "@0")
    template = f"IF(@2 = '' AND length(@0) < @1, {refusal}, {call.name}(@0, @1, @2))"
    return fill(template, *call.arguments)


def _split(call: Call) -> str:
    value, separator = call.arguments
    if separator.constant:
        return f"split({value}, {text(literally(separator.constant))})"
    quoted = r"regexp_replace(@1, r'\p{Punct}', r'\\$0')"
    template = (
        "CASE WHEN @0 IS NULL THEN NULL WHEN @1 IS NULL THEN array(@0) "
        "WHEN @0 = '' AND @1 = '' THEN array() "
        ""
        f"ELSE split(@0, {quoted}) END"
    )
    return fill(template, value, separator)


def _format(call: Call) -> str:
    """Only text and whole numbers, in plain slots. Java rounds and pads others in its own way."""
    template, values = call.constant(0, "a template"), list(call.arguments[1:])
    if template == "{:.{}e}" and [value.type.kind for value in values] == ["float", "integer"]:
        return in_exponent_form(*values)  # it checks that a float holds every digit of a text
    slot = r"(%[^a-zA-Z%]*.?)" if call.name == "printf" else r"(\{[^}]*\}?|\})"
    pieces = re.split(slot, template)
    if len(pieces) // 2 != len(values):
        raise call.refusal(f"with the template '{template}'")
    parts = [text(pieces[0])]
    for given, value, after in zip(pieces[1::2], values, pieces[2::2], strict=True):
        is_whole = value.type.id == "BIGINT"
        width = re.fullmatch(r"%([1-9]\d?|0[1-9]\d?|)d|\{(?::(,|0?[1-9]\d?)d?)?\}", given)
        if is_whole and width:
            spelt = f"format_string('%{width[1] or width[2] or ''}d', @0)"
            parts += [fill(f"IF(@0 IS NULL, NULL, {spelt})", value), text(after)]
        elif value.type.kind == "text" and given in ("%s", "{}"):
            parts += [value.sql, text(after)]
        else:
            raise call.refusal(f"with {given} in its template")
    return f"concat({', '.join(parts)})"


def _reverse(call: Call) -> str:
    """DuckDB keeps a letter and its accents together."""
    apart = r"array_join(reverse(regexp_extract_all(@0, r'\X', 0)), '')"
    return fill(f"IF(octet_length(@0) = length(@0), reverse(@0), {apart})", *call.arguments)


FORMS: Forms = {
    "upper|ucase(text)": _upper,
    "lower|lcase(text)": LOWER,
    "trim(text)": f"btrim(@0, {_SPACES})",
    "ltrim(text)": f"trim(LEADING {_SPACES} FROM @0)",
    "rtrim(text)": f"trim(TRAILING {_SPACES} FROM @0)",
    "trim(text, text)": "btrim(@0, @1)",
    "ltrim(text, text)": "trim(LEADING @1 FROM @0)",
    "rtrim(text, text)": "trim(TRAILING @1 FROM @0)",
    "length|len|char_length|character_length(text)": "length(@0)",
    "strlen(text)": "octet_length(@0)",
    "left|right(text, integer)": _from_one_end,
    "substring|substr(text, integer, ...)": _substring,
    "array_extract|list_extract(text, integer)": "substring(@0, CAST(@1 AS INT), IF(@1 = 0, 0, 1))",
    "concat(text, ...)": _joined("concat_ws('', "),
    "concat_ws(text, text, ...)": _joined("concat_ws("),
    "||(text, text)": "concat(@0, @1)",
    "replace(text, text, text)": "replace(@0, @1, @2)",
    "translate(text, text, text)": "translate(@0, @1, @2)",
    "contains(text, text)": "contains(@0, @1)",
    "starts_with|prefix|^@(text, text)": "startswith(@0, @1)",
    "ends_with|suffix(text, text)": "endswith(@0, @1)",
    "strpos|instr|position(text, text)": "instr(@0, @1)",
    "lpad|rpad(text, integer, text)": _padded,
    "repeat(text, integer)": "repeat(@0, CAST(@1 AS INT))",
    "reverse(text)": _reverse,
    "str_split|string_split|string_to_array|split(text, text)": _split,
    "format|printf(text, ...)": _format,
    "levenshtein|editdist3(text, text)": "levenshtein(@0, @1)",
    "unicode|ord(text)": "IF(@0 = '', -1, ascii(@0))",
    "ascii(text)": "ascii(@0)",
    "chr(integer)": "decode(unhex(lpad(hex(@0), 8, '0')), 'UTF-32')",
    "md5(text)": "md5(@0)",
    "sha1(text)": "sha1(@0)",
    "sha256(text)": "sha2(@0, 256)",
    "url_encode(text)": (
        "replace(replace(replace(url_encode(@0), '+', '%20'), '*', '%2A'), '%7E', '~')"
    ),
    "uuid|uuidv4|gen_random_uuid()": "uuid()",
    "error(text)": "raise_error(@0)",
}
