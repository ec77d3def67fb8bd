import csv
import io
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from prepline import trees
from prepline.errors import PreplineError, unknown
from prepline.plan.planner import Plan
from prepline.plan.step import Step
from prepline.server.access import needs
from prepline.server.context import TheDocument, TheStudio
from prepline.server.forms import variables
from prepline.server.forms.offers import Offers, data_files, offers_for
from prepline.server.forms.vocabulary import Vocabulary, vocabulary
from prepline.server.messages import Message
from prepline.server.states import WithValues

router = APIRouter(prefix="/api/forms")

ROWS_FOR_SUGGESTIONS = 10_000
MOST_SUGGESTIONS = 500
MOST_PASTED_CELLS = 50_000


class AboutNode(WithValues):
    node: str


class AboutColumn(AboutNode):
    column: str


class Removal(Message):
    logic: str
    removed: int


class Text(Message):
    text: Annotated[str, Field(max_length=2_000_000)]


@router.get("")
@needs("viewer")
def read_vocabulary() -> Vocabulary:
    return vocabulary()


@router.post("/offers")
@needs("editor")
def read_offers(studio: TheStudio, document: TheDocument, asked: AboutNode) -> Offers:
    flow = document.flow
    if asked.node not in flow.nodes:
        raise PreplineError(unknown("node", asked.node, flow.nodes))
    return offers_for(flow, asked.node, asked.variables, studio.project, studio.previewer)


@router.get("/files")
@needs("editor")
def list_data_files(studio: TheStudio, document: TheDocument) -> list[str]:
    return data_files(studio.project, document.flow.folder)


@router.post("/values")
@needs("editor")
def suggest_values(studio: TheStudio, document: TheDocument, asked: AboutColumn) -> list[str]:
    """A column's commonest values among the first rows. None, if it cannot be read now."""

    def commonest(plan: Plan, step: Step) -> list[str]:
        name = step.relation.column(asked.column).name
        query = (
            step.relation.select(trees.cast(trees.column(name), "VARCHAR"))
            .where(trees.negated(trees.is_null(trees.column(name))))
            .group_by(trees.column(name))
            .order_by(trees.ordered(trees.count_rows(), True), trees.column(name))
            .limit(MOST_SUGGESTIONS)
        )
        return [row[0] for row in plan.executor.rows(query, step) if row[0]]

    with suppress(PreplineError):
        return studio.previewer.examine(
            document.flow,
            asked.node,
            commonest,
            variables=asked.variables,
            scan=ROWS_FOR_SUGGESTIONS,
        )
    return []


@router.post("/logic")
@needs("editor")
def renumber_logic(asked: Removal) -> str | None:
    return variables.logic_without(asked.logic, asked.removed)


@router.post("/pasted")
@needs("editor")
def read_pasted(asked: Text) -> list[list[str | None]]:
    """Cells copied from a spreadsheet, as rows of one width. An empty cell is null."""
    try:
        rows = list(csv.reader(io.StringIO(asked.text, newline=""), delimiter="\t", strict=True))
    except csv.Error:  # a spreadsheet quotes only the cells that hold a tab or a line break
        rows = [line.split("\t") for line in asked.text.splitlines()]
    width = max(map(len, rows), default=0)
    if width * len(rows) > MOST_PASTED_CELLS:
        raise PreplineError(
            f"that is more than {MOST_PASTED_CELLS:,} cells. Save it as a file, and add a source."
        )
    return [[cell or None for cell in row] + [None] * (width - len(row)) for row in rows]


@router.post("/variables")
@needs("viewer")
def report_on_variables(
    document: TheDocument, asked: WithValues
) -> dict[str, variables.VariableReport]:
    return variables.report_on(document.flow, asked.variables)


@router.post("/variable")
@needs("editor")
def check_variable(asked: variables.UnsavedVariable) -> variables.CheckedVariable:
    return variables.check_unsaved(asked)


@router.post("/filter/read")
@needs("viewer")
def read_filter_value(asked: Text) -> variables.Criteria:
    return variables.criteria_of(asked.text)


@router.post("/filter/write")
@needs("viewer")
def write_filter_value(asked: variables.Criteria) -> str:
    return variables.filter_text(asked)
