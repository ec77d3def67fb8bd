"""Reads a definition in any of its file forms into one shape."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from prepline.errors import PreplineError, unknown
from prepline.flow.yaml_file import write_yaml
from prepline.settings import as_written

Choice = TypeVar("Choice")
MOST_BYTES = 5_000_000
ROOT = "BatchCalcJobDefinition"
_WHAT_IT_IS = (
    f"Give the {ROOT} XML file, the JSON that the builder downloads, or a Tooling API record "
    "with its Metadata."
)


@dataclass(frozen=True)
class Record:
    """One element. XML cannot tell a list of one from a single value, so its reader says which."""

    data: Mapping[str, Any]

    def _items(self, key: str) -> list[Any]:
        found = self.data.get(key)
        return [item for item in (found if isinstance(found, list) else [found]) if item]

    def verbatim(self, key: str) -> str:
        """With its spaces. Empty where it is absent."""
        found = next(iter(self._items(key)), "")
        return found if isinstance(found, str) else json.dumps(found)

    def text(self, key: str) -> str:
        return self.verbatim(key).strip()

    def needed(self, key: str) -> str:
        if found := self.text(key):
            return found
        raise PreplineError(f"the definition gives no {key} here.")

    def texts(self, key: str) -> list[str]:
        return [item.strip() for item in self._items(key) if isinstance(item, str) and item.strip()]

    def records(self, key: str) -> list["Record"]:
        return [Record(item) for item in self._items(key) if isinstance(item, dict)]

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "1")

    def number(self, key: str) -> int | None:
        found = self.text(key)
        if found and not (found.isascii() and found.isdigit() and len(found) < 10):
            raise PreplineError(f'the {key} "{found}" is not a whole number.')
        return int(found) if found else None

    def choice(self, key: str, choices: Mapping[str, Choice], default: str = "") -> Choice:
        """Salesforce's own pages disagree about the letter case of some values."""
        found = self.text(key) or default or self.needed(key)
        for name, meaning in choices.items():
            if name.lower() == found.lower():
                return meaning
        raise PreplineError(f"there is {unknown(key, found, choices)}")

    def original(self) -> str:
        return write_yaml({key: value for key, value in self.data.items() if value})


def read_definition(content: bytes, shown: str, name: str | None = None) -> Record:
    """`name` picks one of the records of a Tooling API query."""
    if len(content) > MOST_BYTES:
        raise PreplineError(
            f'"{shown}" is larger than {MOST_BYTES // 1_000_000} MB, the limit for a definition.'
        )
    is_xml = content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    try:
        return _from_xml(content) if is_xml else _from_json(content, name)
    except DefusedXmlException:
        cause = "it has a DOCTYPE or entities, which are never read. Remove them."
    except (SyntaxError, ValueError, LookupError) as error:
        cause = f"it is not valid {'XML' if is_xml else 'XML or JSON'} ({error}). {_WHAT_IT_IS}"
    except RecursionError:
        cause = f"it is nested too deeply. {_WHAT_IT_IS}"
    except PreplineError as error:
        cause = error.message
    raise PreplineError(f'cannot import "{shown}": {cause}')


def _from_xml(content: bytes) -> Record:
    root = ElementTree.fromstring(content, forbid_dtd=True)
    if _tag(root) != ROOT:
        raise PreplineError(f"its root element is {_tag(root)}. {_WHAT_IT_IS}")
    return Record(_children(root))


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _children(element: Element) -> dict[str, Any]:
    found: dict[str, list[Any]] = {}
    for child in element:
        found.setdefault(_tag(child), []).append(_children(child) if len(child) else child.text)
    return {tag: items[0] if len(items) == 1 else items for tag, items in found.items()}


def _from_json(content: bytes, name: str | None) -> Record:
    data = as_written(json.loads(content, parse_int=str, parse_float=str))
    outer = Record(data if isinstance(data, dict) else {"records": data})
    outer = next(iter(outer.records("result")), outer)
    records = {
        record.text("DeveloperName") or record.text("FullName") or str(number): record
        for number, record in enumerate(outer.records("records") or [outer], 1)
    }
    if name and name not in records:
        raise PreplineError(f"it has {unknown('definition', name, records)}")
    if not name and len(records) > 1:
        raise PreplineError(
            f"it holds {len(records)} definitions: {', '.join(list(records)[:20])}. "
            "Query one, or choose it with --name."
        )
    record = records[name or next(iter(records))]
    for body in (*record.records("Metadata"), record):
        if body.records("datasources"):
            label = body.text("label") or record.text("MasterLabel") or record.text("FullName")
            return Record({**body.data, "label": label})
    raise PreplineError(f"it has no Metadata with datasources. {_WHAT_IT_IS}")
