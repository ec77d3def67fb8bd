"""The limits that a server states, and holds everyone to."""

from pydantic import ByteSize, Field

from prepline.project import Project
from prepline.settings import Model


class Limits(Model):
    """The table `[server]` of the project's settings. Only a team's server counts requests."""

    upload_size: ByteSize = Field(ByteSize(2 * 10**9), description="Of one uploaded file.")
    request_size: ByteSize = Field(
        ByteSize(8 * 10**6), ge=10**4, description="Of any other request, or socket message."
    )
    requests_per_minute: int = Field(
        3_000, ge=1, description="Of one user, socket messages included."
    )
    requests_at_once: int = Field(48, ge=4, description="Of one user, open sockets included.")
    sign_in_attempts: int = Field(
        10, ge=1, description="Wrong passwords in 15 minutes, for one name from one address."
    )

    @classmethod
    def of(cls, project: Project) -> "Limits":
        return project.section("server", cls)


def spell_size(size: int) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ").replace(".0 ", " ")
