"""The steps from the cloud as it is to the cloud as it is wanted. None deletes anything."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ..base.findings import Finding, Findings
from ..base.words import some
from ..variables.flavor_model import AGGREGATE_SCOPE, FLAVOR_INTENT, Flavor, Image, Specs
from . import aggregates, remarks, rules
from .checks import boots_with
from .cloud import Cloud, Resource, Step, changes, image_properties, lines, specs_of
from .keys import UnbootableError
from .membership import Membership, plan_membership
from .present import Hosts, demands, judge, matches
from .wanted import Wanted

# On a declared flavor these follow the declaration. Any other key that it lacks is left alone.
_OURS = (*(f"hw:{key}" for key in FLAVOR_INTENT.values()), *aggregates.SPECS)
_FIXED = ("id", "vcpus", "ram", "disk", "ephemeral", "swap", "is_public")


def reconcile(wanted: Wanted, cloud: Cloud) -> tuple[list[Step], list[Finding]]:
    """Hosts join their aggregates first, so that no flavor asks for one that lacks them."""
    found: list[Finding] = []
    membership = plan_membership(wanted, cloud, found)
    steps = list(membership.steps)
    for flavor in wanted.flavors:
        findings = Findings(f"flavor {flavor.name}", found)
        with findings.attempt():
            steps += _declared(flavor, wanted, cloud, membership, findings)
    for image in wanted.images:
        findings = Findings(f"image {image.label}", found)
        with findings.attempt():
            steps += _image(image, wanted, cloud, findings)

    declared = {name.lower() for name in wanted.declared}
    others = [flavor for flavor in cloud.flavors if flavor["name"].lower() not in declared]
    hosts = Hosts(wanted, cloud)
    for other in others:
        findings = Findings(f"flavor {other['name']}", found, frozenset(wanted.accepted))
        judge(other, hosts, wanted.filters.off, findings)
    findings = Findings("other flavors", found)
    if wanted.tag_existing:
        steps += _tag_unpinned(others, membership, findings)
    if wanted.with_filter:
        _warn_of_unmatched({f["name"]: specs_of(f) for f in others}, membership, findings)
    return steps, found


def _declared(
    flavor: Flavor, wanted: Wanted, cloud: Cloud, membership: Membership, findings: Findings
) -> list[Step]:
    present = _find(flavor, cloud, findings)
    if present is None:
        if flavor.name in wanted.homeless:
            findings.refuse(
                "flavor-fits-nowhere",
                "It is not created, since no host could run it. The plan above says why.",
            )
        _warn_of_unmatched({"It": flavor.specs} if wanted.with_filter else {}, membership, findings)
        return [_create(flavor)]

    _require_same(flavor, present, findings)
    old = specs_of(present)
    dropped = {*_OURS, *dict(flavor.extra_specs)}
    new = {key: value for key, value in old.items() if key not in dropped} | flavor.specs
    try:
        rules.request(flavor.vcpus, flavor.ram, new)
    except UnbootableError as error:
        findings.refuse(
            "flavor-invalid",
            f"With the extra specs that it has in Nova: {error} To take one away, give it the "
            "value null under extra_specs.",
        )
    remarks.name_specs({key: old[key] for key in old if key not in dropped}, findings)
    tags = {
        key: new[key]
        for key in aggregates.SPECS
        if wanted.with_aggregates and key in new and new[key] != old.get(key)
    }
    if _must_wait(tags, "Its change", membership, findings):
        return []
    if flavor.name in wanted.homeless and new != old:
        findings.refuse(
            "flavor-fits-nowhere",
            "It is not changed, since no host could then run it. The plan above says why.",
        )
    _warn_of_unmatched({"It": new} if wanted.with_filter else {}, membership, findings)
    return [_set_specs(present, new, bool(tags))] if new != old else []


def _find(flavor: Flavor, cloud: Cloud, findings: Findings) -> Resource | None:
    """The module takes a name for an id and an id for a name, and replaces what it finds."""
    ours = {flavor.name.lower(), (flavor.id or flavor.name).lower()}
    named = [other for other in cloud.flavors if other["name"].lower() == flavor.name.lower()]
    for other in () if named else cloud.flavors:
        if ours & {other["id"].lower(), other["name"].lower()}:
            findings.refuse(
                "flavor-differs",
                f"Its name or id is taken by the flavor {other['name']}, whose id is "
                f"{other['id']}. Choose another name or id.",
            )
    return named[0] if named else None


def _require_same(flavor: Flavor, present: Resource, findings: Findings) -> None:
    differences = [
        f"{name} is {present[name]} and not {getattr(flavor, name)}"
        for name in _FIXED
        if getattr(flavor, name) not in (None, present[name] or 0)
    ]
    if differences:
        findings.refuse(
            "flavor-differs",
            f"In Nova its {', '.join(differences)}. Nova cannot change that in an existing "
            "flavor, so it is left as it is. Declare the values that it has, or use another name.",
        )
    if flavor.description not in (None, present["description"]):
        findings.warning(
            "flavor-differs",
            "Nova has another description for it, and we set one only when we create a flavor. "
            "Run `openstack flavor set --description`.",
        )


def _create(flavor: Flavor) -> Step:
    given = {name: getattr(flavor, name) for name in (*_FIXED, "name", "description")}
    fields = {"disk": 0} | {name: value for name, value in given.items() if value is not None}
    arguments: dict[str, Any] = {**fields, "extra_specs": flavor.specs}
    after = [*lines(fields), *lines(flavor.specs)]
    return Step(f"flavor {flavor.name}", "create", "compute_flavor", arguments, after=after)


def _set_specs(present: Resource, specs: Specs, needs_aggregates: bool) -> Step:
    """Given the flavor's own sizes, the module sees no cause to delete it and make it anew."""
    same = {name: present[name] for name in ("id", "name", "vcpus", "ram", "disk")}
    return Step(
        f"flavor {present['name']}",
        changes(specs_of(present), specs),
        "compute_flavor",
        same | {"extra_specs": dict(specs)},
        before=lines(specs_of(present)),
        after=lines(specs),
        needs_aggregates=needs_aggregates,
    )


