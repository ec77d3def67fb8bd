"""Why a preview is empty: the step that lost the last rows, and whether the cut is to blame."""

from bisect import bisect_left

from prepline import trees
from prepline.operators.completeness import Everything, Matching
from prepline.plan.builder import Builder
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.preview.fidelity import part_read

MOST_STOPS = 12


def why_empty(plan: Plan, step: Step) -> str:
    culprit = _first_empty(plan, step)
    if culprit.source and not culprit.is_exact:
        return f'The sample of "{culprit.node}" leaves no rows. A run reads the whole source.'
    if culprit.source or culprit.compiled:
        inputs = {other.name: other for other in culprit.inputs}
        node = Builder(plan, culprit.node, inputs, matches_only=False)
        cause = culprit.operator.why_empty(node, culprit.port)
    else:  # it was read from a checkpoint
        whole = plan.with_cut(None)
        return why_empty(whole, whole.own_step(culprit.node, culprit.port))
    if culprit.is_exact:
        return f'No rows: in "{culprit.node}", {cause}.'
    return (
        f'No rows in the part that was read ({part_read(culprit)}): in "{culprit.node}", {cause}. '
        "The rest of the data may give some."
    )


def lacks_matches(plan: Plan, step: Step) -> bool:
    """Whether an empty step is so only because an outer join's matches are not at hand."""
    return any(map(_shows_only_matches, upstream([step]))) and _shows_only_matches(
        _first_empty(plan, step)
    )


def _shows_only_matches(step: Step) -> bool:
    rule = step.rule
    return isinstance(rule, Matching) and rule != step.operator.rule(step.port)


def _first_empty(plan: Plan, step: Step) -> Step:
    def is_empty(other: Step) -> bool:
        return not plan.executor.rows(other.relation.select(trees.number(1)).limit(1), other)

    while True:
        chain = [step]
        while len(chain[-1].inputs) == 1:
            chain.append(chain[-1].inputs[0])
        # A step such as `sql` can make rows from none, so the search stops at it. Where there are
        # many, looking at each would take far longer than the preview.
        stops = [place for place, other in enumerate(chain) if type(other.rule) is Everything]
        chain = chain[stops[0] :: -1] if 0 < len(stops) <= MOST_STOPS else chain[::-1]
        step = chain[bisect_left(chain, True, hi=len(chain) - 1, key=is_empty)]
        needed = step.inputs if step is chain[0] else ()
        rule = step.operator.rule(step.port)
        if isinstance(rule, Matching) and not rule.keeps_matches_only:
            needed = tuple(needed[side] for side in rule.drivers if needed)
        empty = next(filter(is_empty, needed), None)
        if empty is None:
            return step
        step = empty
