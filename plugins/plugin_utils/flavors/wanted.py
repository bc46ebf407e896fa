"""What the cloud is to have: the little of a plan that the work on the API needs."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from ...module_utils import file_batch
from ..variables.flavor_model import Flavor, Image
from .aggregates import FILTER, needs_aggregate_filter, uses_aggregates
from .filters import Choice
from .plan import FlavorPlan
from .shape import HostShape, NodeShape


@dataclass(frozen=True)
class WantedHost:
    names: list[str]
    aggregates: list[str] | None
    """None where its membership stays as it is."""
    selected: bool
    shapes: list[int]
    """Its places in `Wanted.shapes`: as planned, and as it is meanwhile."""


@dataclass(frozen=True)
class Wanted:
    cloud: str | None
    flavors: list[Flavor]
    images: list[Image]
    hosts: dict[str, WantedHost]
    homeless: list[str]
    with_aggregates: bool
    with_filter: bool
    tag_existing: bool
    declared: list[str]
    """The names of all flavors, the refused ones included."""
    shapes: list[HostShape]
    filters: Choice
    accepted: list[str]

    @property
    def unmoved_hosts(self) -> list[str]:
        """Those that stay in the aggregates that they are in, where we look after aggregates."""
        hosts = self.hosts.items() if self.with_aggregates else ()
        return sorted(name for name, host in hosts if host.aggregates is None or not host.selected)

    def pack(self) -> str:
        return file_batch.pack(asdict(self))

    @classmethod
    def unpack(cls, packed: str) -> Wanted:
        document = file_batch.unpack(packed)
        parts: dict[str, Any] = {
            "flavors": [Flavor(**_frozen(flavor)) for flavor in document["flavors"]],
            "images": [Image(**_frozen(image)) for image in document["images"]],
            "hosts": {name: WantedHost(**host) for name, host in document["hosts"].items()},
            "shapes": [_shape(**_frozen(shape)) for shape in document["shapes"]],
            "filters": Choice(*_frozen(document["filters"])),
        }
        return cls(**{**document, **parts})


def wanted(plan: FlavorPlan, selected: Collection[str], filters: Choice | None = None) -> Wanted:
    chosen, filters = set(selected), filters or Choice()
    shapes: dict[HostShape, int] = {}

    def places(*given: HostShape | None) -> list[int]:
        return [shapes.setdefault(shape, len(shapes)) for shape in given if shape]

    hosts = {
        name: WantedHost(
            list(member.names),
            plan.aggregates_of(name),
            name in chosen,
            places(member.shape, member.meanwhile),
        )
        for name, member in plan.members.items()
    }
    return Wanted(
        cloud=plan.intent.cloud,
        flavors=list(plan.flavors),
        images=list(plan.images),
        hosts=hosts,
        homeless=list(plan.homeless),
        with_aggregates=uses_aggregates(plan.intent),
        with_filter=needs_aggregate_filter(plan.intent) or FILTER in filters.asked,
        tag_existing=plan.intent.tag_existing_flavors and uses_aggregates(plan.intent),
        declared=[flavor.name for flavor in plan.intent.flavors],
        shapes=list(shapes),
        filters=filters,
        accepted=sorted(plan.accepted),
    )


def _shape(nodes: tuple[dict[str, Any], ...], **rest: Any) -> HostShape:
    return HostShape(tuple(NodeShape(**node) for node in nodes), **rest)


def _frozen(value: Any) -> Any:
    """JSON has turned the tuples into lists."""
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
