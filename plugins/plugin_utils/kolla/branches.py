"""Find the few branches that a host may take, in an overlay that has one for each host."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from jinja2 import nodes

from .syntax import read

Evaluate = Callable[[nodes.Node], object]
"""Gives None for what is unknown."""

_FEW = 4


class _Guard(NamedTuple):
    """A test can hold only if the subject is, or has, one of the words."""

    subject: nodes.Expr
    has: bool
    words: Sequence[str]


class Branches:
    def __init__(
        self, tests: Sequence[nodes.Node | None], evaluate: Evaluate, changing: Collection[str] = ()
    ) -> None:
        """None is a branch that any host may take. The branches may set the names in `changing`."""
        self._always: list[int] = []
        self._subjects: dict[tuple[str, bool], nodes.Node] = {}
        self._by_word: dict[tuple[str, bool], dict[str, list[int]]] = defaultdict(dict)
        for index, test in enumerate(tests):
            usable = test and len(tests) > _FEW and read(test).isdisjoint(changing)
            guards = _guards(test, evaluate) if test and usable else None
            if guards is None:
                self._always.append(index)
            for subject, has, words in guards or ():
                key = (repr(subject), has)
                self._subjects.setdefault(key, subject)
                for word in words:
                    self._by_word[key].setdefault(word, []).append(index)

    def possible(self, evaluate: Evaluate) -> list[int]:
        """In their order. The tests of all others are false."""
        found = set(self._always)
        for key, subject in self._subjects.items():
            value, by_word = evaluate(subject), self._by_word[key]
            words = _words(value if key[1] else [value])
            for word in by_word if words is None else words:
                found.update(by_word.get(word, ()))
        return sorted(found)


def _guards(test: nodes.Node, evaluate: Evaluate) -> list[_Guard] | None:
    """One of them holds whenever the test does. None if the test is of another form."""
    if isinstance(test, nodes.And | nodes.Or):
        left, right = _guards(test.left, evaluate), _guards(test.right, evaluate)
        return left or right if isinstance(test, nodes.And) else left and right and left + right
    if not isinstance(test, nodes.Compare) or [part.op for part in test.ops] not in (
        ["eq"],
        ["in"],
    ):
        return None
    first, second, is_in = test.expr, test.ops[0].expr, test.ops[0].op == "in"
    for subject, fixed in ((first, second), (second, first)):
        if read(fixed) <= {"groups"}:
            value = evaluate(fixed)
            words = _words(value if is_in and fixed is second else [value])
            return None if words is None else [_Guard(subject, is_in and fixed is first, words)]
    return None


def _words(value: object) -> Sequence[str] | None:
    if isinstance(value, list | tuple) and all(isinstance(word, str) for word in value):
        return value
    return None
