"""The route that gives a flow as SQL."""

from typing import Literal

from fastapi import APIRouter, Request

from prepline.exporting.script import export_sql
from prepline.flow.document import SUFFIX
from prepline.server.access import needs
from prepline.server.context import TheFlow, TheStudio, TheUser, require_downloads, tried
from prepline.server.messages import Message, Problem, TriedValues
from prepline.server.results import while_wanted

router = APIRouter(prefix="/api/flow")


class ExportWanted(Message):
    engine: Literal["duckdb", "spark"]
    node: str | None
    relative_paths: bool  # only an editor learns where the files are on the server
    tables: dict[str, str]
    variables: TriedValues


class ExportView(Message):
    sql: str
    file_name: str
    notices: list[Problem]


@router.post("/export")
@needs("runner")
async def export_flow(
    request: Request, wanted: ExportWanted, flow: TheFlow, studio: TheStudio, user: TheUser
) -> ExportView:
    def exported() -> ExportView:
        require_downloads(studio)
        export = export_sql(
            flow,
            tried(user, flow, wanted.variables),
            engine=wanted.engine,
            node=wanted.node,
            tables=wanted.tables,
            relative_paths=wanted.relative_paths or not user.may("editor"),
            project=studio.project,
        )
        name = flow.path.name.removesuffix(SUFFIX).removesuffix(".yaml")
        notices = list(map(Problem.of, export.notices))
        return ExportView(sql=export.sql, file_name=f"{name}.{wanted.engine}.sql", notices=notices)

    return await while_wanted(request, exported)
