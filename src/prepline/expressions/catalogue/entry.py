"""What the catalogue says about one function."""

import re
from dataclasses import dataclass

Entry = tuple[str, str, str, str | None]  # the fields of a `Function` after its category


@dataclass(frozen=True)
class Function:
    category: str
    signature: str  # optional arguments are in square brackets
    sentence: str
    example: str
    result: str | None  # of the example, as a preview spells it

    @property
    def name(self) -> str:
        return re.split(r"\W", self.signature, maxsplit=1)[0]
