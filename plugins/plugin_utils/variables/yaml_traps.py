"""Find numbers that YAML reads otherwise than people mean them: 1:32 is 92, and 010 is 8."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import yaml

from ..base.findings import Findings
from .parser import PREFIX, Unreadable

_SUSPECT = re.compile(r"(?<![\w.-])(?:[1-9]\d*(?::[0-5]?\d)+|0+[1-7][0-7]+)(?![\w.-])")
# A flat inventory has megabytes.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Trap(NamedTuple):
    place: str
    written: str
    number: int


class Traps:
    def __init__(self, texts: Mapping[str, str]) -> None:
        """`texts` are those of the files that Ansible has taken variables from."""
        self._by_variable: dict[str, list[_Trap]] = defaultdict(list)
        for file, text in texts.items():
            if PREFIX not in text or not _SUSPECT.search(text):
                continue
            try:
                root = yaml.compose(text, _LOADER)
            except (yaml.YAMLError, UnicodeError):  # an INI inventory, or a script
                continue
            for variable, node in _numbers(root, None, set()):
                if _SUSPECT.fullmatch(node.value):
                    place = f"{file}:{node.start_mark.line + 1}"
                    trap = _Trap(place, node.value, yaml.safe_load(node.value))
                    self._by_variable[variable].append(trap)

    def checked(self, variable: str, value: object) -> object:
        """Return the value, unless it holds a number that was misread."""
        for place, written, number in self._by_variable.get(variable, ()):
            if _holds(value, number):
                return Unreadable(
                    f"{place} has {written}, which YAML reads as the number {number}",
                    "Put it in quotes",
                )
        return value

    def refuse(
        self, names: Iterable[str], hosts: Sequence[Mapping[str, object]], findings: Findings
    ) -> None:
        """For the variables of optional roles. The number is not shown: it may be a password."""
        for name in dict.fromkeys(names):
            for place, _, number in self._by_variable.get(name, ()):
                if any(_holds(variables.get(name), number) for variables in hosts):
                    findings.error(
                        "variable-invalid",
                        f"{name} has a number at {place} that YAML misreads, as it takes 010 "
                        "for 8 and 1:32 for 92. Put it in quotes.",
                    )


def _numbers(
    node: yaml.Node | None, variable: str | None, seen: set[tuple[int, str | None]]
) -> Iterator[tuple[str, yaml.ScalarNode]]:
    """Yield the whole numbers that stand anywhere under one of our variables."""
    if (id(node), variable) in seen:
        return
    seen.add((id(node), variable))
    if isinstance(node, yaml.ScalarNode) and variable and node.tag.endswith(":int"):
        yield variable, node
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _numbers(item, variable, seen)
    elif isinstance(node, yaml.MappingNode):
        for key, item in node.value:
            ours = key.value if str(key.value).startswith(PREFIX) else None
            yield from _numbers(key, variable, seen)
            yield from _numbers(item, variable or ours, seen)


def _holds(value: object, number: int) -> bool:
    if isinstance(value, dict):
        return _holds([*value, *value.values()], number)
    if isinstance(value, list):
        return any(_holds(item, number) for item in value)
    return isinstance(value, int) and value == number
