"""Render an overlay's Jinja as far as can be done without Kolla, keeping each line's origin.

Kolla's own variables, facts, secrets and lookups are out of reach here. So we walk the statements
ourselves: what needs them becomes a mark, and both branches of an undecidable `if` stay.
"""

import re
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any, Literal, NamedTuple, TypeVar

from jinja2 import Undefined, nodes
from jinja2.environment import TemplateExpression
from jinja2.runtime import LoopContext

from . import syntax
from .branches import Branches
from .syntax import Settings, UnreadableError

Mark = Literal["unknown", "anything", "if", "else", "endif"]
"""`unknown` is a value. `anything` may be whole lines, in any section."""
ReadInclude = Callable[[str], tuple[str, str] | None]
"""Gives an included name's file and text."""
_Scope = dict[str, Any]
"""The names whose values are known."""
T = TypeVar("T")

_MAX_STEPS = 200_000
_LINES = re.compile(r".*\n|.+")
_FILLER = re.compile(r"([#;].*\n|[ \t]*\n)+")
_UNKNOWN: Any = object()


class Piece(NamedTuple):
    """Rendered text, or a mark. Text never goes on after a line break."""

    file: str
    line: int
    text: str = ""
    """For the mark `anything`, the reason."""
    mark: Mark | None = None


class _Macro(NamedTuple):
    node: nodes.Macro
    file: str
    scope: _Scope


@dataclass
class Memo:
    """What is worked out once for all hosts, which must have the same `groups`."""

    _found: dict[tuple[str, int, bool], tuple[object, Any]] = field(default_factory=dict)
    groups: object = None

    def get(self, kind: str, part: object, scope: _Scope, work: Callable[[], T]) -> T:
        if scope.get("groups", self.groups) is not self.groups:
            return work()
        key = (kind, id(part), "groups" in scope)
        if key not in self._found:
            self._found[key] = (part, work())  # While the part is kept, no other gets its id.
        found: T = self._found[key][1]
        return found


def plain(file: str, text: str) -> list[Piece]:
    lines = _LINES.findall(re.sub(r"\r\n?", "\n", text))
    return [Piece(file, number, line) for number, line in enumerate(lines, 1)]


