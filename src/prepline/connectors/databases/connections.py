"""The connections that prepline.toml names. Their secrets are only ever in the environment."""

import os
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field

from prepline.errors import PreplineError, unknown
from prepline.project import SETTINGS_FILE, Project
from prepline.settings import Model, validate

Seconds = Annotated[int, Field(ge=1, le=86_400)]


class Postgres(Model):
    type: Literal["postgres"]
    url_env: str | None = None
    host: str | None = None
    port: Annotated[int, Field(ge=1, le=65_535)] | None = None
    database: str | None = None
    user: str | None = None
    password_env: str | None = None
    sslmode: str | None = None
    default_schema: str | None = None
    timeout: Seconds = 10


class S3(Model):
    type: Literal["s3"]
    endpoint: str | None = None
    region: str = "us-east-1"
    access_key_env: str = "AWS_ACCESS_KEY_ID"
    secret_key_env: str = "AWS_SECRET_ACCESS_KEY"
    session_token_env: str | None = None
    anonymous: bool = False
    timeout: Seconds = 10


_MODELS: dict[str, type[Postgres | S3]] = {"postgres": Postgres, "s3": S3}
_HOLDS_A_PASSWORD = re.compile(r"://[^/]*:.*@|password\s*=", re.IGNORECASE)
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")


def _sections(project: Project) -> dict[str, dict[str, Any]]:
    sections = project.settings.get("connections", {})
    if not isinstance(sections, dict) or not all(isinstance(s, dict) for s in sections.values()):
        raise PreplineError(f"each connection in {SETTINGS_FILE} must be a [connections.NAME].")
    return sections


def connection_names(project: Project) -> dict[str, str]:
    """Each connection of the project, with its type."""
    sections = _sections(project).items()
    return {name: kind for name, given in sections for kind in _MODELS if given.get("type") == kind}


def connection_named(project: Project, name: str) -> Postgres | S3:
    sections, kinds = _sections(project), connection_names(project)
    if name not in sections:
        missing = "no such connection." if "://" in name else unknown("connection", name, sections)
        raise PreplineError(
            f"{missing} A connection is a [connections.NAME] in {SETTINGS_FILE}.",
            setting="connection",
        )
    within = f"{SETTINGS_FILE}: connections.{name}"
    if name not in kinds:
        raise PreplineError('this should be "postgres" or "s3".', setting=f"{within}.type")
    # Checked first, as the messages of validation quote the value at fault.
    for key, value in sections[name].items():
        if key in ("password", "url", "secret_key") or _HOLDS_A_PASSWORD.search(str(value)):
            raise PreplineError(
                "secrets do not belong in this file. Put it in an environment variable, and name "
                "that with password_env, url_env or secret_key_env.",
                setting=f"{within}.{key}",
            )
    return validate(_MODELS[kinds[name]], sections[name], (within,))


def secret(connection: str, setting: str, variable: str) -> str:
    if value := os.environ.get(variable):
        return value
    # What does not look like a variable's name may be the secret itself, put there by mistake.
    named = variable if _VARIABLE_NAME.fullmatch(variable) else f"that {setting} names"
    raise PreplineError(
        f'connection "{connection}" needs the environment variable {named}, which is not set. '
        "Set it, and start Prepline again."
    )


def without_secrets(message: object, secrets: Iterable[str | None]) -> str:
    """A driver's message on one line, with every secret struck out."""
    text = str(message)
    for value in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(value, "***")
    return " ".join(text.split()).rstrip(".")
