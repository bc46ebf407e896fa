"""The tuning options that a host's nova.conf gets from overlays, and where each one stands."""

from typing import NamedTuple

from ...module_utils.parameters import OPTIONS
from ..host.passthrough import objects
from ..kolla.overlays import Merged

_BY_NAME = sorted(OPTIONS, key=lambda option: (option.section, option.name))


class Line(NamedTuple):
    section: str
    key: str
    value: str | None
    """None is unknown."""
    file: str
    line: int


def effective_lines(merged: Merged) -> list[Line]:
    lines = []
    for option in _BY_NAME:
        entries = merged.of(option).entries
        for entry in entries if option.kind in ("pages", "json") else entries[-1:]:
            known = entry.certain and entry.value is not None
            value = (entry.value and entry.shown) if known else None
            if known and option.kind == "json":
                value = entry.value if objects(entry.value) else None
            lines.append(Line(option.section, option.name, value, entry.file, entry.line))
    return lines
