"""How much of the machine the engine may use: the table `[engine]` of the project's settings."""

from pydantic import ByteSize, Field

from prepline.project import SETTINGS_FILE, Project
from prepline.settings import Model

SECTION = "engine"
OUT_OF_MEMORY = (
    "this needs more memory or temporary disk space than there is. Keep fewer columns or rows "
    f"before it, free some space, or raise memory_limit under [{SECTION}] in {SETTINGS_FILE}."
)


class EngineLimits(Model):
    memory_limit: ByteSize | None = Field(
        None, ge=50_000_000, description="Such as 4GB. Past it, work spills to temporary files."
    )
    threads: int | None = Field(None, ge=1, le=1024, description="By default, one for each core.")


def limits_of(project: Project) -> dict[str, str]:
    """As DuckDB's settings."""
    if SECTION not in project.settings:
        return {}
    limits = project.section(SECTION, EngineLimits)
    memory = {"memory_limit": f"{int(limits.memory_limit)}B"} if limits.memory_limit else {}
    return memory | ({"threads": str(limits.threads)} if limits.threads else {})
