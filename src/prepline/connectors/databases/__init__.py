"""Tables in databases, and files in object storage."""

from typing import Any

from prepline.connectors.source import Place, Site, Source


def open_database(
    settings: Any, site: Site, place: Place | None, table: str | None
) -> Source | None:
    """The source that these settings name, or None if they name a plain local file."""
    return None
