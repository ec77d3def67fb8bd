from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from prepline.errors import Notice, PreplineError, about
from prepline.expressions.filter_variable import FilterValue
from prepline.operators.base import Built, Context, Display, Operator
from prepline.operators.relation import Relation
from prepline.operators.snippets import require_new
from prepline.settings import NodeRef, Refers, VariableName

if TYPE_CHECKING:
    import pyarrow as pa

    from prepline.engines.python_pool import Outcome


class Python(Operator):
    """Your own Python function, which returns a table, a plot, an image or HTML.

    `transform` gets one table for each input. The code also sees `is_preview`, and `variables`, a
    dict of the listed variables' values. Where it returns no table, the first input passes through.
    """

    category = "Code"
    icon = "brand-python"
    example = "inputs: [orders]\ncode: |\n  def transform(orders):\n      return orders.slice(1)"
    is_opaque = True

    inputs: list[NodeRef] = Field([], description="The nodes whose rows the function is given.")
    code: Annotated[str, Refers("code", "python")] = Field(
        description="Python that defines `transform`, with one argument for each input."
    )
    tables: Literal["arrow", "pandas", "polars"] = Field(
        "arrow", description="The kind of table that the function is given."
    )
    variables: list[VariableName] = Field([], description="The variables that the code reads.")

    def summary(self) -> str:
        lines = (line.strip() for line in self.code.splitlines())
        telling = (
            line for line in lines if line and not line.startswith(("import ", "from ", "def "))
        )
        return next(telling, "Python").lstrip("# ")

    def build(self, node: Context, port: str) -> Built:
        inputs = [node.input(reference) for reference in self.inputs]
        with about(setting="variables"):
            variables = {name: node.values.get(name).value for name in self.variables}
            if any(isinstance(value, FilterValue) for value in variables.values()):
                raise PreplineError("a filter variable needs a filter node.")
        with about(setting="code"):
            node.require_leave_to_run(self.code)
            from prepline.engines.python_pool import run_code

            outcome = run_code(
                self.code,
                map(node.in_order, inputs),
                partial(_kept, node),
                library=self.tables,
                variables=variables,
                is_preview=node.is_preview,
                folder=node.place(".").base,
                scratch=node.site.engine.scratch,
            )
            notices = tuple(_printed(outcome))
            if outcome.error:
                raise self._failure(outcome, notices)
            if (rows := outcome.rows) is not None:
                return Built(rows.all(), rows.order, notices=notices)
        assert outcome.display
        kind, content = outcome.display
        display = Display("html" if kind == "html" else "image", content)
        if not inputs:
            import pyarrow as pa

            inputs = [node.keep(pa.table({"shown": [kind]}))]
        return Built(inputs[0].all(), inputs[0].order, notices=notices, draw=lambda _: display)

    def _failure(self, outcome: "Outcome[Relation]", printed: tuple[Notice, ...]) -> PreplineError:
        before = "".join(f"\n{notice.message}" for notice in printed)
        lines = self.code.splitlines(keepends=True)
        if not outcome.error_line or outcome.error_line > len(lines):
            return PreplineError(f"{outcome.error}{before}")
        line = lines[outcome.error_line - 1]
        start = sum(map(len, lines[: outcome.error_line - 1]))
        span = (start + len(line) - len(line.lstrip()), start + len(line.rstrip()))
        return PreplineError(f"line {outcome.error_line}: {outcome.error}{before}", span=span)

    def why_empty(self, node: Context, port: str) -> str:
        return "the function returned no rows"


def _kept(node: Context, table: "pa.Table") -> Relation:
    if not table.num_columns:
        raise PreplineError("transform returned a table with no columns.")
    require_new(table.column_names, (), "code")
    return node.keep(table)


def _printed(outcome: "Outcome[Relation]") -> list[Notice]:
    return [
        Notice(f"{f'line {line}' if line else 'a library'} printed: {text.rstrip()}")
        for line, text in outcome.printed
    ]


OPERATOR = Python
