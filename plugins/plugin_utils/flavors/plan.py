"""Plan the flavors, images and aggregates of the whole cloud, offline."""

from __future__ import annotations

import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..findings import Finding, Findings
from ..intent.model import FleetIntent
from ..report.groups import some
from . import aggregates, keys, rules
from .aggregates import AGGREGATES
from .fit import Fit, fit
from .keys import UnbootableError
from .model import AGGREGATE_SCOPE, Flavor, Image
from .rules import Request
from .shape import HostShape, Member

_MOST_REASONS = 3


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

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def aggregates_of(self, host: str) -> list[str] | None:
        """None where its membership is left as it is."""
        member = self.members[host]
        settled = uses_aggregates(self.intent) and not member.held
        return aggregates.homes(member.present) if member.present and settled else None


def is_wanted(intent: FleetIntent) -> bool:
    return bool(intent.flavors or intent.images or intent.aggregates or intent.tag_existing_flavors)


def uses_aggregates(intent: FleetIntent) -> bool:
    if intent.aggregates is None:
        return bool(intent.flavors) or intent.tag_existing_flavors
    return intent.aggregates


def needs_aggregate_filter(intent: FleetIntent) -> bool:
    scoped = (key.startswith(AGGREGATE_SCOPE) for flavor in intent.flavors for key in flavor.specs)
    return uses_aggregates(intent) or any(scoped)


def scheduler_filters(intent: FleetIntent) -> list[str]:
    """By the keys alone, so that a slip in a flavor does not take its filter away."""
    declared = {
        *(item for flavor in intent.flavors for item in flavor.specs.items()),
        *(item for image in intent.images for item in image.properties),
    }
    numa = any(
        key[3:] in ("cpu_policy", "mem_page_size", "numa_nodes") and value != "shared"
        for key, value in declared
    )
    return [*["NUMATopologyFilter"] * numa, *[aggregates.FILTER] * needs_aggregate_filter(intent)]


def plan_flavors(intent: FleetIntent, members: Mapping[str, Member]) -> FlavorPlan:
    found: list[Finding] = []
    about_hosts = Findings("aggregates", found)
    if intent.tag_existing_flavors and not uses_aggregates(intent):
        about_hosts.error(
            "variables-conflict",
            "novatune_tag_existing_flavors is true, but novatune_aggregates is false, so tagged "
            "flavors would find no host. Unset one.",
        )
    requests: dict[Flavor, Request] = {}
    for flavor in intent.flavors:
        findings = Findings(f"flavor {flavor.name}", found)
        if request := _check_flavor(flavor, intent, findings):
            requests[flavor] = request
    images = tuple(
        image
        for image in intent.images
        if _check_image(image, intent, list(requests), Findings(f"image {image.label}", found))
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
                "Its cores, memory or CPU sets cannot be read, so no flavor is counted for it and "
                "its aggregates stay as they are. Survey the live host, and write plain CPU sets.",
            )
    fits = {
        shape: tuple(_fit(f, r, shape, uses_aggregates(intent)) for f, r in virtual.items())
        for shape in hosts_by_shape
    }

    homeless = []
    for index, (flavor, request) in enumerate(virtual.items()):
        findings = Findings(f"flavor {flavor.name}", found)
        results = [(shape, hosts, fits[shape][index]) for shape, hosts in hosts_by_shape.items()]
        _warn_of_landing(flavor, request, results, findings)
        if results and not any(result.count for _, _, result in results):
            findings.warning("flavor-fits-nowhere", _why_nowhere(results))
            homeless += [flavor.name] * all(member.shape for member in members.values())
    local = [name for name, member in members.items() if member.has_local_disks]
    found += warn_of_other_flavors(intent, local, len(members))
    return FlavorPlan(
        intent=intent,
        flavors=tuple(requests),
        images=images,
        members=members,
        fits={name: fits[member.shape] for name, member in members.items() if member.shape},
        homeless=tuple(homeless),
        findings=tuple(found),
    )


def _check_flavor(flavor: Flavor, intent: FleetIntent, findings: Findings) -> Request | None:
    try:
        keys.check_spelling(flavor.specs, "hw:")
        request = rules.request(flavor.vcpus, flavor.ram, flavor.specs)
    except UnbootableError as error:
        findings.error("flavor-invalid", str(error))
        return None
    unscoped = aggregates.unscoped(flavor.specs) if needs_aggregate_filter(intent) else []
    for key in unscoped:
        findings.error(
            "flavor-spec-unscoped",
            f"The extra spec {key} has no scope, so {aggregates.FILTER} rejects every host whose "
            "aggregates lack that key, and ComputeCapabilitiesFilter may read it too. "
            + (
                "Take it out, or set novatune_aggregates to false."
                if key == "group_policy"
                else f"Write {AGGREGATE_SCOPE}{key}, or a trait."
            ),
        )
    wrong = [
        key
        for key in aggregates.SPECS
        if uses_aggregates(intent) and flavor.specs.get(key, "true") not in ("true", "false")
    ]
    for key in wrong:
        findings.error(
            "flavor-invalid", f"{key} is {flavor.specs[key]!r}. Write true or false, in lower case."
        )
    return None if unscoped or wrong else request


