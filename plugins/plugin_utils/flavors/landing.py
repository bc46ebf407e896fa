"""Warn of where flavors would land, or say why one lands nowhere."""

from collections import defaultdict
from collections.abc import Sequence

from ..base.findings import Finding, Findings
from ..base.words import some
from ..variables.flavor_model import Flavor, Specs
from ..variables.fleet import FleetIntent
from . import aggregates
from .filters import asks_for_numa
from .fit import Fit
from .rules import Request
from .shape import HostShape

Results = Sequence[tuple[HostShape, list[str], Fit]]
"""One flavor's fit on each shape, with the hosts that have that shape."""

_MOST_REASONS = 3


def warn_of_landing(
    flavor: Flavor,
    request: Request,
    results: Results,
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


def warn_of_emulator_threads(specs: Specs, results: Results, findings: Findings) -> None:
    setless = (hosts for shape, hosts, fit in results if fit.count and not shape.shared_set)
    hosts = sorted(set().union(*setless))
    numa = any(asks_for_numa(*spec) for spec in specs.items())
    if hosts and numa and specs.get("hw:emulator_threads_policy") == "share":
        findings.warning(
            "flavor-key-ignored",
            f"Nova ignores the emulator threads policy share on {some(hosts)}, for want of a "
            "cpu_shared_set, so those threads run on the guest's own CPUs. Leave some shared CPUs "
            "with a novatune_dedicated_percent below 100, or give a pinned flavor isolate.",
        )


def warn_of_other_flavors(intent: FleetIntent, local: Sequence[str], hosts: int) -> list[Finding]:
    """Where all hosts have local disks, no flavor could avoid them."""
    findings = Findings("aggregates")
    also = ", and unset novatune_aggregates" if intent.aggregates is False else ""
    if 0 < len(local) < hosts:
        findings.warning(
            "flavor-on-local-disks",
            f"Flavors that lack {aggregates.LOCAL_STORAGE_SPEC} can land on the local disks of "
            f"{some(local)}, which an evacuation loses. Declare them in novatune_flavors with "
            f"local_storage: false{also}.",
        )
    return findings.items


def why_nowhere(results: Results, *, in_plan: bool = True) -> str:
    hosts_by_reason: dict[str, list[str]] = defaultdict(list)
    for _, hosts, result in results:
        hosts_by_reason[result.reason] += hosts
    # A host of the wrong kind says the least about the flavor.
    reasons = sorted(hosts_by_reason, key=lambda reason: reason.startswith("the host "))
    shown = [f"{some(sorted(hosts_by_reason[r]))}: {r}." for r in reasons[:_MOST_REASONS]]
    rest = ["plan.json has the other hosts."] if in_plan and reasons[_MOST_REASONS:] else []
    return " ".join(["No host qualifies.", *shown, *rest])
