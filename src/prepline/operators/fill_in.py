from pydantic import Field

from prepline.errors import PreplineError
from prepline.operators.base import Built, Context, Operator
from prepline.settings import NodeRef


class FillIn(Operator):
    """Mark a step that is still to be built. It blocks the nodes below it, and no others.

    An import leaves one wherever it cannot translate a step, with that step's original text.
    """

    category = "Code"
    icon = "puzzle"
    example = "inputs: [orders]\ntask: Apply the rebate rules."

    inputs: list[NodeRef] = Field([], description="The nodes that the step will read.")
    task: str | None = Field(None, description="What is missing.")
    original: str | None = Field(
        None,
        description="The step as it was written elsewhere.",
        json_schema_extra={"x-multiline": True},
    )

    def summary(self) -> str:
        return f"To fill in: {self.task}" if self.task else "To fill in"

    def build(self, node: Context, port: str) -> Built:
        parts = ["this node is still to be filled in.", self.task, "Put other nodes in its place."]
        raise PreplineError(" ".join(filter(None, parts)))


OPERATOR = FillIn
