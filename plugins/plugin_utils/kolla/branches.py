"""Find the few branches that a host may take, in an overlay that has one for each host."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

from jinja2 import nodes

from .syntax import read

Evaluate = Callable[[nodes.Node], object]
"""Gives None for what is unknown."""

_Relation = Literal["is", "has", "contains"]
"""A list has a word, and a text contains one."""

_FEW = 4
_LONGEST_NAME = 253
_BY_PATTERN = ("match", "search", "regex", "regex_search")
# The plain characters with which a pattern begins, less one that may be left out.
_PLAIN_START = re.compile(r"\^?((?:[\w-]|\\[.-])+)(?![?*{])")


class _Guard(NamedTuple):
    """A test can hold only if the subject is, has or contains one of the words."""

    subject: nodes.Expr
    relation: _Relation
    words: Sequence[str]


class Branches:
    def __init__(
        self, tests: Sequence[nodes.Node | None], evaluate: Evaluate, changing: Collection[str] = ()
    ) -> None:
        """None is a branch that any host may take. The branches may set the names in `changing`."""
        self._always: list[int] = []
        self._subjects: dict[tuple[str, _Relation], nodes.Node] = {}
        self._by_word: dict[tuple[str, _Relation], dict[str, list[int]]] = defaultdict(dict)
        for index, test in enumerate(tests):
            usable = test and len(tests) > _FEW and read(test).isdisjoint(changing)
            guards = _guards(test, evaluate) if test and usable else None
            if guards is None:
                self._always.append(index)
            for subject, relation, words in guards or ():
                key = (repr(subject), relation)
                self._subjects.setdefault(key, subject)
                for word in words:
                    self._by_word[key].setdefault(word, []).append(index)

    def possible(self, evaluate: Evaluate) -> list[int]:
        """In their order. The tests of all others are false."""
        found = set(self._always)
        for key, subject in self._subjects.items():
            value, by_word = evaluate(subject), self._by_word[key]
            words = _words_in(value, key[1])
            for word in by_word if words is None else words:
                found.update(by_word.get(word, ()))
        return sorted(found)


def _guards(test: nodes.Node, evaluate: Evaluate) -> list[_Guard] | None:
    """One of them holds whenever the test does. None if the test is of another form."""
    if isinstance(test, nodes.And | nodes.Or):
        left, right = _guards(test.left, evaluate), _guards(test.right, evaluate)
        return left or right if isinstance(test, nodes.And) else left and right and left + right
    if isinstance(test, nodes.Test | nodes.Filter | nodes.Call):
        return _text_guards(test)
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
            relation: _Relation = "has" if is_in and fixed is first else "is"
            return None if words is None else [_Guard(subject, relation, words)]
    return None


def _text_guards(test: nodes.Test | nodes.Filter | nodes.Call) -> list[_Guard] | None:
    """For a regular expression, `startswith` and `endswith`."""
    given = test.args[0] if len(test.args) == 1 and not test.kwargs else None
    if not isinstance(given, nodes.Const) or not isinstance(given.value, str):
        return None
    if isinstance(test, nodes.Call):
        method = test.node
        if isinstance(method, nodes.Getattr) and method.attr in ("startswith", "endswith"):
            return [_Guard(method.node, "contains", [given.value])]
        return None
    start = _PLAIN_START.match(given.value)
    if not (start and test.node) or test.name not in _BY_PATTERN or "|" in given.value:
        return None
    return [_Guard(test.node, "contains", [start[1].replace("\\", "")])]


def _words_in(value: object, relation: _Relation) -> Collection[str] | None:
    """All words to which the value has that relation. None if they cannot be listed."""
    if relation != "is" and isinstance(value, str) and len(value) <= _LONGEST_NAME:
        ends = range(len(value) + 1)
        return {value[start:end] for end in ends for start in range(end + 1)}
    return None if relation == "contains" else _words(value if relation == "has" else [value])


def _words(value: object) -> Sequence[str] | None:
    if isinstance(value, list | tuple) and all(isinstance(word, str) for word in value):
        return value
    return None
