"""Condition logic such as `1 AND (2 OR 3)`."""

from collections.abc import Collection, Mapping

from sqlglot import exp

from prepline import trees
from prepline.errors import PreplineError
from prepline.expressions.parse import parse_statement


def parse_logic(text: str, numbers: Collection[int]) -> exp.Expr:
    """A tree whose leaves are the numbers of the conditions, each of them used."""
    advice = "Use the conditions' numbers with AND, OR, NOT and brackets, like 1 AND (2 OR 3)."
    try:
        tree = parse_statement(text)
    except PreplineError:
        raise PreplineError(f'cannot read the logic "{text}". {advice}') from None
    used = set()
    for node in tree.walk():
        if isinstance(node, exp.Literal) and node.is_int:
            used.add(int(node.name))
        elif not isinstance(node, exp.And | exp.Or | exp.Not | exp.Paren):
            raise PreplineError(f'cannot read the logic "{text}". {advice}')
    if absent := sorted(used - set(numbers)):
        known = ", ".join(map(str, sorted(numbers))) or "none"
        raise PreplineError(
            f'the logic "{text}" names condition {absent[0]}, which does not exist. '
            f"The conditions are: {known}."
        )
    if unused := sorted(set(numbers) - used):
        raise PreplineError(
            f'the logic "{text}" leaves out condition {unused[0]}. Use it, or remove the condition.'
        )
    return tree


def apply_logic(text: str | None, conditions: Mapping[int, exp.Expr]) -> exp.Expr:
    """Join the conditions by the logic, or by AND where there is none."""
    if not text:
        return trees.all_of(conditions.values())
    root = exp.Paren(this=parse_logic(text, conditions))
    for leaf in list(root.find_all(exp.Literal)):
        condition = conditions[int(leaf.name)].copy()
        # A condition that is null does not hold, so its opposite does.
        is_negated = leaf.find_ancestor(exp.Not)
        leaf.replace(trees.is_true(condition) if is_negated else trees.grouped(condition))
    return root.unnest()
