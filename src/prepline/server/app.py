"""The designer's server. `python -m prepline.server.app` prints its OpenAPI description."""

import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version

import anyio.to_thread
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.requests import HTTPConnection

from prepline.errors import PreplineError
from prepline.server import (
    comparing,
    editing,
    exporting,
    filing,
    forms,
    home,
    importing,
    lineage,
    page,
    palette,
    results,
    running,
    session,
    states,
    testing,
    tracing,
    trusting,
    uploads,
)
from prepline.server.access import Identity, Refusal, need_of
from prepline.server.context import Studio
from prepline.server.documents import OutOfDate
from prepline.server.guard import Guard, too_large
from prepline.server.messages import UNEXPECTED, Failure

MOST_THREADS = 400
ROUTERS = [
    module.router
    for module in (
        page,
        session,
        home,
        palette,
        editing,
        filing,
        states,
        uploads,
        importing,
        running,
        results,
        forms,
        trusting,
        comparing,
        tracing,
        exporting,
        lineage,
        testing,
    )
]


def team_routers() -> list[APIRouter]:
    """Imported here, since `prepline edit` has no use for them."""
    from prepline.server import production
    from prepline.server.team import admin, own_account, signing_in

    return [*ROUTERS, signing_in.router, own_account.router, admin.router, *production.ROUTERS]


def create_app(
    studio: Studio, identity: Identity, routers: Sequence[APIRouter] = ROUTERS
) -> FastAPI:
    app = _api(routers)
    app.state.studio, app.state.identity = studio, identity
    routes = [route for router in routers for route in router.routes]
    app.add_middleware(Guard, identity=identity, routes=routes, project=studio.project)
    return app


@asynccontextmanager
async def _with_more_threads(_: FastAPI) -> AsyncIterator[None]:
    """With the usual 40, one user's slow requests could leave none for anyone else."""
    anyio.to_thread.current_default_thread_limiter().total_tokens = MOST_THREADS
    yield


class _Api(FastAPI):
    def openapi(self) -> dict[str, object]:
        """The guard, which FastAPI does not know of, takes a token for every route."""
        description = super().openapi()
        description["components"]["securitySchemes"] = {
            "token": {"type": "http", "scheme": "bearer"}
        }
        return description | {"security": [{"token": []}]}


def _api(routers: Sequence[APIRouter]) -> FastAPI:
    app = _Api(
        title="Prepline",
        version=version("prepline"),
        openapi_url=None,
        lifespan=_with_more_threads,
        dependencies=[Depends(_require_whole_text)],
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Failure}},
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={
            PreplineError: _refuse,
            RequestValidationError: _refuse_malformed,
            HTTPException: _refuse_plainly,
            Exception: _apologise,
        },
    )
    for router in routers:
        for route in router.routes:
            if isinstance(route, APIRoute):
                route.openapi_extra = (route.openapi_extra or {}) | {"x-role": need_of(route).role}
        app.include_router(router)
    return app


async def _require_whole_text(request: HTTPConnection) -> None:
    """FastAPI's JSON reader lets through half a surrogate pair, which nothing can store or send."""
    takes_json = getattr(request.scope["route"], "body_field", None)
    if takes_json and isinstance(request, Request) and (body := await request.body()):
        try:
            from_json(body)
        except ValueError:
            raise PreplineError(
                "this is not JSON, holds broken text, or is nested too deeply."
            ) from None


async def _refuse(_: Request, error: PreplineError) -> Response:
    if isinstance(error, Refusal):
        return _failure(Failure(message=error.message), error.status, error.headers)
    return _failure(Failure.of(error), 409 if isinstance(error, OutOfDate) else 400)


async def _refuse_malformed(_: Request, error: RequestValidationError) -> Response:
    said = (f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors()[:5])
    return _failure(Failure(message="; ".join(said)), 422)


async def _refuse_plainly(request: Request, error: HTTPException) -> Response:
    if error.status_code == 413:
        return await _refuse(request, too_large(request.scope[MAX_BODY_SIZE_SCOPE_KEY]))
    return _failure(Failure(message=error.detail), error.status_code, error.headers)


async def _apologise(_: Request, error: Exception) -> Response:
    return _failure(Failure(message=UNEXPECTED), 500)


def _failure(failure: Failure, status: int, headers: Mapping[str, str] | None = None) -> Response:
    # As ASCII, since it may quote text from the request that is not valid Unicode.
    return Response(json.dumps(failure.model_dump()), status, headers, "application/json")


if __name__ == "__main__":
    print(json.dumps(_api(team_routers()).openapi()))