@dataclass
class Renderer:
    """For one overlay of one host."""

    settings: Settings
    include: ReadInclude
    memo: Memo
    _pieces: list[Piece] = field(default_factory=list)
    _mutated: frozenset[str] = frozenset()
    _file: str = ""
    _steps: int = 0

    def render(self, file: str, text: str, variables: Mapping[str, object]) -> list[Piece]:
        """Raises TemplateSyntaxError where Kolla would, and UnreadableError."""
        scope = {"range": syntax.environment().globals["range"], **variables}
        if "groups" in scope:
            scope["groups"] = self.memo.groups = self.memo.groups or scope["groups"]
        try:
            self._template(file, text, scope)
        except RecursionError:
            raise UnreadableError("its Jinja goes too deep") from None
        return self._pieces

    def _template(self, file: str, text: str, scope: _Scope) -> None:
        self._mutated |= syntax.names_used(text, self.settings).mutates
        self._in_file(file, syntax.parse(text, self.settings).body, scope)

    def _in_file(self, file: str, body: Sequence[nodes.Node], scope: _Scope) -> None:
        outer, self._file = self._file, file
        self._body(body, scope)
        self._file = outer

    def _body(self, body: Sequence[nodes.Node], scope: _Scope) -> None:
        self._steps += 1
        if self._steps + len(self._pieces) > _MAX_STEPS:
            raise UnreadableError("its Jinja takes too many steps")
        for tests, run in self.memo.get("runs", body, scope, partial(_runs, body)):
            if tests:
                self._tests(run, scope)
            else:
                for node in run:
                    self._statement(node, scope)

    def _tests(self, run: Sequence[nodes.Node], scope: _Scope) -> None:
        """Of the empty lines and comments between `if`s, only the first can end a line."""

        def prepare() -> tuple[list[tuple[int, nodes.If]], list[int], Branches]:
            ifs = [(at, node) for at, node in enumerate(run) if isinstance(node, nodes.If)]
            fillers = [at for at, node in enumerate(run) if not isinstance(node, nodes.If)]
            tests = [None if node.else_ or node.elif_ else node.test for _, node in ifs]
            changing = {name for node in run for name in syntax.stored(node)}
            return ifs, fillers, Branches(tests, partial(self._known, scope), changing)

        ifs, fillers, branches = self.memo.get("tests", run, scope, prepare)
        taken = [ifs[index][0] for index in branches.possible(partial(self._known, scope))]
        following = [bisect(fillers, at) for at in (-1, *taken)]
        for at in sorted({*taken, *(fillers[n] for n in following if n < len(fillers))}):
            self._statement(run[at], scope)

    def _statement(self, node: nodes.Node, scope: _Scope) -> None:
        if isinstance(node, nodes.Output):
            for part in node.nodes:
                self._output(part, scope)
        elif isinstance(node, nodes.If):
            self._if(node, scope)
        elif isinstance(node, nodes.For):
            self._for(node, scope)
        elif isinstance(node, nodes.Include):
            self._included(node, scope)
        elif isinstance(node, nodes.Assign):
            _bind(node.target, self._value(node.node, scope), scope)
        elif isinstance(node, nodes.Macro):
            scope[node.name] = _Macro(node, self._file, scope)
        elif isinstance(node, nodes.Extends):
            raise UnreadableError("it extends another template")
        elif isinstance(node, nodes.AssignBlock | nodes.Import | nodes.FromImport):
            _bind(node, _UNKNOWN, scope)
        elif not isinstance(node, nodes.ExprStmt | nodes.Break | nodes.Continue):
            self._mark("anything", node, "that Jinja tag is not followed here")

    def _output(self, part: nodes.Node, scope: _Scope) -> None:
        if isinstance(part, nodes.TemplateData):
            lines = enumerate(_LINES.findall(part.data), part.lineno)
            self._pieces += [Piece(self._file, number, line) for number, line in lines]
        elif isinstance(part, nodes.Call) and (macro := _called(part, scope)):
            self._call(macro, part, scope)
        elif (text := self._value(part, scope, _text)) is not _UNKNOWN:
            self._pieces += [Piece(self._file, part.lineno, line) for line in _LINES.findall(text)]
        # Ansible's `comment` filter, as in {{ ansible_managed | comment }}, sets no option.
        elif isinstance(part, nodes.Filter) and part.name == "comment" and not part.args:
            self._pieces.append(Piece(self._file, part.lineno, "#"))
        else:
            self._mark("unknown", part)

    def _call(self, macro: _Macro, call: nodes.Call, scope: _Scope) -> None:
        names, inner = [name.name for name in macro.node.args], dict(macro.scope)
        defaults = dict(zip(reversed(names), reversed(macro.node.defaults), strict=False))
        given = dict(zip(names, call.args, strict=False)) | {k.key: k.value for k in call.kwargs}
        for target, name in zip(macro.node.args, names, strict=True):
            value = _UNKNOWN
            if name in given:
                value = self._value(given[name], scope)
            elif name in defaults and not (call.dyn_args or call.dyn_kwargs):
                value = self._value(defaults[name], inner)
            _bind(target, value, inner)
        self._in_file(macro.file, macro.node.body, inner)

    def _if(self, node: nodes.If, scope: _Scope) -> None:
        known = partial(self._known, scope)

        def prepare() -> tuple[list[nodes.If], Branches]:
            chain = [node, *node.elif_]
            return chain, Branches([branch.test for branch in chain], known)

        chain, branches = self.memo.get("chain", node, scope, prepare)
        undecided, last = [], node.else_
        for branch in map(chain.__getitem__, branches.possible(known)):
            holds = self._value(branch.test, scope, bool)
            if holds is _UNKNOWN:
                undecided.append(branch)
                self._mark("if", branch)
                self._body(branch.body, dict(scope))
                self._mark("else", branch)
            elif holds:
                last = branch.body
                break
        self._body(last, scope)
        for branch in undecided:
            self._mark("endif", branch)
        for part in [*undecided[1:], *last, *undecided[0].body] if undecided else ():
            _bind(part, _UNKNOWN, scope)

    def _for(self, node: nodes.For, scope: _Scope) -> None:
        def scope_for(item: object, loop: object) -> _Scope:
            inner = dict(scope)
            _bind(node.target, item, inner)
            _bind(nodes.Name("loop", "store"), loop, inner)
            return inner

        jumps = self.memo.get("jumps", node, scope, lambda: _jumps(node))
        items = _UNKNOWN if jumps else self._value(node.iter, scope, list)
        if node.test and items is not _UNKNOWN:
            self._steps += len(items)
            kept = [self._value(node.test, scope_for(item, _UNKNOWN), bool) for item in items]
            chosen = [item for item, keep in zip(items, kept, strict=True) if keep]
            items = _UNKNOWN if _UNKNOWN in kept else chosen
        if items is _UNKNOWN:
            self._mark("if", node)
            self._body(node.body, scope_for(_UNKNOWN, _UNKNOWN))
            self._mark("else", node)
            self._body(node.else_, dict(scope))
            self._mark("endif", node)
            return
        for item, loop in LoopContext(items, Undefined):
            self._body(node.body, scope_for(item, loop))
        if not items:
            self._body(node.else_, dict(scope))

    def _included(self, node: nodes.Include, scope: _Scope) -> None:
        name = syntax.included_name(node)
        if found := self.include(name) if name else None:
            self._template(*found, dict(scope) if node.with_context else {})
        elif name:
            self._mark("anything", node, "the file that it includes cannot be read here")
        else:
            self._mark("anything", node, "it computes the name of the file to include")

    def _known(self, scope: _Scope, expression: nodes.Node) -> object:
        value = self._value(expression, scope)
        return None if value is _UNKNOWN else value

    def _value(
        self, expression: nodes.Node, scope: _Scope, convert: Callable[[Any], Any] | None = None
    ) -> Any:
        """Even `x | default(1)` is unknown without x, since Kolla may well have it."""
        names, evaluate = self.memo.get("value", expression, scope, lambda: _compiled(expression))
        if not all(name in scope and not isinstance(scope[name], _Macro) for name in names):
            return _UNKNOWN
        if not names.isdisjoint(self._mutated):
            return _UNKNOWN
        try:
            value = evaluate({name: scope[name] for name in names})
            value = convert(value) if convert else value
        except Exception:  # An expression can raise anything, and may need a filter of Ansible's.
            return _UNKNOWN
        too_long = isinstance(value, str | list) and len(value) > syntax.MAX_LENGTH
        return _UNKNOWN if too_long else value

    def _mark(self, mark: Mark, node: nodes.Node, reason: str = "") -> None:
        self._pieces.append(Piece(self._file, node.lineno, reason, mark))


