"""Audit the lines for PCI devices across the cloud.

Hosts often share an overlay that is meant for a few, so a line has to match on one host only.
"""

from collections import defaultdict
from collections.abc import Mapping

from ....module_utils.parameters import DEVICE_SPEC
from ...base.filters import ENABLED, PCI
from ...base.findings import Findings
from ...base.remarks import Remarks
from ...fleet.api import API, ApiPlan
from ...fleet.plan import FleetPlan
from ...host import passthrough
from ...host.passthrough import Line, Passthrough, meaning, spelt
from ...host.state import HostState
from ...kolla.overlays import API_FILE, SCHEDULER_FILE
from ...planner.nova_devices import check_aliases

_OUR_COPY = "our block"


def audit_devices(plan: FleetPlan) -> None:
    states = {name: host.effective for name, host in plan.hosts.items() if host.effective}
    lines = {name: state.passthrough for name, state in states.items()}
    remarks = {
        name: Remarks(plan.hosts[name].findings)
        for name in lines
        if lines[name].specs or lines[name].aliases
    }
    all_seen = len(states) == len(plan.hosts)
    _check_specs(plan, {name: states[name] for name in remarks}, remarks)
    if not plan.api:
        return
    apis, findings = plan.api.lines, Findings(API, plan.findings.items, plan.findings.accepted)
    check_aliases(plan.api.merged, Remarks(findings), API)
    for name in remarks:
        _compare(states[name], plan.api, apis, remarks[name])
    # A host with our aliases has been judged by its entries.
    theirs = [alias for alias in apis.aliases if alias.name not in plan.api.ours]
    if (
        theirs
        and all_seen
        and all(s.survey.pci and s.all_passthrough.known for s in states.values())
    ):
        _check_aliases(theirs, states, findings)
    if apis.aliases and plan.scheduler and PCI in plan.scheduler.choice.off:
        findings.warning(
            "filter-missing",
            f"{apis.aliases[0].place} has an alias, and {ENABLED[1]} lacks {PCI}, so guests are "
            f"sent to hosts without the device and fail there. Add it in {SCHEDULER_FILE}.",
        )


def _check_specs(
    plan: FleetPlan, states: Mapping[str, HostState], remarks: Mapping[str, Findings]
) -> None:
    readers: dict[tuple[str, str], list[str]] = defaultdict(list)
    matches: dict[str, set[str]] = defaultdict(set)
    repeating = set()
    for name, state in states.items():
        pci = state.survey.pci
        # Our block repeats the shared lines, so its copy stands for each of them.
        repeats = DEVICE_SPEC.name in (
            tuning.edit.new_body if (tuning := plan.hosts[name].tuning) else ""
        )
        for spec in state.passthrough.specs:
            text = spelt(spec.fields)
            readers[spec.place, text].append(name)
            repeating.update([spec.place] if repeats else [])
            if not pci or any(
                passthrough.offers(spec.fields, d, pci) for d in pci.devices.values()
            ):
                matches[text].add(_OUR_COPY if repeats else spec.place)
    for (place, text), names in readers.items():
        found = matches[text]
        is_matched = place in found or _OUR_COPY in found or (found and place in repeating)
        for name in () if is_matched else names:
            remarks[name].warning(
                "pci-line-unmatched",
                f"{place} offers {text}, and no host that reads the line has such a device. "
                "Compare it with `lspci -Dnn`, or remove it.",
            )


def _check_aliases(
    aliases: list[Line], states: Mapping[str, HostState], findings: Findings
) -> None:
    offered = {device for state in states.values() for device in state.offered}
    for alias in aliases:
        if any(passthrough.asks_for(alias.fields, device) for device in offered):
            continue
        kinds = sorted({d.type for d in offered if passthrough.has_ids(alias.fields, d)})
        findings.warning(
            "pci-line-unmatched",
            f"{alias.place} has the alias {spelt(alias.fields)}, which matches no device that a "
            "host offers, so its flavors find no host. "
            + (
                f'Write "device_type": "{kinds[0]}" in it.'
                if kinds
                else "Compare its IDs with those of device_spec, or remove it."
            ),
        )


def _compare(state: HostState, api: ApiPlan, apis: Passthrough, remarks: Findings) -> None:
    """The API reads an alias when a guest is created, and the host when one moves there."""
    own = state.passthrough
    for name, lines in own.by_name.items():
        others = apis.by_name.get(name)
        # Ours differ only while the host's change waits, which the plan says.
        if (others and meaning(others) == meaning(lines)) or not (own.known and apis.known):
            continue
        if name in api.ours and lines[0].place.startswith(f"nova/{remarks.subject}/nova-compute"):
            continue
        there = f"{others[0].place} has {spelt(others[0].fields)}" if others else "there is none"
        remarks.warning(
            "pci-alias-differs",
            f"{lines[0].place} has the alias {spelt(lines[0].fields)}, and for nova-api {there}. "
            f"Write the same line in {API_FILE}, or use novatune_pci_devices.",
        )
    for name in sorted(apis.by_name.keys() - {*own.by_name, *api.ours}) if own.known else ():
        lines = apis.by_name[name]
        if any(passthrough.asks_for(a.fields, device) for a in lines for device in state.offered):
            remarks.warning(
                "pci-alias-differs",
                f"{lines[0].place} has the alias {name} for nova-api, and this host offers the "
                "device without it, so no such guest can be resized onto it. Write the same line "
                "in nova/nova-compute.conf.",
            )
