"""Plan the flavors, images and aggregates of the whole cloud, offline."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..base.findings import Finding, Findings
from ..variables.flavor_model import Flavor, Image, Specs
from ..variables.fleet import FleetIntent
from . import aggregates, checks, landing, remarks, rules
from .aggregates import AGGREGATES, needs_aggregate_filter, uses_aggregates
from .filters import asks_for_numa
from .fit import Fit, fit, how_many
from .rules import Request
from .shape import HostShape, Member


@dataclass(frozen=True)
class FlavorPlan:
    intent: FleetIntent = field(default_factory=FleetIntent)
    flavors: tuple[Flavor, ...] = ()
    """Those that are not refused, with their aggregates' extra specs."""
    images: tuple[Image, ...] = ()
    members: Mapping[str, Member] = field(default_factory=dict)
    fits: Mapping[str, tuple[Fit, ...]] = field(default_factory=dict)
    """By host, for those whose shape is known."""
    homeless: tuple[str, ...] = ()
    """The flavors that fit no host, where all hosts are known."""
    findings: tuple[Finding, ...] = ()
    accepted: frozenset[str] = frozenset()
    """The codes that are accepted for the whole cloud."""
    requests: Mapping[Flavor, Request] = field(default_factory=dict)
    """Those of the flavors that are counted, in the order of the fits."""
    _by_room: dict[HostShape, list[int]] = field(default_factory=dict, compare=False)
    _by_host: dict[str, tuple[int, ...] | None] = field(default_factory=dict, compare=False)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def counts_now(self, host: str) -> tuple[int, ...] | None:
        """How many more of each flavor the host takes as it runs. None is unknown."""
        if host not in self._by_host:
            self._by_host[host] = self._count_now(self.members[host])
        return self._by_host[host]

    def _count_now(self, member: Member) -> tuple[int, ...] | None:
        if not (self.requests and member.present and (room := member.room_now())):
            return None
        if room not in self._by_room:
            self._by_room[room] = [how_many(asked, room) for asked in self.requests.values()]
        homes = aggregates.homes(member.present) if uses_aggregates(self.intent) else AGGREGATES
        return tuple(
            count if all(name in homes for name in aggregates.asked_for(flavor.specs)) else 0
            for flavor, count in zip(self.requests, self._by_room[room], strict=True)
        )

    def aggregates_of(self, host: str) -> list[str] | None:
        """None where its membership is left as it is."""
        member = self.members[host]
        settled = uses_aggregates(self.intent) and not member.held
        return aggregates.homes(member.present) if member.present and settled else None


def is_wanted(intent: FleetIntent) -> bool:
    return bool(intent.flavors or intent.images or intent.aggregates or intent.tag_existing_flavors)


def scheduler_filters(intent: FleetIntent) -> list[str]:
    """By the keys alone, so that a slip in a flavor does not take its filter away."""
    declared = {
        *(item for flavor in intent.flavors for item in flavor.specs.items()),
        *(item for image in intent.images for item in image.properties),
    }
    numa = any(asks_for_numa(key, value) for key, value in declared)
    filters = ["NUMATopologyFilter"] if numa else []
    return [*filters, aggregates.FILTER] if needs_aggregate_filter(intent) else filters


