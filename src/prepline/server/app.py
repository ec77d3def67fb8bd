"""The designer's server. `python -m prepline.server.app` prints its OpenAPI description."""

import json

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from prepline.errors import PreplineError
from prepline.server import (
    editing,
    forms,
    home,
    importing,
    page,
    palette,
    results,
    running,
    states,
    uploads,
)
from prepline.server.access import Guard, Identity
from prepline.server.context import Studio
from prepline.server.documents import OutOfDate
from prepline.server.messages import Failure

ROUTERS = [
    module.router
    for module in (
        page,
        home,
        palette,
        editing,
        states,
        uploads,
        importing,
        running,
        results,
        forms,
    )
]


def create_app(studio: Studio, identity: Identity) -> FastAPI:
    app = _api()
    app.state.studio = studio
    routes = [route for router in ROUTERS for route in router.routes]
    app.add_middleware(Guard, identity=identity, routes=routes)
    return app


def _api() -> FastAPI:
    app = FastAPI(
        title="Prepline",
        openapi_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Failure}},
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={
            PreplineError: _refuse,
            RequestValidationError: _refuse_malformed,
            HTTPException: _refuse_plainly,
        },
    )
    for router in ROUTERS:
        app.include_router(router)
    return app


async def _refuse(_: Request, error: PreplineError) -> JSONResponse:
    return _failure(Failure.of(error), 409 if isinstance(error, OutOfDate) else 400)


async def _refuse_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
    said = (f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors()[:5])
    return _failure(Failure(message="; ".join(said)), 422)


async def _refuse_plainly(_: Request, error: HTTPException) -> JSONResponse:
    return _failure(Failure(message=error.detail), error.status_code)


def _failure(failure: Failure, status: int) -> JSONResponse:
    return JSONResponse(failure.model_dump(), status)


if __name__ == "__main__":
    print(json.dumps(_api().openapi()))
