"""Which steps Spark may count the rows of while it computes others, for the history of a run.

It moves no condition past a count. So a step is counted only where none would have been moved.
"""

from sqlglot import exp

from prepline.operators.completeness import EachRow
from prepline.plan.step import Step, upstream
from prepline.runs.spark.statements import Statement

MOST_COUNTED = 24  # each is planned apart, with all the steps above it
_CONDITIONS = (exp.Where, exp.Having, exp.Qualify)
_STOPS = (exp.Limit, exp.Fetch, exp.TableSample, exp.Exists)
_JOINS = (exp.Join, exp.Intersect, exp.Except, exp.In)


def worth_counting(statement: Statement) -> dict[Step, bool]:
    """With each, whether Spark is sure to compute all its rows."""
    below = {step: [statement.tree] for step in statement.needs}
    for step, translated in reversed([(s, s in statement.parts) for s in statement.needs]):
        for other in step.inputs if translated and step.compiled else ():
            assert step.compiled
            if other in below:
                known = {id(query): query for query in (*below[other], *below[step])}
                below[other] = [*known.values(), step.compiled.query]
    counted = {}
    for step, queries in below.items():
        is_text = bool(step.source and step.source.is_text)  # and so is read in full anyway
        moved = _STOPS if is_text else (*_STOPS, *_CONDITIONS)
        if _may_change_the_count(step) and not any(query.find(*moved) for query in queries):
            # A join of rows that are sorted already stops at the end of its shorter side.
            is_unsorted = all(s.source or isinstance(s.rule, EachRow) for s in upstream([step]))
            counted[step] = is_unsorted or not any(query.find(*_JOINS) for query in queries)
    return dict([*counted.items()][-MOST_COUNTED:])


def _may_change_the_count(step: Step) -> bool:
    if not step.compiled or not isinstance(step.rule, EachRow):
        return True
    return bool(step.compiled.query.find(*_CONDITIONS, exp.Explode, exp.Unnest, exp.Join))