def plan_flavors(
    intent: FleetIntent, members: Mapping[str, Member], off: Sequence[str] = ()
) -> FlavorPlan:
    """`off` are the scheduler's filters that are surely not enabled, nor asked for."""
    found: list[Finding] = []
    if intent.tag_existing_flavors and not uses_aggregates(intent):
        Findings("aggregates", found).error(
            "variables-conflict",
            "novatune_tag_existing_flavors is true, but novatune_aggregates is false, so tagged "
            "flavors would find no host. Unset one of the two.",
        )
    requests: dict[Flavor, Request] = {}
    for flavor in intent.flavors:
        findings = Findings(f"flavor {flavor.name}", found)
        if request := checks.check_flavor(flavor, intent, findings):
            requests[flavor] = request
    sound = list(requests)
    images = tuple(
        image
        for image in intent.images
        if checks.check_image(image, intent, sound, Findings(f"image {image.label}", found))
    )
    if uses_aggregates(intent):
        requests = {_tagged(f, request, images): request for f, request in requests.items()}
    virtual = {f: request for f, request in requests.items() if not rules.is_bare_metal(f.specs)}

    hosts_by_shape: dict[HostShape, list[str]] = defaultdict(list)
    for name, member in members.items():
        if member.shape:
            hosts_by_shape[member.shape].append(name)
        elif not (member.held or member.meanwhile):
            Findings(name, found).warning(
                "host-capacity-unknown",
                "The host's cores, memory or CPU sets cannot be read, so no flavor is counted for "
                "it and its aggregates stay as they are. Survey the live host, and write plain "
                "CPU sets in its overlays, without Jinja.",
            )
    fits = {
        shape: tuple(_fit(f, r, shape, uses_aggregates(intent)) for f, r in virtual.items())
        for shape in hosts_by_shape
    }

    homeless = []
    for index, (flavor, request) in enumerate(virtual.items()):
        findings = Findings(f"flavor {flavor.name}", found)
        results = [(shape, hosts, fits[shape][index]) for shape, hosts in hosts_by_shape.items()]
        landing.warn_of_landing(flavor, request, results, findings)
        sized = flavor.vcpus, flavor.ram, flavor.specs
        remarks.name_idle_specs(sized, _properties(flavor, images), off, findings)
        # An image can choose other pages or CPUs than the flavor has alone, and so other hosts.
        with_images = [
            (shape, hosts, _fit(flavor, other, shape, uses_aggregates(intent)))
            for other in _with_images(flavor, images)
            for shape, hosts in hosts_by_shape.items()
            if other != request
        ]
        landing.warn_of_emulator_threads(flavor.specs, [*results, *with_images], findings)
        if results and not any(result.count for _, _, result in (*results, *with_images)):
            findings.warning("flavor-fits-nowhere", landing.why_nowhere(results))
            if all(member.shape for member in members.values()):
                homeless.append(flavor.name)
    local = [name for name, member in members.items() if member.has_local_disks]
    found += landing.warn_of_other_flavors(intent, local, len(members))
    return FlavorPlan(
        intent=intent,
        flavors=tuple(requests),
        images=images,
        members=members,
        fits={name: fits[member.shape] for name, member in members.items() if member.shape},
        homeless=tuple(homeless),
        findings=tuple(found),
        requests=virtual,
    )


def _properties(flavor: Flavor, images: Sequence[Image]) -> list[Specs]:
    return [dict(image.properties) for image in images if image.is_for(flavor.name)]


def _with_images(flavor: Flavor, images: Sequence[Image]) -> list[Request]:
    sized = flavor.vcpus, flavor.ram, flavor.specs
    return list(dict.fromkeys(rules.request(*sized, p) for p in _properties(flavor, images)))


def _tagged(flavor: Flavor, request: Request, images: Sequence[Image]) -> Flavor:
    """A raw extra spec wins over ours."""
    if rules.is_bare_metal(flavor.specs):
        return flavor
    specs = {**aggregates.tags(request, _with_images(flavor, images)), **dict(flavor.extra_specs)}
    return replace(flavor, extra_specs=tuple(sorted(specs.items())))


def _fit(flavor: Flavor, request: Request, host: HostShape, with_aggregates: bool) -> Fit:
    result = fit(flavor.name, request, host)
    homes = aggregates.homes(host)
    for name in aggregates.asked_for(flavor.specs) if result.count and with_aggregates else ():
        about = AGGREGATES[name]
        if name not in homes:
            reason = f"the host is not in {name}; take {about.key}={about.value} off the flavor"
            return Fit(flavor.name, 0, reason)
    return result
