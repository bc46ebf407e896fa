"""Read the table's options as Nova does, each by its kind, and spell them by what they mean."""

import math
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, NoReturn

from ...module_utils import cpuset
from ...module_utils import parameters as table
from ...module_utils.boot.cmdline import size_text
from ...module_utils.cpuset import CpuSet
from ...module_utils.hardware.deployed import PLAIN
from ...module_utils.parameters import OPTIONS, Parameter
from ..base.findings import Findings
from ..kolla.ini import Entry
from ..kolla.lists import names_in
from ..kolla.overlays import Merged, Setting
from . import passthrough

Pages = dict[tuple[int, int], int]
"""Counts by node and size in KiB."""

FILE_BACKED = Parameter("libvirt", "file_backed_memory", "count", "restart", "0")
"""Only read, so it has no row in the table."""
INITIAL_RATIOS = {
    table.CPU_RATIO: table.INITIAL_CPU_RATIO,
    table.RAM_RATIO: table.INITIAL_RAM_RATIO,
}
"""Nova reads the initial ones only while Placement has no inventory of the host."""

_SWITCH = dict.fromkeys(("true", "yes", "on", "1"), "true") | dict.fromkeys(
    ("false", "no", "off", "0"), "false"
)
_SIZE = re.compile(r"(\d*\.?\d+)(?:([KMGT])i?)?(b|bit|B)")


class _Kind(NamedTuple):
    parse: Callable[[str], Any]
    """Its ValueError says what to write instead."""
    spell: Callable[[Any], str]
    unset: object


def _text(text: str) -> str:
    if "\n" in text or not PLAIN.fullmatch(text):
        raise ValueError("a plain value")
    return text


def _switch(text: str) -> str:
    if text.lower() not in _SWITCH:
        raise ValueError("true or false")
    return _SWITCH[text.lower()]


def _ratio(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise ValueError("a number such as 1.0") from None
    if not 0 <= number < math.inf:
        raise ValueError("a number that is not negative")
    return number


def _pages_text(pages: Pages) -> str:
    return ", ".join(
        f"{count} x {size_text(size)} on node {node}"
        for (node, size), count in sorted(pages.items())
    )


_KINDS = {
    "text": _Kind(_text, str, ""),
    "names": _Kind(lambda text: ",".join(names_in(_text(text).lower())), str, ""),
    "switch": _Kind(_switch, str, ""),
    "count": _Kind(int, lambda count: "" if count is None else str(count), None),
    "ratio": _Kind(_ratio, lambda ratio: f"{ratio:g}" if ratio else "", 0.0),
    "cpus": _Kind(cpuset.parse, cpuset.to_text, frozenset()),
    "pages": _Kind(_text, _pages_text, {}),
    "json": _Kind(_text, ", ".join, ()),
}


def parse(option: Parameter, text: str) -> Any:
    if option.choices and text not in option.choices:
        raise ValueError(f"one of {', '.join(option.choices)}")
    return _KINDS[option.kind].parse(text)


def spell(option: Parameter, value: object) -> str:
    """Empty for no value."""
    return _KINDS[option.kind].spell(value)


def parse_or_unset(option: Parameter, text: str) -> Any:
    """Nova takes an empty value for none, except where it wants a switch or a choice."""
    if text or option.choices or option.kind == "switch":
        return parse(option, text)
    return _KINDS[option.kind].unset


@cache
def default(option: Parameter) -> Any:
    return parse(option, option.default) if option.default else _KINDS[option.kind].unset


DEFAULTS: Mapping[Parameter, Any] = {row: default(row) for row in OPTIONS}


def read_all(merged: Merged) -> tuple[dict[Parameter, Any], frozenset[Parameter]]:
    """Return the values, and the options that cannot be rendered or read and have the default."""
    values, unknown = dict(DEFAULTS), set()
    for option in OPTIONS:
        setting = merged.of(option)
        if not setting.entries:
            continue
        if option.kind == "pages":
            values[option], readable = _reservations(setting)
        elif option.kind == "json":
            lines = [passthrough.objects(e.value) if e.certain else () for e in setting.entries]
            spelt = {passthrough.spelt(fields) for line in lines for fields in line}
            values[option], readable = tuple(sorted(spelt)), all(lines)
        else:
            try:
                values[option] = parse(option, setting.value) if setting.value else values[option]
                readable = not setting.unknown
            except ValueError:
                readable = False
        if not readable:
            unknown.add(option)
    return values, frozenset(unknown)


def _reservations(setting: Setting) -> tuple[Pages, bool]:
    """Return those that can be read, and whether that is all."""
    lines = [parse_reserved_pages(entry) if entry.certain else None for entry in setting.entries]
    counts = {(node, size): count for node, size, count in filter(None, lines)}
    return {place: count for place, count in counts.items() if count}, all(lines)


def read_cpus(merged: Merged, option: Parameter, findings: Findings) -> CpuSet:
    """Empty if the option is unset, empty or unknown."""
    setting = merged.of(option)
    if not setting.value:
        return frozenset()
    try:
        cpus = cpuset.parse(setting.value)
    except ValueError:
        cpus = frozenset()
    if not cpus:
        refuse_value(setting, option, "a set such as 4-15,^8,20 that has CPUs in it", findings)
    return cpus


def read_count(merged: Merged, option: Parameter, findings: Findings, least: int = 0) -> int | None:
    setting = merged.of(option)
    if not setting.value:
        return None
    if not re.fullmatch(r"\s*[+-]?\d+(_\d+)*\s*", setting.value) or int(setting.value) < least:
        refuse_value(setting, option, "a whole number", findings)
    return int(setting.value)


def refuse_value(setting: Setting, option: Parameter, wanted: str, findings: Findings) -> NoReturn:
    value = setting.entries[-1].shown if option in DEFAULTS else "a value"
    findings.refuse(
        "nova-option-invalid",
        f"{setting.place} sets {option.name} to {value}, with which nova-compute does not start. "
        f"Write {wanted}, and nothing after it.",
    )


def parse_reserved_pages(entry: Entry) -> tuple[int, int, int] | None:
    """Return the node, the size in KiB and the count, or None where Nova would not start."""
    pairs = [
        [word.strip() for word in pair.split(":", 1)] for pair in (entry.value or "").split(",")
    ]
    try:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            return None
        return int(fields["node"]), _size_kb(fields["size"]), int(fields["count"])
    except (ValueError, KeyError):
        return None


def _size_kb(text: str) -> int:
    match = _SIZE.fullmatch(text)
    if not match:
        return int(text)
    size = float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")
    return int(size if match[3] == "B" else size / 8) // 1024