def _compiled(expression: nodes.Node) -> tuple[frozenset[str], Callable[[_Scope], Any]]:
    """Return the names that it reads, and a function of them. That compiles at its first call."""
    names, made = syntax.read(expression), list[Callable[[_Scope], Any]]()

    def evaluate(scope: _Scope) -> Any:
        if isinstance(expression, nodes.Name):
            return scope[expression.name]
        if isinstance(expression, nodes.Const):
            return expression.value
        if not made:
            tree = nodes.Template([nodes.Assign(nodes.Name("result", "store"), expression)])
            tree.set_lineno(1)
            made.append(TemplateExpression(syntax.environment().from_string(tree), False))
            if not names and isinstance(expression, nodes.Literal):  # such as a table of all hosts
                made.append(partial(lambda value, _: value, made[0]({})))
        return made[-1](scope)

    return names, evaluate


def _runs(body: Sequence[nodes.Node]) -> list[tuple[bool, list[nodes.Node]]]:
    """Group the `if`s that have nothing but empty lines and comments between them."""

    def belongs(node: nodes.Node) -> bool:
        if not isinstance(node, nodes.Output):
            return isinstance(node, nodes.If)
        return all(
            isinstance(p, nodes.TemplateData) and _FILLER.fullmatch(p.data) for p in node.nodes
        )

    return [(tests, list(run)) for tests, run in groupby(body, belongs)]


def _jumps(node: nodes.For) -> bool:
    return node.recursive or any(node.find_all((nodes.Break, nodes.Continue)))


def _called(call: nodes.Call, scope: _Scope) -> _Macro | None:
    found = scope.get(call.node.name) if isinstance(call.node, nodes.Name) else None
    return found if isinstance(found, _Macro) else None


def _bind(target: nodes.Node, value: Any, scope: _Scope) -> None:
    """An unknown value makes all names unknown that the target sets."""
    if isinstance(target, nodes.Name) and value is not _UNKNOWN:
        scope[target.name] = value
    elif (
        isinstance(target, nodes.Tuple)
        and isinstance(value, list | tuple)
        and len(value) == len(target.items)
    ):
        for part, item in zip(target.items, value, strict=True):
            _bind(part, item, scope)
    else:
        for name in [target.name] if isinstance(target, nodes.Name) else syntax.stored(target):
            scope.pop(name, None)


def _text(value: object) -> str:
    return "" if value is None else str(value)
