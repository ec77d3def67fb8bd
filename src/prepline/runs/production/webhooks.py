"""Tells another system that a scheduled run has failed.

Addresses stand in prepline.toml or the environment, since one is often a secret in itself, and so
that only whoever runs the server decides what it calls.
"""

import json
import os
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from prepline.errors import PreplineError, unknown
from prepline.project import SETTINGS_FILE, Project
from prepline.runs.production.records import Run

SECONDS_TO_ANSWER = 10


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def webhook_names(project: Project) -> list[str]:
    return list(_sections(project))


def _sections(project: Project) -> dict[str, dict[str, object]]:
    sections = Project.at(project.root).settings.get("webhooks", {})  # a new one needs no restart
    if not isinstance(sections, dict) or not all(isinstance(s, dict) for s in sections.values()):
        raise PreplineError(f"each webhook in {SETTINGS_FILE} must be a [webhooks.NAME].")
    return sections


def address_of(project: Project, name: str) -> str:
    sections = _sections(project)
    if name not in sections:
        missing = "no such webhook." if "://" in name else unknown("webhook", name, sections)
        raise PreplineError(f"{missing} A webhook is a [webhooks.NAME] in {SETTINGS_FILE}.")
    address = sections[name].get("url") or os.environ.get(str(sections[name].get("url_env")))
    if not isinstance(address, str) or not address.startswith(("https://", "http://")):
        raise PreplineError(
            f"[webhooks.{name}] in {SETTINGS_FILE} needs a url that starts with https:// or "
            "http://, or a url_env that names an environment variable which holds one."
        )
    return address


def message_about(run: Run) -> dict[str, object]:
    """Variable values and error messages are left out, since they may quote data or secrets."""
    node = next((problem.node for problem in run.problems if problem.node), None)
    text = f'Prepline: run {run.id} of "{run.flow_name}" ' + (
        "failed" if run.state == "failed" else "was interrupted"
    )
    text += f' at the node "{node}".' if node else "."
    text += " Check its targets." if run.targets == "unknown" else " No target was changed."
    facts = {"flow", "version", "state", "attempt", "targets", "ended_at"}
    return {"text": text, "run": run.id, "schedule": run.started_by, "node": node} | run.model_dump(
        mode="json", include=facts
    )


def send(project: Project, name: str, run: Run) -> None:
    """What it raises never quotes the address."""
    body = json.dumps(message_about(run)).encode()
    headers = {"Content-Type": "application/json", "User-Agent": "Prepline"}
    try:
        request = Request(address_of(project, name), body, headers)
        build_opener(_NoRedirects).open(request, timeout=SECONDS_TO_ANSWER).close()
    except HTTPError as error:
        error.close()
        raise PreplineError(f"it answered with the status {error.code}.") from None
    except (OSError, HTTPException, ValueError):
        raise PreplineError("it could not be reached.") from None
