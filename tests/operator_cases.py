"""Tests of one operator on small tables, which are written as `a|b` lines with ∅ for null."""

import csv
import io

from support import cells


def as_csv(table):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(cells(table))
    return text.getvalue()


def one_node(folder, settings, **tables):
    """A flow whose node `it` has these settings, and a source for each table."""
    sources = "".join(f"  {name}: {{type: source, path: {name}.csv}}\n" for name in tables)
    files = {name: as_csv(table) for name, table in tables.items()}
    return folder.flow(f"nodes:\n{sources}  it: {{{settings}}}\n", **files)


def then(folder, name, settings):
    """Add a node to the flow of `one_node`."""
    text = (folder.path / "flow.yaml").read_text(encoding="utf-8")
    folder.write("flow.yaml", f"{text}  {name}: {{{settings}}}\n")
    return folder.load()


def column(folder, name, node="it", **options):
    """One column of a preview, as its values with spaces between."""
    header, *rows = folder.rows(node, **options)
    return " ".join(
        "∅" if row[header.index(name)] is None else row[header.index(name)] for row in rows
    )


def says(message, words):
    """Each of the `...`-separated pieces is in the message."""
    assert [piece for piece in words.split("...") if piece not in message] == [], message
