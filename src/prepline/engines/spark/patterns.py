"""Regular expressions: DuckDB reads them as RE2 does, and Spark as Java does."""

import re
from dataclasses import dataclass

from prepline.engines.spark.text import LOWER, literally
from prepline.engines.spark.types import Refused
from prepline.engines.spark.values import Call, Forms, fill, text

_WORD = "0-9A-Za-z_"
_SPACE = r"\t\n\f\r "
_POSIX = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"\p{Punct}",
    "space": r"\s",
    "upper": "A-Z",
    "word": _WORD,
    "xdigit": "0-9A-Fa-f",
}
_EDGE = f"(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}])"
_ANCHORS = {"^": r"\A", "$": r"\z", r"\A": r"\A", r"\z": r"\z"}
_ANCHORS |= {r"\b": f"(?:{_EDGE})", r"\B": f"(?!{_EDGE})"}
_ESCAPE = r"\\(?:[pP]\{[^}]*\}|[pP].|x\{\w+\}|x\w\w|.)"
_IN_A_SET = re.compile(rf"\[:\^?\w+:\]|{_ESCAPE}|.", re.DOTALL)
_TOKEN = re.compile(
    rf"(?P<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]])*\])|(?P<escape>{_ESCAPE})"
    r"|(?P<flags>\(\?[a-zA-Z-]+\))|(?P<open>\((?:\?P?<\w+>|\?[a-zA-Z-]*:)?)"
    r"|(?P<repeat>(?:[*+?]|\{\d+(?:,\d*)?\})\??)|.",
    re.DOTALL,
)


@dataclass(frozen=True)
class Pattern:
    java: str
    groups: int
    # The engines go on differently after a match of no text.
    may_match_nothing: bool


def pattern(given: str, options: str = "") -> Pattern:
    if set(options) - set("gcis"):
        raise Refused(f'the regular expression options "{options}"')
    is_folded = options.rfind("i") > options.rfind("c")
    java = ["(?du" + "i" * is_folded + "s" * ("s" in options) + ")"]
    groups = 0
    # For each open group: whether an earlier choice, and each part of this one, may be empty.
    levels: list[tuple[bool, list[bool]]] = [(False, [])]
    for token in _TOKEN.finditer(given):
        piece, (earlier, parts) = token[0], levels[-1]
        if token.lastgroup in ("flags", "open"):
            if not re.fullmatch(r"\((?:\?P?<\w+>|\?[is-]*[:)])?", piece):
                raise Refused(f'{piece} in the regular expression "{given}"')
            is_group = piece[-1] in "(>"
            groups += is_group
            piece = "(" if is_group else piece
            levels += [(False, [])] * (token.lastgroup == "open")
        elif piece == ")":
            levels.pop()
            levels[-1][1].append(earlier or all(parts))
        elif piece == "|":
            levels[-1] = (earlier or all(parts), [])
        elif token.lastgroup == "repeat":
            if parts[-1] and piece[0] != "?":
                raise Refused(f'the repeat of what may be empty in "{given}"')
            parts[-1] |= bool(re.match(r"[*?]|\{0\D", piece))
        else:
            parts.append(piece in _ANCHORS)
            piece = _ANCHORS.get(piece) or _one_character(piece, given)
        java.append(piece)
    earlier, parts = levels[0]
    matches_once = given.startswith("^") and "|" not in given
    return Pattern("".join(java), groups, (earlier or all(parts)) and not matches_once)


def _one_character(piece: str, given: str) -> str:
    if piece[0] == "[":
        start = "[^" if piece[1] == "^" else "["
        members = _IN_A_SET.findall(piece[len(start) : -1])
        return start + "".join(m if m == "-" else _member(m, given) for m in members) + "]"
    return piece if piece == "." else _member(piece, given)


def _member(piece: str, given: str) -> str:
    if len(piece) == 1:
        return literally(piece)
    if piece in (r"\s", r"\S"):
        return f"[{'^' * (piece[1] == 'S')}{_SPACE}]"
    if piece[0] == "[" and (members := _POSIX.get(piece.strip("[]:^"))):
        return f"[{'^' * ('^' in piece)}{members}]"
    if re.fullmatch(r"\\(?:[dDwWtnrfa\W_]|x.+|[pP][LMNPSZ]|[pP]\{[LMNPSZ][a-z]?\})", piece):
        return piece
    raise Refused(f'{piece} in the regular expression "{given}"')


