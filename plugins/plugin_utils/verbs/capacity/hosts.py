"""Nova's hosts, as the sizing sees them."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ...cloud.nova import Nova, Parts, Service, capacity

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


def read(
    nova: Nova, names: Collection[str], services: Mapping[str, Service | None], spare_reason: str
) -> dict[str, Host]:
    hosts = {}
    for name, providers in nova.loads(names).items():
        if service := services.get(name):
            hosts[name] = _host(service, providers, spare_reason)
        else:
            why = (
                "is in a cell that does not answer"
                if name in services
                else "has no compute service"
            )
            hosts[name] = Host(name, "down", up=False, missing=why)
    return hosts


def _host(service: Service, providers: list[Parts], spare_reason: str) -> Host:
    provider, missing = _provider(providers)
    inventories = provider.get("inventories", {})
    if service.enabled and not service.up:
        missing = "is down"
    elif not service.enabled and not providers:
        # Retired: without a provider it has no allocations either.
        missing = None
    return Host(
        service.host,
        _state(service, spare_reason) if inventories or service.enabled else "disabled",
        {resource: max(int(capacity(has)), 0) for resource, has in inventories.items()},
        tuple(entry["resources"] for _, entry in sorted(provider.get("allocations", {}).items())),
        {resource: inventory["max_unit"] for resource, inventory in inventories.items()},
        service.zone,
        service.up,
        missing,
    )


def _provider(providers: list[Parts]) -> tuple[Parts, str | None]:
    if len(providers) != 1:
        return {}, f"has {len(providers) or 'no'} resource providers"
    (provider,) = providers
    if "error" in provider:
        return {}, f"could not be read ({provider['error']})"
    inventories = provider["inventories"]
    if "MEMORY_MB" not in inventories or not inventories.keys() & {"VCPU", "PCPU"}:
        return {}, "lacks an inventory of CPUs or memory"
    return provider, None


def _state(service: Service, spare_reason: str) -> State:
    if service.enabled:
        return "active" if service.up else "down"
    # A spare may be powered off. One that is down without a word may as well be broken.
    word = rf"\s*{re.escape(spare_reason)}(?!\w)"
    marked = re.match(word, service.reason, re.I) if service.reason else service.up
    return "spare" if marked and not service.forced_down else "disabled"
