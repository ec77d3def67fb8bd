from pydantic import Field

from prepline.operators.base import Built, Context, Operator
from prepline.settings import NodeRef, Template


class Subflow(Operator):
    """Another flow as one node. Its outputs write nothing here."""

    category = "Combine"
    icon = "sitemap"
    example = (
        "path: tidy.flow.yaml\ninputs: {raw: orders}\n"
        "variables: {floor: 100, year: '${fiscal_year}'}"
    )

    path: Template = Field(description="The other flow's file.")
    node: str | None = Field(
        None, description="Its node whose rows to take. Default: its only output, or its only end."
    )
    inputs: dict[str, NodeRef] = Field(
        {},
        description="Nodes of that flow, such as sources, each with the node here to replace it.",
    )
    variables: dict[str, Template] = Field(
        {}, description="Values for its variables. `${name}` passes on one of this flow's."
    )

    def summary(self) -> str:
        return f"{self.path}: {self.node}" if self.node else self.path

    def build(self, node: Context, port: str) -> Built:
        raise AssertionError(f"planning puts the other flow's nodes in place of {node.name}")


OPERATOR = Subflow
