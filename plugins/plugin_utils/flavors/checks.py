"""Refuse the declared flavors and images that could not boot, whatever the hosts are."""

import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..base.findings import Findings
from ..base.words import some
from ..variables.flavor_model import AGGREGATE_SCOPE, Flavor, Image
from ..variables.fleet import FleetIntent
from . import aggregates, keys, remarks, rules
from .aggregates import needs_aggregate_filter, uses_aggregates
from .keys import UnbootableError
from .rules import Request


def check_flavor(flavor: Flavor, intent: FleetIntent, findings: Findings) -> Request | None:
    try:
        keys.check_spelling(flavor.specs, "hw:")
        request = rules.request(flavor.vcpus, flavor.ram, flavor.specs)
    except UnbootableError as error:
        findings.error("flavor-invalid", str(error))
        return None
    remarks.name_specs(flavor.specs, findings)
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


def check_image(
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
    remarks.name_properties(dict(image.properties), findings)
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
    hint = " Or list the flavors that the image is for, under flavors."
    for reason, names in conflicts.items():
        text = f"It would not boot with {some(names)}: {reason}"
        findings.error(
            "image-conflicts-with-flavor", text + hint if image.flavors is None else text
        )
    return not conflicts
