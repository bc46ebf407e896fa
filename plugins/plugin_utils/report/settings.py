"""The tuning options that a host's nova.conf gets from overlays, and where each one stands."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils.hardware.deployed import OPTIONS
from ..host.nova_options import RESERVED_PAGES
from ..kolla.overlays import Merged


class Line(NamedTuple):
    section: str
    key: str
    value: str | None
    """None is unknown."""
    file: str
    line: int


def effective_lines(merged: Merged) -> list[Line]:
    lines = []
    for section, keys in OPTIONS.items():
        for key in keys:
            entries = merged.get(section, key).entries
            for entry in entries if (section, key) == RESERVED_PAGES else entries[-1:]:
                known = entry.certain and entry.value is not None
                value = (entry.value and entry.shown) if known else None
                lines.append(Line(section, key, value, entry.file, entry.line))
    return lines
