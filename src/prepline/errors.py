"""Errors and notices that users read. Each knows the node and setting that it is about."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_CHOICES_LISTED = 12
# What other tools call things. By spelling alone, "mean" would be nearest to "median".
_OTHER_WORDS = {
    "aggregate": ("group", "group_by", "groupby", "summarise", "summarize"),
    "avg": ("mean", "average"),
    "combine": ("union", "append", "concat"),
    "decimal": ("number", "numeric", "money", "currency"),
    "full": ("outer", "full_outer"),
    "join": ("merge", "lookup"),
    "keys": ("on",),
    "text": ("string", "str", "varchar"),
    "timestamp": ("datetime",),
    "unique": ("distinct", "dedupe", "deduplicate"),
}


def _located(message: str, node: str | None, setting: str | None) -> str:
    place = ", ".join(part for part in (node and f'node "{node}"', setting) if part)
    return f"{place}: {message}" if place else message


class PreplineError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""

    def __init__(
        self,
        message: str,
        *,
        node: str | None = None,
        setting: str | None = None,
        span: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.node = node
        self.setting = setting
        self.span = span  # the characters at fault, when the setting is an expression

    @property
    def problems(self) -> Sequence["PreplineError"]:
        return [self]

    def __str__(self) -> str:
        return _located(self.message, self.node, self.setting)


class Problems(PreplineError):
    """Several problems, reported at once."""

    def __init__(self, errors: Iterable[PreplineError]) -> None:
        self._problems = [problem for error in errors for problem in error.problems]
        first = self._problems[0]
        super().__init__(first.message, node=first.node, setting=first.setting, span=first.span)

    @property
    def problems(self) -> Sequence[PreplineError]:
        return self._problems

    def __str__(self) -> str:
        return "\n".join(dict.fromkeys(map(str, self._problems)))


class TypeClash(PreplineError):
    """A problem that depends on a column's type, so it may go when a guessed type is checked."""


class MissingColumn(PreplineError):
    """A setting names a column that the node's input lacks."""


class NotYetKnown(PreplineError):
    """A node cannot be built for now, though nothing is wrong with it."""


class MissingValue(NotYetKnown):
    """A variable has neither a value nor a default."""


class Cancelled(Exception):
    """The work was interrupted on purpose."""


@dataclass(frozen=True)
class Remedy:
    """A way out that a form can offer as a button."""

    label: str
    settings: Mapping[str, object] = field(hash=False)  # a mapping or list adds to the node's own


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, which stops nothing."""

    message: str
    setting: str | None = None
    node: str | None = None
    remedies: tuple[Remedy, ...] = ()
    columns: tuple[str, ...] = ()  # of a source, where it matters only if one of them is used

    def __str__(self) -> str:
        return _located(self.message, self.node, self.setting)


@contextmanager
def about(*, node: str | None = None, setting: str | None = None) -> Iterator[None]:
    """Give errors raised inside a node and a setting, unless they name their own."""
    try:
        yield
    except PreplineError as error:
        for problem in {error, *error.problems}:
            if problem.node is None:
                problem.node = node
                problem.setting = problem.setting or setting
        raise


def raise_all(errors: Sequence[PreplineError]) -> None:
    if errors:
        raise errors[0] if len(errors) == 1 else Problems(errors)


def each(items: Iterable[Item], convert: Callable[[Item], Result]) -> list[Result]:
    """Convert every item, and report all that fail together."""
    results, errors = [], []
    for item in items:
        try:
            results.append(convert(item))
        except PreplineError as error:
            errors.append(error)
    raise_all(errors)
    return results


def unknown(what: str, name: str, choices: Iterable[str]) -> str:
    """'no column "Amout". Did you mean "Amount"?', or else the names that would have done."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    start = f'no {what} "{name}".'
    meant = [word for word in by_folded if name.casefold() in _OTHER_WORDS.get(word, ())]
    if close := meant or get_close_matches(name.casefold(), by_folded, n=1):
        return f'{start} Did you mean "{by_folded[close[0]]}"?'
    listed = list(by_folded.values())
    if not listed:
        return f"{start} There are none."
    more = len(listed) - MOST_CHOICES_LISTED
    shown = ", ".join(listed[:MOST_CHOICES_LISTED])
    return f"{start} Choose from: {shown}" + (f" and {more} more." if more > 0 else ".")


def missing_extra(extra: str, purpose: str) -> PreplineError:
    return PreplineError(
        f"{purpose} needs the extra \"{extra}\". Install it with: pip install 'prepline[{extra}]'"
    )


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
