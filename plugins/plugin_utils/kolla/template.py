"""Render an overlay's Jinja as far as can be done without Kolla, keeping each line's origin.

Kolla's own variables, facts, secrets and lookups are out of reach here. So the template is
rewritten first: what needs them becomes a mark, and both branches of an undecidable `if` stay.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from jinja2 import StrictUndefined, TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

Mark = Literal["unknown", "if", "else", "endif"]
ReadInclude = Callable[[str], tuple[str, str] | None]
"""Gives an included name's file and text."""

_MAX_INCLUDE_DEPTH = 8
_TAGGED = re.compile(r"\0(\w+):(\d+):([^\0]*)\0([^\0]*)")
_LINES = re.compile(r".*\n|.+")


class Piece(NamedTuple):
    """Rendered text, or a mark. Text never goes on after a line break."""

    file: str
    line: int
    text: str = ""
    mark: Mark | None = None


class Names(NamedTuple):
    reads: frozenset[str]
    sets: frozenset[str]
    includes: frozenset[str]


def _to_bool(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1")


_ENVIRONMENT = ImmutableSandboxedEnvironment(
    trim_blocks=True,  # as in Ansible
    undefined=StrictUndefined,
    extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
)
_ENVIRONMENT.filters["bool"] = _to_bool
del _ENVIRONMENT.filters["random"]


def is_template(text: str) -> bool:
    return any(opener in text for opener in ("{{", "{%", "{#"))


def render(
    file: str, text: str, variables: Mapping[str, object], include: ReadInclude
) -> list[Piece]:
    """Raises TemplateSyntaxError where Kolla would."""
    if not is_template(text):
        lines = _LINES.findall(re.sub(r"\r\n?", "\n", text))
        return [Piece(file, number, line) for number, line in enumerate(lines, 1)]
    if text.startswith("#jinja2:"):  # It may change the delimiters.
        return [Piece(file, 1, mark="unknown")]

    tree = _parse(text)
    # An expression can raise anything. Without the variables, the plain lines are still read.
    for known in (variables, {}):
        body = _Rewriter(file, include, {*known, "range"}).statements(tree.body)
        template = nodes.Template(body, lineno=1)
        template.set_lineno(1)
        template.set_environment(_ENVIRONMENT)
        try:
            return list(_pieces(_ENVIRONMENT.from_string(template).render(known)))
        except Exception:
            continue
    return [Piece(file, 1, mark="unknown")]


@lru_cache(maxsize=4096)
def names_used(text: str) -> Names:
    try:
        tree = _parse(text if is_template(text) else "")
    except TemplateSyntaxError:
        tree = _parse("")
    reads = frozenset(name.name for name in tree.find_all(nodes.Name) if name.ctx == "load")
    includes = frozenset(filter(None, map(_included_name, tree.find_all(nodes.Include))))
    return Names(reads, frozenset(_stored(tree)), includes)


def stands_alone(text: str) -> bool:
    """Whether a fragment of a template is a whole template that needs no other file."""
    try:
        return _parse(text).find(nodes.Include) is None
    except TemplateSyntaxError:
        return False


@lru_cache(maxsize=4096)
def _parse(text: str) -> nodes.Template:
    return _ENVIRONMENT.parse(text)


def _pieces(output: str) -> Iterator[Piece]:
    for kind, line, file, text in _TAGGED.findall(output):
        if kind != "at":
            yield Piece(file, int(line), mark=kind)
        yield from (Piece(file, int(line), part) for part in _LINES.findall(text))


def _included_name(node: nodes.Include) -> str | None:
    return str(node.template.value) if isinstance(node.template, nodes.Const) else None


def _walk(node: nodes.Node) -> list[nodes.Node]:
    return [node, *node.find_all(nodes.Node)]


def _stored(node: nodes.Node) -> Iterator[str]:
    for part in _walk(node):
        if (isinstance(part, nodes.Name) and part.ctx == "store") or isinstance(
            part, nodes.NSRef | nodes.Macro
        ):
            yield part.name
        elif isinstance(part, nodes.Import):
            yield part.target
        elif isinstance(part, nodes.FromImport):
            yield from (name if isinstance(name, str) else name[1] for name in part.names)


class _Rewriter:
    def __init__(self, file: str, include: ReadInclude, known: set[str], depth: int = 0) -> None:
        self._file = file
        self._include = include
        self._known = known
        self._depth = depth

    def statements(self, body: Iterable[nodes.Node]) -> list[nodes.Node]:
        return [new for node in body for new in self._statement(node)]

    def _statement(self, node: nodes.Node) -> list[nodes.Node]:
        if isinstance(node, nodes.Output):
            return [nodes.Output([new for part in node.nodes for new in self._output(part)])]
        if isinstance(node, nodes.If):
            return self._if([node, *node.elif_], node.else_)
        if isinstance(node, nodes.For):
            return self._for(node)
        if isinstance(node, nodes.Include):
            return self._included(node)
        if isinstance(node, nodes.Assign) and self._can_evaluate(node.node):
            self._known.update(_stored(node.target))
            return (
                [node] if isinstance(node.target, nodes.Name | nodes.Tuple) else self._forget(node)
            )
        if isinstance(node, nodes.ExprStmt):  # {% do %} changes what it names
            self._known.difference_update(name.name for name in node.find_all(nodes.Name))
            return []
        if isinstance(
            node, nodes.Assign | nodes.AssignBlock | nodes.Macro | nodes.Import | nodes.FromImport
        ):
            return self._forget(node)
        return [self._mark("unknown", node), *self._forget(node)]

    def _output(self, part: nodes.Expr) -> list[nodes.Expr]:
        if isinstance(part, nodes.TemplateData):
            lines = enumerate(_LINES.findall(part.data), part.lineno)
            return [nodes.TemplateData("".join(self._tag("at", n) + line for n, line in lines))]
        if self._can_evaluate(part):
            return [nodes.TemplateData(self._tag("at", part.lineno)), part]
        # Ansible's `comment` filter, as in {{ ansible_managed | comment }}, sets no option.
        if isinstance(part, nodes.Filter) and part.name == "comment" and not part.args:
            return [nodes.TemplateData(self._tag("at", part.lineno) + "#")]
        return [nodes.TemplateData(self._tag("unknown", part.lineno))]

    def _if(self, branches: list[nodes.If], otherwise: list[nodes.Node]) -> list[nodes.Node]:
        if not branches:
            return self.statements(otherwise)
        branch = branches[0]
        decidable = self._can_evaluate(branch.test)
        first, second = self._inner(), self._inner()
        body, rest = first.statements(branch.body), second._if(branches[1:], otherwise)
        if decidable:
            self._known = first._known & second._known
            return [nodes.If(branch.test, body, [], rest)]
        for node in (*branches, *otherwise):
            self._forget(node)
        return self._either(branch, body, rest)

    def _for(self, node: nodes.For) -> list[nodes.Node]:
        targets = {*_stored(node.target), "loop"}
        inner = self._inner()
        inner._known |= targets
        decidable = self._can_evaluate(node.iter) and (
            not node.test or inner._can_evaluate(node.test)
        )
        if not decidable:
            inner._known -= targets
        body, rest = inner.statements(node.body), self._inner().statements(node.else_)
        if decidable:
            return [nodes.For(node.target, node.iter, body, rest, node.test, False)]
        return self._either(node, body, rest)

    def _either(
        self, node: nodes.Node, body: list[nodes.Node], rest: list[nodes.Node]
    ) -> list[nodes.Node]:
        """Scopes keep what one branch sets from showing in the other."""
        return [
            self._mark("if", node),
            nodes.Scope(body),
            self._mark("else", node),
            nodes.Scope(rest),
            self._mark("endif", node),
        ]

    def _included(self, node: nodes.Include) -> list[nodes.Node]:
        name = _included_name(node)
        found = self._include(name) if name and self._depth < _MAX_INCLUDE_DEPTH else None
        if found is None:
            return [self._mark("unknown", node)]
        file, text = found
        inner = _Rewriter(file, self._include, set(self._known), self._depth + 1)
        return [nodes.Scope(inner.statements(_parse(text).body))]

    def _can_evaluate(self, expression: nodes.Node) -> bool:
        """Even `x | default(1)` is unknown without x, since Kolla may well have it."""
        return not any(
            (isinstance(part, nodes.Name) and part.name not in self._known)
            or (isinstance(part, nodes.Filter) and part.name not in _ENVIRONMENT.filters)
            or (isinstance(part, nodes.Test) and part.name not in _ENVIRONMENT.tests)
            for part in _walk(expression)
        )

    def _forget(self, node: nodes.Node) -> list[nodes.Node]:
        self._known.difference_update(_stored(node))
        return []

    def _inner(self) -> _Rewriter:
        return _Rewriter(self._file, self._include, set(self._known), self._depth)

    def _mark(self, mark: Mark, node: nodes.Node) -> nodes.Output:
        return nodes.Output([nodes.TemplateData(self._tag(mark, node.lineno))])

    def _tag(self, kind: str, line: int) -> str:
        return f"\0{kind}:{line}:{self._file}\0"