def _tag_unpinned(others: list[Resource], membership: Membership, findings: Findings) -> list[Step]:
    tag = {aggregates.PINNED_SPEC: "false"}
    untagged = [flavor for flavor in others if _is_untagged_and_shared(specs_of(flavor))]
    names = sorted(flavor["name"] for flavor in untagged)
    if not untagged or _must_wait(tag, f"Tagging {some(names)}", membership, findings):
        return []
    if not membership.offered["pinned", "false"]:
        findings.warning(
            "flavor-matches-no-host",
            f"No host has shared CPUs, so {some(names)} are not tagged. Lower "
            "novatune_dedicated_percent on some.",
        )
        return []
    return [_set_specs(flavor, {**specs_of(flavor), **tag}, True) for flavor in untagged]


def _is_untagged_and_shared(specs: Specs) -> bool:
    return not (
        aggregates.PINNED_SPEC in specs
        or specs.get("hw:cpu_policy") in rules.PINNING
        or any(key.endswith(":PCPU") and value != "0" for key, value in specs.items())
        or rules.is_bare_metal(specs)
    )


def _must_wait(tags: Specs, what: str, membership: Membership, findings: Findings) -> bool:
    for spec, value in tags.items():
        key = spec.removeprefix(AGGREGATE_SCOPE)
        if hosts := membership.stragglers(key, value):
            (name,) = aggregates.asked_for({spec: value})
            findings.warning(
                "flavor-tag-deferred",
                f"{what} waits, since {key}={value} would shut out {some(hosts, 6)}, not yet in "
                f"{name}. Run again once they are planned and within --limit. Add a host that is "
                "not in the inventory to its aggregates yourself.",
            )
            return True
    return False


def _warn_of_unmatched(
    flavors: Mapping[str, Specs], membership: Membership, findings: Findings
) -> None:
    by_demand = defaultdict(list)
    for name, specs in sorted(flavors.items()):
        for demand in _unmatched(specs, membership):
            by_demand[demand].append(name)
    for demand, names in by_demand.items():
        findings.warning(
            "flavor-matches-no-host",
            f"{some(names)} cannot boot while {aggregates.FILTER} is on, since no host is in an "
            f"aggregate with {demand}. Put hosts into one, or take that extra spec away.",
        )


def _unmatched(specs: Specs, membership: Membership) -> Iterator[str]:
    for key, demand in demands(specs):
        values = (v for (k, v), hosts in membership.offered.items() if k == key and hosts)
        if not any(matches(value, demand) for value in values):
            yield f"{key}={demand}"


def _image(image: Image, wanted: Wanted, cloud: Cloud, findings: Findings) -> list[Step]:
    key = "id" if image.id else "name"
    named = {other["id"]: other for other in cloud.images if other[key] == getattr(image, key)}
    if len(named) != 1:
        findings.refuse(
            "image-not-found",
            f"Glance has {len(named)} images of that {key}. "
            + (f"Give the id: {some(sorted(named))}." if named else "Upload it first."),
        )
    (present,) = named.values()
    old = image_properties(present)
    differing = {
        key: value
        for key, value in image.properties
        if old.get(key) != value
        and not (value.lower() in ("true", "false") and old.get(key) == value.lower())
    }
    if not differing or not boots_with(image, old | differing, wanted.flavors, findings):
        return []
    # The module `image` would also make the image private, and reactivate it.
    arguments = {
        "service": "image",
        "type": "image",
        "attributes": {"id": present["id"], "properties": differing},
        "updateable_attributes": ["properties"],
    }
    before = lines({key: old[key] for key in differing if key in old})
    return [
        Step(
            findings.subject,
            changes({}, differing),
            "resource",
            arguments,
            before,
            lines(differing),
        )
    ]
