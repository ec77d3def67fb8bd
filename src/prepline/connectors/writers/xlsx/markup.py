"""Finds and changes single elements in a part's XML, whatever prefix its namespace has."""

import html
import re

PREFIX = r"(?:[\w.-]+:)?"
VALUE = re.compile(rf"<{PREFIX}(?:v|is|f)[\s>]")  # what a cell has unless it is empty
_ATTRIBUTES = r"""(?:\s+[^\s=>]+\s*=\s*(?:"[^"]*"|'[^']*'))*\s*"""
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Excel reads _x0041_ as "A", so text that happens to look like that needs its _ escaped.
LOOKS_ESCAPED = r"_(x[0-9A-Fa-f]{4})"


def element(name: str) -> re.Pattern[str]:
    """Group 1 is its start tag without the closing mark, and group 2 its content, if any."""
    return re.compile(
        rf"(<{PREFIX}{name}{_ATTRIBUTES})(?:/>|>(.*?)</{PREFIX}{name}\s*>)", re.DOTALL
    )


def attribute(tag: str, name: str) -> str | None:
    found = re.search(rf"""\s{name}\s*=\s*("[^"]*"|'[^']*')""", tag)
    return html.unescape(found[1][1:-1]) if found else None


def with_attribute(tag: str, name: str, value: object) -> str:
    """`tag` is a start tag without the closing mark."""
    bare = re.sub(rf"""\s{name}\s*=\s*("[^"]*"|'[^']*')""", "", tag)
    return f'{bare.rstrip()} {name}="{html.escape(str(value))}"'


def setting(xml: str, element_name: str, name: str, value: object) -> str:
    """With this attribute set on the first such element."""
    found = element(element_name).search(xml)
    if not found:
        return xml
    return xml[: found.start()] + with_attribute(found[1], name, value) + xml[found.end(1) :]


def prefix_of(tag: str) -> str:
    found = re.match(rf"<({PREFIX})", tag)
    return found[1] if found else ""


def prefixed(xml: str, prefix: str) -> str:
    """Our own markup, for a part that gives its namespace a prefix."""
    return re.sub(r"</?", rf"\g<0>{prefix}", xml) if prefix else xml


def adding(xml: str, element_name: str, child: str) -> str:
    """With a last child in the first such element, and that element's count kept true."""
    found = element(element_name).search(xml)
    assert found
    tag, prefix = found[1], prefix_of(found[1])
    if count := attribute(tag, "count"):
        tag = with_attribute(tag, "count", int(count) + 1)
    whole = f"{tag}>{found[2] or ''}{prefixed(child, prefix)}</{prefix}{element_name}>"
    return xml[: found.start()] + whole + xml[found.end() :]


def with_controls_escaped(xml: str) -> str:
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", xml)


def letters(index: int) -> str:
    """A column's name, from 0."""
    return (letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def index_of(reference: str) -> int:
    """The column, from 0, of a cell such as AB12."""
    index = 0
    for letter in reference.rstrip("0123456789"):
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1