def _of(call: Call, options_at: int, *, repeats: bool = False) -> Pattern:
    given = call.constant(1, "a pattern")
    found = pattern(given, _options(call, options_at))
    if repeats and found.may_match_nothing:
        raise Refused(f'{call.name}() with "{given}", which can match no text at all')
    return found


def _options(call: Call, place: int) -> str:
    return call.constant(place, "options") if len(call.arguments) > place else ""


def _matches(call: Call) -> str:
    return f"({call.arguments[0]} RLIKE {text(_of(call, 2).java)})"


def _matches_in_full(call: Call) -> str:
    whole = rf"\A(?:{_of(call, 2).java})\z"
    return f"({call.arguments[0]} RLIKE {text(whole)})"


def _extract(call: Call) -> str:
    is_all = call.name == "regexp_extract_all"
    found = _of(call, 3, repeats=is_all)
    group = call.constant(2, "a group") if len(call.arguments) > 2 else 0
    if not 0 <= group <= found.groups:
        raise call.refusal("for a group that the pattern lacks")
    if is_all and group and re.search(r"\||\)[?*{]", found.java[2:].replace("(?", "(")):
        raise call.refusal("for a group that may not take part")  # null there, and '' here
    return f"{call.name}({call.arguments[0]}, {text(found.java)}, {group})"


def _replace(call: Call) -> str:
    is_global = "g" in _options(call, 3)
    found, shift = _of(call, 3, repeats=is_global), 0 if is_global else 2

    def rewritten(match: re.Match[str]) -> str:
        piece = match[0]
        if piece[0] != "\\" or piece == "\\\\":
            return "\\" + piece[0]  # a digit too, which would lengthen a group's number
        if not piece[1:].isdigit() or int(piece[1]) > found.groups:
            raise call.refusal(f"with {piece} in the replacement")
        return f"${int(piece[1]) + shift}"

    new = re.sub(r"\\.?|[$0-9]", rewritten, call.constant(2, "a replacement"))
    if is_global:
        return f"regexp_replace({call.arguments[0]}, {text(found.java)}, {text(new)})"
    first = rf"\A((?s:.*?))({found.java})"
    return f"regexp_replace({call.arguments[0]}, {text(first)}, {text('$1' + new)})"


def _split(call: Call) -> str:
    return f"split({call.arguments[0]}, {text(_of(call, 2, repeats=True).java)})"


def _like(call: Call) -> str:
    """DuckDB has no escape character unless it is given one."""
    value, wanted = (argument.sql for argument in call.arguments[:2])
    escape = call.constant(2, "an escape") if len(call.arguments) > 2 else ""
    if escape:
        given = call.constant(1, "a pattern")
        pieces = re.findall(f"{re.escape(escape)}.|.", given, re.DOTALL)
        if escape in pieces:
            raise call.refusal("with a pattern that ends in its escape")
        is_plain = {*"%_"}.__contains__
        wanted = text(
            "".join(p if is_plain(p) else re.sub(r"[%_\\]", r"\\\g<0>", p[-1]) for p in pieces)
        )
    else:
        wanted = rf"replace({wanted}, '\\', '\\\\')"
    if "*" in call.name or "ilike" in call.name:
        value, wanted = fill(LOWER, value), fill(LOWER, wanted)
    return f"({value} {'NOT ' * call.name.startswith(('!', 'not'))}LIKE {wanted})"


FORMS: Forms = {
    "regexp_matches(text, text, ...)": _matches,
    "regexp_full_match(text, text, ...)": _matches_in_full,
    "regexp_extract|regexp_extract_all(text, text)": _extract,
    "regexp_extract|regexp_extract_all(text, text, integer, ...)": _extract,
    "regexp_replace(text, text, text, ...)": _replace,
    "str_split_regex|string_split_regex|regexp_split_to_array(text, text, ...)": _split,
    "~~|!~~|~~*|!~~*(text, text)": _like,
    "like_escape|not_like_escape|ilike_escape|not_ilike_escape(text, text, text)": _like,
}
