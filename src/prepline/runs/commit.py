"""Locks the targets of a run, and commits what has been staged, whichever engine staged it."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self

from prepline.connectors.target import PartlyCommitted, Staged, Transaction, Write
from prepline.engines.jobs import Job, current_job
from prepline.errors import PreplineError, about
from prepline.runs.outputs import Destination


class PartlyWritten(PreplineError):
    """A commit failed after another had succeeded."""

    def __init__(self, cause: PreplineError, changed: list[str], unchanged: list[str]) -> None:
        self.changed, self.unchanged = changed, unchanged
        listed = [", ".join(f'"{name}"' for name in names) for names in (changed, unchanged)]
        message = f"{cause.message} Already changed: {listed[0]}. Not changed: {listed[1]}."
        super().__init__(message, node=cause.node, setting=cause.setting)


class Commit:
    """Holds every lock while it is open. Whatever is not committed by then is abandoned."""

    def __init__(self, destinations: Sequence[Destination]) -> None:
        self._stores: dict[str, list[Destination]] = {}
        for destination in destinations:
            self._stores.setdefault(destination.target.store, []).append(destination)
        self._transactions: dict[str, Transaction] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            # Every run locks in the same order, so no two can wait for each other.
            for store, (first, *_) in sorted(self._stores.items()):
                with about(node=first.node):
                    self._transactions[store] = first.target.begin()
                stack.callback(self._transactions[store].close)
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_: object) -> None:
        with Job().active():  # a cancelled run still has to clean up
            self._close()

    def stage(self, write: Write) -> Staged:
        return self._transactions[write.target.store].stage(write)

    def commit(self) -> None:
        for store, transaction in self._transactions.items():
            with about(node=self._stores[store][0].node):
                transaction.prepare()
        current_job().check()
        done: list[str] = []
        with Job().active():  # from here on, stopping would do more harm than finishing
            for store in sorted(self._stores, key=self._rank):
                try:
                    with about(node=self._stores[store][0].node):
                        self._transactions[store].commit()
                except PreplineError as error:
                    raise self._explained(error, done) from None
                done.append(store)

    def _rank(self, store: str) -> tuple[bool, int, bool]:
        """By the set order, then databases first: they are the likelier to refuse a commit."""
        first = self._stores[store][0]
        return first.output.order is None, first.output.order or 0, first.target.fits_rows

    def _explained(self, error: PreplineError, done: list[str]) -> PreplineError:
        for store in self._unfinished_families(done):
            if self._transactions[store].undo():
                done.remove(store)
        changed = self._names(done)
        changed += error.changed if isinstance(error, PartlyCommitted) else ()
        if not changed:
            return error
        return PartlyWritten(error, changed, self._names(set(self._stores) - set(done)))

    def _unfinished_families(self, done: list[str]) -> list[str]:
        """The committed stores that share a composite write with one that is not committed."""
        everyone = {one.node: one for members in self._stores.values() for one in members}
        links = [
            {one.target.store, everyone[one.output.parent.output].target.store}
            for one in everyone.values()
            if one.output.parent
        ]
        unfinished = set(self._stores) - set(done)
        while more := [link for link in links if link & unfinished and link - unfinished]:
            unfinished.update(*more)
        return [store for store in done if store in unfinished]

    def _names(self, stores: Sequence[str] | set[str]) -> list[str]:
        members = (one for store in self._stores if store in stores for one in self._stores[store])
        return list(dict.fromkeys(one.target.name for one in members))
