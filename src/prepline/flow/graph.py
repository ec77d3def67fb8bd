"""The wires between nodes: their order, and the problems that need no data to find."""

import re
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from prepline.errors import PreplineError, unknown
from prepline.flow.node import Node, split_port

NODE_NAME = re.compile(r"[\w-]+( [\w-]+)*")


class Graph:
    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self._nodes = nodes
        self.problems: dict[str, list[PreplineError]] = {name: [] for name in nodes}
        self.parents: dict[str, list[str]] = {name: [] for name in nodes}
        self.children: dict[str, list[str]] = {name: [] for name in nodes}
        self._check_names()
        for name, node in nodes.items():
            for wire in node.inputs:
                if problem := self.problem_with(wire.text):
                    self.problems[name].append(
                        PreplineError(problem, node=name, setting=wire.setting)
                    )
                else:
                    self.parents[name].append(split_port(wire.text)[0])
                    self.children[split_port(wire.text)[0]].append(name)
        self.order = self._sorted()  # every node after its inputs

    def problem_with(self, reference: str) -> str | None:
        """Why `node` or `node.port` names nothing, if it does not."""
        name, port = split_port(reference)
        if name not in self._nodes:
            return unknown("node", name, self._nodes)
        kind = self._nodes[name].kind
        if kind and reference != name and port not in kind.other_ports:
            return f'"{name}" has {unknown("port", port, kind.other_ports)}'
        return None

    def above(self, *names: str) -> list[str]:
        """These nodes and all that feed them, inputs first."""
        return self._reached(names, self.parents)

    def below(self, *names: str) -> list[str]:
        """These nodes and all that they feed, inputs first."""
        return self._reached(names, self.children)

    def _reached(self, start: Iterable[str], edges: Mapping[str, list[str]]) -> list[str]:
        seen, waiting = set(start), list(start)
        while waiting:
            fresh = set(edges[waiting.pop()]) - seen
            seen |= fresh
            waiting += fresh
        return [name for name in self.order if name in seen]

    def _check_names(self) -> None:
        by_folded: dict[str, str] = {}
        for name in (name for name, node in self._nodes.items() if not node.home):
            twin = by_folded.setdefault(name.lower(), name)
            for message in _name_problems(name, twin):
                self.problems[name].append(PreplineError(message, node=name))

    def _sorted(self) -> list[str]:
        parents = dict(self.parents)
        while True:
            try:
                return list(TopologicalSorter(parents).static_order())
            except CycleError as error:
                loop: list[str] = error.args[1]
                message = f"these nodes feed each other: {' -> '.join(loop)}. Remove one wire."
                problem = PreplineError(message, node=loop[0])
                for name in loop[:-1]:
                    self.problems[name].append(problem)
                    parents[name] = [other for other in parents[name] if other not in loop]


def _name_problems(name: str, twin: str) -> Iterator[str]:
    if not NODE_NAME.fullmatch(name):
        yield "a node's name holds only letters, digits, _, - and spaces. Use a label for more."
    if twin != name:
        yield f'this name differs from "{twin}" only in letter case. Rename one of them.'
