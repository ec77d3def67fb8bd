"""Flow files as YAML. Every scalar but null is read as written, so `00420` and `NO` survive."""

import io
import re
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import LiteralScalarString

from prepline.errors import PreplineError

MOST_VALUES = 1_000_000
LONGEST_INLINE = 80
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _AsWritten(VersionedResolver):
    def add_version_implicit_resolver(
        self, version: Any, tag: Any, regexp: Any, first: Any
    ) -> None:
        if tag in _KEPT_TAGS:
            super().add_version_implicit_resolver(version, tag, regexp, first)


class _Quoting(RoundTripRepresenter):
    def represent_str(self, data: Any) -> Any:
        """Unquoted, as the library would write it, such text reads back changed or not at all."""
        is_misread = data.startswith((":", "?")) or not data.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if is_misread else None)


_Quoting.add_representer(str, _Quoting.represent_str)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.Representer = _Quoting
    yaml.Resolver = _AsWritten
    yaml.preserve_quotes = True
    yaml.width = 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.ignore_aliases = lambda data: not getattr(data, "anchor", None)
    return yaml


def _parse(text: str) -> Any:
    try:
        return _yaml().load(text)
    except MarkedYAMLError as error:
        # A missing colon or an open quote is noticed only later, so its start is the place.
        is_unfinished = re.search("simple key|quoted scalar", error.context or "")
        mark = error.context_mark if is_unfinished else error.problem_mark
        line = mark.line + 1 if mark else 1
        cause = re.sub(r" with value .*", "", error.problem or "", flags=re.DOTALL)
        shown = "".join(text.splitlines()[line - 1 : line]).strip()[:120]
        raise PreplineError(
            f"line {line} is not valid YAML: {cause}, in `{shown}`. {_advice(cause, shown)}"
        ) from None
    except (YAMLError, RecursionError, ValueError) as error:
        raise PreplineError(f"this is not valid YAML: {' '.join(str(error).split())}") from None


def _advice(cause: str, line: str) -> str:
    if "'\\t'" in cause:
        return "Indent with spaces, not tabs."
    if re.search(r""": +"[^"]*" *[^ ,}\]#]""", line):
        return (
            "Where a value starts with a quote and goes on after it, put all of it inside single "
            "quotes, or on a line of its own below `>-`."
        )
    return "Text that holds a colon, comma, bracket or # needs quotes."


def read_yaml(text: str) -> Any:
    """Plain dicts, lists, text and None."""
    return _plain(_parse(text), [MOST_VALUES])


def _plain(value: Any, budget: list[int]) -> Any:
    budget[0] -= 1  # aliases can make a small file expand without bound
    if budget[0] < 0:
        raise PreplineError(f"this holds more than {MOST_VALUES:,} values, which is the limit.")
    if isinstance(value, Mapping):
        return {"null" if k is None else str(k): _plain(v, budget) for k, v in value.items()}
    if isinstance(value, list):
        return [_plain(item, budget) for item in value]
    return None if value is None else str(value)


def write_yaml(data: Any, original: str = "") -> str:
    """`data` as YAML, with the comments, quotes and layout of `original` where they fit."""
    stream = io.StringIO()
    _yaml().dump(_merged(_parse(original), data, depth=0), stream)
    return stream.getvalue()


def _same(old: Any, new: Any) -> bool:
    """Equal, and in the same order."""
    return repr(_plain(old, [MOST_VALUES])) == repr(new)


def _merged(old: Any, new: Any, depth: int) -> Any:
    if _same(old, new):
        return old
    if isinstance(new, dict):
        return _merged_mapping(old, new, depth)
    if isinstance(new, list):
        return _merged_list(old, new, depth)
    return LiteralScalarString(new) if _suits_a_block(new) else new


def _suits_a_block(value: object) -> bool:
    if not isinstance(value, str) or "\n" not in value.strip() or value[0].isspace():
        return False
    return all(line.isprintable() for line in value.split("\n"))


def _merged_mapping(old: Any, new: dict[str, Any], depth: int) -> CommentedMap:
    before = old if isinstance(old, CommentedMap) else CommentedMap()
    # A key that took the place of another was renamed, and keeps its comments.
    renamed = {
        key: former
        for key, former in zip(new, before, strict=False)
        if key not in before and former not in new and len(new) == len(before)
    }
    result = CommentedMap()
    result.ca.comment, result.ca.end = before.ca.comment, before.ca.end
    for key, value in new.items():
        former = renamed.get(key, key)
        result[key] = _merged(before.get(former), value, depth + 1)
        if former in before.ca.items:
            result.ca.items[key] = before.ca.items[former]
    _choose_style(result, old, new, depth)
    return result


def _merged_list(old: Any, new: list[Any], depth: int) -> CommentedSeq:
    before = old if isinstance(old, CommentedSeq) else CommentedSeq()
    places = {repr(_plain(item, [MOST_VALUES])): index for index, item in enumerate(before)}
    result = CommentedSeq()
    result.ca.comment = before.ca.comment
    for index, value in enumerate(new):
        former = places.pop(repr(value), index if len(new) == len(before) else None)
        result.append(_merged(None if former is None else before[former], value, depth + 1))
        if former in before.ca.items:
            result.ca.items[index] = before.ca.items[former]
    _choose_style(result, old, new, depth)
    return result


def _choose_style(result: CommentedMap | CommentedSeq, old: Any, new: Any, depth: int) -> None:
    """Short settings go on one line, unless the file had them on several."""
    was_a_block = isinstance(old, CommentedMap | CommentedSeq) and old and not old.fa.flow_style()
    spelt = repr(new).replace("'", "")
    is_short = len(spelt) <= LONGEST_INLINE and "\\n" not in spelt
    if depth >= 2 and is_short and not was_a_block:
        result.fa.set_flow_style()
    else:
        result.fa.set_block_style()
