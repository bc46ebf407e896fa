"""Our aggregates: which hosts belong in them, and the extra specs that lead flavors there."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..variables.flavor_model import AGGREGATE_SCOPE, Specs
from ..variables.fleet import FleetIntent
from .rules import Request
from .shape import HostShape

FILTER = "AggregateInstanceExtraSpecsFilter"


class Aggregate(NamedTuple):
    key: str
    value: str
    on_demand: bool = False
    """Whether it is created only for a flavor that asks for it."""

    @property
    def spec(self) -> str:
        return AGGREGATE_SCOPE + self.key


AGGREGATES = {
    "novatune-pinned": Aggregate("pinned", "true"),
    "novatune-unpinned": Aggregate("pinned", "false"),
    "novatune-hugepages": Aggregate("hugepages", "true"),
    "novatune-no-hugepages": Aggregate("hugepages", "false", on_demand=True),
    "novatune-local-storage": Aggregate("local_storage", "true"),
    "novatune-no-local-storage": Aggregate("local_storage", "false", on_demand=True),
}
PINNED_SPEC = f"{AGGREGATE_SCOPE}pinned"
HUGEPAGES_SPEC = f"{AGGREGATE_SCOPE}hugepages"
LOCAL_STORAGE_SPEC = f"{AGGREGATE_SCOPE}local_storage"
SPECS = (PINNED_SPEC, HUGEPAGES_SPEC, LOCAL_STORAGE_SPEC)


def uses_aggregates(intent: FleetIntent) -> bool:
    if intent.aggregates is None:
        return bool(intent.flavors) or intent.tag_existing_flavors
    return intent.aggregates


def needs_aggregate_filter(intent: FleetIntent) -> bool:
    scoped = (key.startswith(AGGREGATE_SCOPE) for flavor in intent.flavors for key in flavor.specs)
    return uses_aggregates(intent) or any(scoped)


def homes(host: HostShape) -> list[str]:
    """A host with both kinds of CPU is in both aggregates, and Nova takes either value."""
    facts = {("hugepages", host.has_hugepages), ("local_storage", host.local_storage)}
    facts |= {("pinned", True)} if host.dedicated_cpus else set()
    facts |= {("pinned", False)} if host.shared_cpus else set()
    return [
        name for name, about in AGGREGATES.items() if (about.key, about.value == "true") in facts
    ]


def tags(alone: Request, with_images: Sequence[Request]) -> dict[str, str]:
    """No tag may keep the flavor from the hosts that one of its images needs."""
    huge = all(request.needs_hugepages for request in (alone, *with_images))
    found = {HUGEPAGES_SPEC: "true"} if huge else {}
    if alone.pcpus or not any(request.pcpus for request in with_images):
        found[PINNED_SPEC] = "true" if alone.pcpus else "false"
    return found


def asked_for(specs: Specs) -> list[str]:
    return [name for name, about in AGGREGATES.items() if specs.get(about.spec) == about.value]


def unscoped(specs: Mapping[str, object]) -> list[str]:
    """The filter takes such a key for an aggregate's, whatever it was meant for."""
    return [key for key in specs if ":" not in key]
