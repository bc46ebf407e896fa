"""Nova's hosts, as the sizing sees them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

RESOURCES = ("VCPU", "PCPU", "MEMORY_MB")

Amounts = Mapping[str, int]
State = Literal["active", "spare", "disabled", "down"]


@dataclass(frozen=True)
class Host:
    name: str
    state: State = "active"
    capacity: Amounts = field(default_factory=dict)
    """After reserves and allocation ratios."""
    guests: tuple[Amounts, ...] = ()
    max_unit: Amounts = field(default_factory=dict)
    zone: str | None = None
    up: bool = True
    missing: str | None = None
    """Why its numbers are unknown, or cannot be trusted."""

    @cached_property
    def used(self) -> Counter[str]:
        used: Counter[str] = Counter()
        for guest in self.guests:
            used.update(guest)
        return used

    @property
    def busy(self) -> float:
        return max(self.used[name] / (self.capacity.get(name) or 1) for name in RESOURCES)


def from_api(name: str, data: Mapping[str, Any] | None, spare_reason: str) -> Host:
    if data is None:
        return Host(name, "down", up=False, missing="has no compute service")
    if data.get("cell_down"):
        return Host(name, "down", up=False, missing="is in a cell that does not answer")
    provider, missing = _provider(data["providers"])
    inventories = provider.get("inventories", {})
    if data["enabled"] and not data["up"]:
        missing = "is down"
    elif not data["enabled"] and not data["providers"]:
        # Retired: without a provider it has no allocations either.
        missing = None
    return Host(
        name,
        _state(data, spare_reason) if inventories or data["enabled"] else "disabled",
        {
            resource: max(int((i["total"] - i["reserved"]) * i["allocation_ratio"]), 0)
            for resource, i in inventories.items()
        },
        tuple(entry["resources"] for _, entry in sorted(provider.get("allocations", {}).items())),
        {resource: inventory["max_unit"] for resource, inventory in inventories.items()},
        data["zone"],
        data["up"],
        missing,
    )


def _provider(providers: list[dict[str, Any]]) -> tuple[dict[str, Any], str | None]:
    if len(providers) != 1:
        return {}, f"has {len(providers) or 'no'} resource providers"
    (provider,) = providers
    if "error" in provider:
        return {}, f"could not be read ({provider['error']})"
    inventories = provider["inventories"]
    if "MEMORY_MB" not in inventories or not inventories.keys() & {"VCPU", "PCPU"}:
        return {}, "lacks an inventory of CPUs or memory"
    return provider, None


def _state(data: Mapping[str, Any], spare_reason: str) -> State:
    if data["enabled"]:
        return "active" if data["up"] else "down"
    reason = data["disabled_reason"]
    # A spare may be powered off. One that is down without a word may as well be broken.
    marked = (
        re.match(rf"\s*{re.escape(spare_reason)}(?!\w)", reason, re.I) if reason else data["up"]
    )
    return "spare" if marked and not data["forced_down"] else "disabled"