def _check_image(
    image: Image, intent: FleetIntent, sound: Sequence[Flavor], findings: Findings
) -> bool:
    declared = [flavor.name for flavor in intent.flavors]
    for name in sorted(set(image.flavors or ()).difference(declared)):
        close = difflib.get_close_matches(name, declared, 1)
        findings.error(
            "image-invalid",
            f"Its flavors name {name}, which is not in novatune_flavors. "
            + (f"Did you mean {close[0]}?" if close else "Declare it there."),
        )
        return False
    try:
        rules.check_image(dict(image.properties))
    except UnbootableError as error:
        findings.error("image-invalid", str(error))
        return False
    return boots_with(image, dict(image.properties), sound, findings)


def boots_with(
    image: Image, properties: Mapping[str, str], flavors: Sequence[Flavor], findings: Findings
) -> bool:
    conflicts = defaultdict(list)
    for flavor in flavors:
        try:
            if image.is_for(flavor.name) and not rules.is_bare_metal(flavor.specs):
                rules.request(flavor.vcpus, flavor.ram, flavor.specs, properties)
        except UnbootableError as error:
            conflicts[str(error)].append(flavor.name)
    hint = " Or list the flavors that the image is for, under flavors." * (image.flavors is None)
    for reason, names in conflicts.items():
        findings.error(
            "image-conflicts-with-flavor", f"It would not boot with {some(names)}: {reason}{hint}"
        )
    return not conflicts


def _tagged(flavor: Flavor, request: Request, images: Sequence[Image]) -> Flavor:
    """A raw extra spec wins over ours."""
    if rules.is_bare_metal(flavor.specs):
        return flavor
    image_may_pin = any(
        rules.request(flavor.vcpus, flavor.ram, flavor.specs, dict(image.properties)).pcpus
        for image in images
        if image.is_for(flavor.name)
    )
    specs = {**aggregates.tags(request, image_may_pin=image_may_pin), **dict(flavor.extra_specs)}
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


def _warn_of_landing(
    flavor: Flavor,
    request: Request,
    results: Sequence[tuple[HostShape, list[str], Fit]],
    findings: Findings,
) -> None:
    reached = [(shape, hosts, result) for shape, hosts, result in results if result.count]
    if request.pcpus and request.page_size is None:
        findings.warning(
            "flavor-page-size-unset",
            "It is pinned and has no page size, so some releases of Nova count memory that is "
            "locked in hugepages as free for it, and the kernel kills a guest whose node runs out. "
            "Give it page_size: small, for ordinary memory.",
        )
    overfull = [(hosts, fit) for _, hosts, fit in reached if fit.ordinary_count is not None]
    if overfull and request.page_size is None:
        hosts, worst = max(overfull, key=lambda item: item[1].count - (item[1].ordinary_count or 0))
        findings.warning(
            "flavor-exceeds-ordinary-memory",
            f"Nova admits {worst.count} to {some(hosts)}, whose ordinary memory holds "
            f"{worst.ordinary_count}. Give it page_size: small, or keep it away with the extra "
            f"spec {aggregates.HUGEPAGES_SPEC}: false.",
        )
    local = sorted(host for shape, hosts, _ in reached if shape.local_storage for host in hosts)
    if local and aggregates.LOCAL_STORAGE_SPEC not in flavor.specs:
        findings.warning(
            "flavor-on-local-disks",
            f"It can land on the local disks of {some(local)}, which an evacuation loses. Give it "
            "local_storage: true or false.",
        )


def warn_of_other_flavors(intent: FleetIntent, local: Sequence[str], hosts: int) -> list[Finding]:
    """Where all hosts have local disks, no flavor could avoid them."""
    findings = Findings("aggregates")
    also = ", and unset novatune_aggregates" * (intent.aggregates is False)
    if 0 < len(local) < hosts:
        findings.warning(
            "flavor-on-local-disks",
            f"Flavors that lack {aggregates.LOCAL_STORAGE_SPEC} can land on the local disks of "
            f"{some(local)}, which an evacuation loses. Declare them in novatune_flavors with "
            f"local_storage: false{also}.",
        )
    return findings.items


def _why_nowhere(results: Sequence[tuple[HostShape, list[str], Fit]]) -> str:
    hosts_by_reason: dict[str, list[str]] = defaultdict(list)
    for _, hosts, result in results:
        hosts_by_reason[result.reason] += hosts
    # A host of the wrong kind says the least about the flavor.
    reasons = sorted(hosts_by_reason, key=lambda reason: reason.startswith("the host "))
    shown = [f"{some(sorted(hosts_by_reason[r]))}: {r}." for r in reasons[:_MOST_REASONS]]
    rest = ["plan.json has the other hosts."] * (len(reasons) > _MOST_REASONS)
    return " ".join(["No host qualifies.", *shown, *rest])
