"""Routes that show the Python code which waits to be trusted, and that trust it."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Depends, Request

from prepline.errors import PreplineError
from prepline.flow.document import Flow
from prepline.server.access import needs
from prepline.server.context import TheDocument, TheStudio
from prepline.server.messages import Message
from prepline.server.states import WithValues
from prepline.trust import Trust

router = APIRouter(prefix="/api/trust")


class Code(Message):
    node: str
    code: str


class Trusted(Message):
    """The code itself, so that only what was shown is trusted, whatever the file holds by now."""

    codes: list[str]


class Typing(Message):
    before: str
    after: str


async def _trust(request: Request) -> Trust | None:
    return getattr(request.app.state, "trust", None)


# A team's server has none: there an admin allows Python or not.
TheTrust = Annotated[Trust | None, Depends(_trust)]


@router.post("/waiting")
@needs("editor")
def untrusted_code(
    body: WithValues, document: TheDocument, studio: TheStudio, trust: TheTrust
) -> list[Code]:
    if trust is None:
        return []
    flow = document.flow
    known = {name: value for name, value in body.variables.items() if name in flow.variables}
    # The flow's own nodes too, since a disabled one's code can be edited.
    found = dict([*_code_in(flow), *_code_in(studio.previewer.expanded(flow, known))])
    return [Code(node=node, code=code) for node, code in found.items() if not trust.has(code)]


@router.post("")
@needs("admin")
def trust_code(body: Trusted, trust: TheTrust) -> None:
    if trust is None:
        raise PreplineError("on this server, an admin allows Python for all flows or for none.")
    for code in body.codes:
        trust.add(code)


@router.post("/typed")
@needs("editor")
def trust_typed_code(body: Typing, trust: TheTrust) -> None:
    """Changing a line of someone else's code does not vouch for the rest of it."""
    if trust and (not body.before.strip() or trust.has(body.before)):
        trust.add(body.after)


def _code_in(flow: Flow) -> Iterator[tuple[str, str]]:
    for name, node in flow.nodes.items():
        for found in node.references:
            if (found.refers.kind, found.refers.of) == ("code", "python"):
                yield name, found.text
