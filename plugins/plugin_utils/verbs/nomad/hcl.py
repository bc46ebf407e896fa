"""Write HCL, laid out as `nomad fmt` does, in which text stays text."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
# ${ and %{ are HCL's, and {{ is the template engine's. With the brace written as a code point,
# no layer that the text passes on its way sees any of them, so none needs an escape of its own.
_SPECIAL = re.compile(r'[\\"\x00-\x1f\x7f]|(?<=[$%{])\{')


class Runtime(str):
    """A string of our own, in which Nomad is to fill in ${...}, or {{ ... }} in a template."""


class Heredoc(str):
    """Lines of our own making, such as other HCL from here."""


@dataclass(frozen=True)
class Block:
    kind: str
    label: str | None
    attributes: Mapping[str, object]
    """Those that are None are left out."""
    blocks: tuple[Block, ...] = ()


def block(kind: str, label: str | None = None, /, *blocks: Block, **attributes: object) -> Block:
    return Block(kind, label, attributes, blocks)


def document(*blocks: Block, **attributes: object) -> str:
    return "".join(f"{line}\n" for line in _body(Block("", None, attributes, blocks), ""))


def quoted(text: str) -> str:
    return f'"{_SPECIAL.sub(lambda found: _escape(found[0]), text)}"'


def _escape(character: str) -> str:
    return _ESCAPES.get(character) or f"\\u{ord(character):04x}"


def _body(parent: Block, indent: str) -> Iterator[str]:
    sections = [list(_attributes(parent.attributes, indent))]
    for child in parent.blocks:
        label = "" if child.label is None else f" {quoted(child.label)}"
        head, lines = f"{indent}{child.kind}{label} {{", list(_body(child, f"{indent}  "))
        sections.append([head, *lines, f"{indent}}}"] if lines else [f"{head}}}"])
    for index, section in enumerate(filter(None, sections)):
        yield from ["", *section] if index else section


def _attributes(attributes: Mapping[str, object], indent: str) -> Iterator[str]:
    texts = [(key, _value(value, indent)) for key, value in attributes.items() if value is not None]
    for opens, group in itertools.groupby(texts, lambda pair: pair[1].startswith(("{\n", "[\n"))):
        pairs = list(group)
        width = 0 if opens else max(len(key) for key, _ in pairs)
        for key, text in pairs:
            yield f"{indent}{key:{width}} = {text}"


def _value(value: object, indent: str) -> str:
    if isinstance(value, Heredoc):
        lines = [f"{indent}  {line}" if line else "" for line in value.split("\n")[:-1]]
        return "\n".join(["<<-EOT", *lines, f"{indent}EOT"])
    if isinstance(value, Runtime):
        return f'"{value}"'
    if isinstance(value, Mapping):
        return "\n".join(["{", *_attributes(value, f"{indent}  "), f"{indent}}}"])
    if isinstance(value, list | tuple):
        entries = [_value(entry, indent) for entry in value]
        if sum(map(len, entries)) < 60:
            return f"[{', '.join(entries)}]"
        return "\n".join(["[", *(f"{indent}  {entry}," for entry in entries), f"{indent}]"])
    return quoted(value) if isinstance(value, str) else str(value).lower()
