"""Join what the API said with the settings."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any

from ..findings import Findings
from . import hosts, sizing
from .pool import Pool
from .settings import PREFIX, Settings

UNGROUPED = "(no aggregate)"


def size(usage: Mapping[str, Any], settings: Settings, findings: Findings) -> list[sizing.Advice]:
    aggregates: dict[str, list[str]] = dict(sorted(usage["aggregates"].items()))
    for name in sorted(settings.aggregates.keys() - aggregates.keys()):
        close = difflib.get_close_matches(name, aggregates, 1)
        remedy = f"Did you mean {close[0]}?" if close else "See `openstack aggregate list`."
        findings.error(
            "variable-invalid", f"{PREFIX}aggregates has {name}, which Nova lacks. {remedy}"
        )
    if settings.aggregates:
        members = {name: aggregates[name] for name in aggregates if name in settings.aggregates}
    else:
        ungrouped = list(set(usage["hosts"]).difference(*aggregates.values()))
        members = {name: h for name, h in {**aggregates, UNGROUPED: ungrouped}.items() if h}
    known = {
        name: hosts.from_api(name, usage["hosts"].get(name), settings.spare_reason)
        for name in set().union(*members.values())
    }
    pools = [
        Pool(name, settings.aggregates.get(name, settings.policy), [known[h] for h in sorted(its)])
        for name, its in members.items()
    ]
    return sizing.advise(pools, hosts.named(settings.keep, known))
