"""Parse an overlay's Jinja as Ansible does, with the settings of its `#jinja2:` header."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from jinja2 import StrictUndefined, TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

Settings = tuple[tuple[str, Any], ...]

HEADER = "#jinja2:"
MAX_LENGTH = 1_000_000
_SPACING = ("trim_blocks", "lstrip_blocks", "keep_trailing_newline", "newline_sequence")
_DELIMITERS = re.compile(r"(block|variable|comment)_(start|end)_string|line_\w+_prefix")
_MUTATING = re.compile(r"append|extend|insert|remove|pop|popitem|clear|update|setdefault|sort")


class UnreadableError(Exception):
    """Only Kolla can tell what the file holds. The message says why."""


class Names(NamedTuple):
    reads: frozenset[str] = frozenset()
    sets: frozenset[str] = frozenset()
    includes: frozenset[str] = frozenset()
    mutates: frozenset[str] = frozenset()


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**"))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        sizes = [len(side) if hasattr(side, "__len__") else abs(side) for side in (left, right)]
        repeats = hasattr(left, "__len__") or hasattr(right, "__len__")
        if (repeats or operator == "**") and sizes[0] * sizes[1] > MAX_LENGTH:
            raise OverflowError
        return super().call_binop(context, operator, left, right)


@lru_cache(maxsize=64)
def environment(settings: Settings = ()) -> ImmutableSandboxedEnvironment:
    chosen: dict[str, Any] = {"trim_blocks": True, **dict(settings), "newline_sequence": "\n"}
    made = _Environment(
        undefined=StrictUndefined, extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], **chosen
    )
    made.filters["bool"] = lambda value: str(value).lower() in ("true", "yes", "on", "1")
    del made.filters["random"]
    tests: dict[str, Any] = made.tests
    tests["match"] = partial(_matches, "match")
    tests["search"] = tests["regex"] = partial(_matches, "search")
    made.filters["regex_search"] = _first_match
    return made


_pattern = lru_cache(maxsize=4096)(re.compile)


def _matches(how: str, value: str, pattern: str) -> bool:
    """Ansible's tests. With any of their further arguments, the result stays unknown."""
    return bool(getattr(_pattern(pattern), how)(value))


def _first_match(value: str, pattern: str) -> str | None:
    match = _pattern(pattern).search(value)
    return match[0] if match else None


def is_template(text: str) -> bool:
    return text.startswith(HEADER) or any(opener in text for opener in ("{%", "{{", "{#"))


def header(text: str) -> Settings:
    """Return what the first line sets. It holds for the included files too."""
    if not text.startswith(HEADER):
        return ()
    settings = {}
    for pair in _first_line(text).removeprefix(HEADER).split(","):
        name, _, value = map(str.strip, pair.partition(":"))
        try:
            settings[name] = ast.literal_eval(value)
        except (ValueError, SyntaxError, TypeError):
            raise TemplateSyntaxError("not name: value", 1) from None
        if name not in _SPACING and not _DELIMITERS.fullmatch(name):
            raise UnreadableError("its #jinja2: header has a setting that is not known here")
        if not isinstance(settings[name], str | int | None):
            raise TemplateSyntaxError("not a plain value", 1)
    try:
        environment(tuple(settings.items())).parse("")
    except (AssertionError, TypeError, re.error):
        raise TemplateSyntaxError("unusable delimiters", 1) from None
    return tuple(settings.items())


def has_usual_delimiters(text: str) -> bool:
    """If not, Jinja that is copied into this text, or out of it, means something else."""
    return not (text.startswith(HEADER) and _DELIMITERS.search(_first_line(text)))


def _first_line(text: str) -> str:
    return next(re.finditer(r"[^\r\n]*", text))[0]


@lru_cache(maxsize=4096)
def parse(text: str, settings: Settings = ()) -> nodes.Template:
    """A header leaves an empty line, so that the others keep their numbers."""
    if text.startswith(HEADER):
        text = text.removeprefix(_first_line(text))
    return environment(settings).parse(text)


@lru_cache(maxsize=4096)
def names_used(text: str, settings: Settings = ()) -> Names:
    try:
        tree = parse(text if settings or is_template(text) else "", settings)
        changed = {
            name
            for call in tree.find_all(nodes.Call)
            if isinstance(call.node, nodes.Getattr) and _MUTATING.fullmatch(call.node.attr)
            for name in read(call.node)
        }
        for assignment in reversed(list(tree.find_all(nodes.Assign))):
            if isinstance(assignment.node, nodes.Name) and changed & set(stored(assignment)):
                changed.add(assignment.node.name)
        includes = frozenset(filter(None, map(included_name, tree.find_all(nodes.Include))))
        return Names(read(tree), frozenset(stored(tree)), includes, frozenset(changed))
    except (TemplateSyntaxError, UnreadableError, RecursionError):
        return Names()


def stands_alone(text: str) -> bool:
    """Whether a fragment of a template is a whole template that needs no other file."""
    try:
        return parse(text).find(nodes.Include) is None
    except (TemplateSyntaxError, RecursionError):
        return False


def included_name(node: nodes.Include) -> str | None:
    return str(node.template.value) if isinstance(node.template, nodes.Const) else None


def read(node: nodes.Node) -> frozenset[str]:
    names = (part for part in (node, *node.find_all(nodes.Name)) if isinstance(part, nodes.Name))
    return frozenset(name.name for name in names if name.ctx == "load")


def stored(node: nodes.Node) -> Iterator[str]:
    for part in (node, *node.find_all(nodes.Node)):
        if (isinstance(part, nodes.Name) and part.ctx == "store") or isinstance(
            part, nodes.NSRef | nodes.Macro
        ):
            yield part.name
        elif isinstance(part, nodes.Import):
            yield part.target
        elif isinstance(part, nodes.FromImport):
            yield from (name if isinstance(name, str) else name[1] for name in part.names)
