"""Find numbers that YAML reads otherwise than people mean them: 1:32 is 92, and 010 is 8."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, product
from typing import NamedTuple

import yaml

from ...module_utils.cpuset import parse_mask, to_text
from ..base.findings import Findings
from .parser import PREFIX, Unreadable

# The second form is a PCI address without a letter, such as 0000:18:00.0.
_SUSPECT = re.compile(
    r"(?<![\w.-])(?:[1-9]\d*(?::[0-5]?\d)+|\d+(?::[0-5]?\d)+\.\d|0+[1-7][0-7]+)(?![\w.-])"
)
# Open vSwitch names CPUs by a mask, in which 0x6 is not CPU 6. Other numbers may be in hex.
_MASK = re.compile(r"\b0x[\da-fA-F]+\b")
_OF_CPUS = ("_cpus", "_set")
# A flat inventory has megabytes.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


_VARS_FILE = re.compile(r"(?:.*/)?(group_vars|host_vars)/([^/]+?)(?:\.ya?ml|\.json|/.*)?")
# From the weakest. `vars` and `hosts` are the keys in an inventory file.
_SOURCES = ("vars", "group_vars", "hosts", "host_vars")

_Owner = tuple[str, str] | None
"""One of _SOURCES, and a group or host. None where that is not known, as of extra vars."""


class _Trap(NamedTuple):
    place: str
    written: str
    number: float


class Traps:
    def __init__(self, texts: Mapping[str, str]) -> None:
        """`texts` are those of the files that Ansible has taken variables from."""
        self._found: dict[str, dict[_Owner, list[_Trap]]] = defaultdict(dict)
        ours = {file: text for file, text in texts.items() if PREFIX in text}
        if not any(_SUSPECT.search(text) or _MASK.search(text) for text in ours.values()):
            return
        for file, text in ours.items():
            try:
                root = yaml.compose(text, _LOADER)
            except (yaml.YAMLError, UnicodeError):  # an INI inventory, or a script
                continue
            named = _VARS_FILE.fullmatch(file)
            for path, variable, value in _variables(root, (), ()):
                owner = (named[1], named[2]) if named else _owner_in_inventory(path)
                self._found[variable].setdefault(owner, []).extend(
                    _Trap(f"{file}:{n.start_mark.line + 1}", n.value, yaml.safe_load(n.value))
                    for n in _numbers(value, set())
                    if _SUSPECT.fullmatch(n.value)
                    or (variable.endswith(_OF_CPUS) and _MASK.fullmatch(n.value))
                )

    def __bool__(self) -> bool:
        return bool(self._found)

    def checked(self, variable: str, value: object, host: str, groups: Sequence[str]) -> object:
        """Return a host's value, unless it holds a number that was misread."""
        for place, written, number in self._in_force(variable, host, groups):
            if _holds(value, number):
                reason = f"{place} has {written}, which YAML reads as the number {number}"
                return Unreadable(reason, _remedy(written))
        return value

    def refuse(
        self, names: Iterable[str], hosts: Sequence[Mapping[str, object]], findings: Findings
    ) -> None:
        """For the variables of optional roles. The number is not shown: it may be a password."""
        for name in dict.fromkeys(names):
            for place, _, number in chain(*self._found.get(name, {}).values()):
                if any(_holds(variables.get(name), number) for variables in hosts):
                    findings.error(
                        "variable-invalid",
                        f"{name} has a number at {place} that YAML misreads, as it takes 010 "
                        "for 8 and 1:32 for 92. Put it in quotes.",
                    )

    def _in_force(self, variable: str, host: str, groups: Sequence[str]) -> list[_Trap]:
        """Those where the variable is set last for this host. Another's 010 is not its 8."""
        found = self._found.get(variable, {})
        owners = [*product(_SOURCES[:2], ("all", *groups)), *product(_SOURCES[2:], [host])]
        last = next((found[owner] for owner in reversed(owners) if owner in found), [])
        return [*found.get(None, ()), *last]


def _remedy(written: str) -> str:
    if not _MASK.fullmatch(written):
        return "Put it in quotes"
    return f'Write no mask here. This one has the CPUs "{to_text(parse_mask(written[2:]))}"'


def _owner_in_inventory(path: tuple[str, ...]) -> _Owner:
    match path:
        case (*_, "hosts", host) if not re.search(r"[\[:]", host):  # no range, and no port
            return "hosts", host
        case (*_, group, "vars"):
            return "vars", group
    return None


def _variables(
    node: yaml.Node | None, path: tuple[str, ...], above: tuple[yaml.Node, ...]
) -> Iterator[tuple[tuple[str, ...], str, yaml.Node]]:
    """Yield each of our variables with the keys that lead to it, and its value."""
    if node in above:
        return
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _variables(item, path, (*above, node))
    elif isinstance(node, yaml.MappingNode):
        for key, item in node.value:
            name = str(key.value)
            if name.startswith(PREFIX):
                yield path, name, item
            else:
                yield from _variables(item, path if name == "<<" else (*path, name), (*above, node))


def _numbers(node: yaml.Node, seen: set[int]) -> Iterator[yaml.ScalarNode]:
    if id(node) in seen:
        return
    seen.add(id(node))
    if not isinstance(node, yaml.ScalarNode):
        for item in chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value:
            yield from _numbers(item, seen)
    elif node.tag.endswith((":int", ":float")):
        yield node


def _holds(value: object, number: float) -> bool:
    if isinstance(value, dict):
        return _holds([*value, *value.values()], number)
    if isinstance(value, list):
        return any(_holds(item, number) for item in value)
    return isinstance(value, int | float) and value == number
