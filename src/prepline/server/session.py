"""What the page must know before it draws anything, and what a monitor asks."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import Field

from prepline.server.access import Role, User, needs
from prepline.server.context import TheStudio
from prepline.server.limits import Limits
from prepline.server.messages import Message

router = APIRouter(prefix="/api", tags=["Server"])


class Person(Message):
    name: str
    role: Role


class Session(Message):
    is_team: bool = Field(description="True for `prepline serve`, false for `prepline edit`.")
    user: Person | None = None
    needs_first_admin: bool = False
    downloads: bool = False
    python: bool = False
    limits: dict[str, int] = {}  # noqa: RUF012


@router.get("/session")
@needs("anyone")
def read_session(request: Request, studio: TheStudio) -> Session:
    """Who is asking, and what the server allows. It also serves as a health check."""
    user: User | None = request.scope["user"]
    if user is None:
        has_admin = request.app.state.identity.accounts.has_admin()
        return Session(is_team=True, needs_first_admin=not has_admin)
    switches = studio.switches()
    return Session(
        is_team=studio.state is not None,
        user=Person(name=user.name, role=user.role),
        downloads=switches.downloads,
        python=switches.python,
        limits=Limits.of(studio.project).model_dump(),
    )


@router.get("/openapi.json")
@needs("viewer")
def describe_api(request: Request) -> dict[str, Any]:
    """This description. `x-role` is the least role that an operation needs."""
    description: dict[str, Any] = request.app.openapi()
    return description
