"""A flow whose outputs give their rows without a look at their targets."""

from dataclasses import replace

from prepline.errors import PreplineError
from prepline.flow.document import Flow
from prepline.operators.base import MAIN, Built, Context
from prepline.operators.output import Output


class DetachedOutput(Output):
    def build(self, node: Context, port: str) -> Built:
        if port != MAIN:
            raise PreplineError(
                f'the port "{port}" reads the real target, which tests and exported SQL never do. '
                "Use the node's own rows."
            )
        rows = node.input(self.input)
        self._check_columns(rows)
        return Built(rows.keeping_order(*self.values(rows)), rows.order)


def without_targets(flow: Flow) -> Flow:
    """`flow` has been expanded."""
    detached = {
        name: replace(node, operator=DetachedOutput.model_construct(**vars(node.operator)))
        for name, node in flow.nodes.items()
        if isinstance(node.operator, Output)
    }
    return flow.expanded_to(flow.nodes | detached)
