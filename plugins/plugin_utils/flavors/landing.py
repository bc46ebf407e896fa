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
            "The flavor is pinned and has no page size. Some releases of Nova then count a node's "
            "hugepages as free memory for it, and the kernel kills a guest when that node runs "
            "out. Give it page_size: small, for ordinary memory.",
        )
    overfull = [(hosts, fit) for _, hosts, fit in reached if fit.ordinary_count is not None]
    if overfull and request.page_size is None:
        hosts, worst = max(overfull, key=lambda item: item[1].count - (item[1].ordinary_count or 0))
        findings.warning(
            "flavor-exceeds-ordinary-memory",
            f"Nova admits {worst.count} guests of this flavor to {some(hosts)}, whose ordinary "
            f"memory holds {worst.ordinary_count}. Beyond that, the kernel kills guests. Set "
            "novatune_guard_ordinary_memory to true, or keep the flavor away with the extra spec "
            f"{aggregates.HUGEPAGES_SPEC}: false.",
        )
    local = sorted(host for shape, hosts, _ in reached if shape.local_storage for host in hosts)
    if local and aggregates.LOCAL_STORAGE_SPEC not in flavor.specs:
        choice = "true to confirm that, since no other host can hold it"
        if not all(shape.local_storage for shape, _, _ in reached):
            choice = "false to keep them away, or true if they belong there"
        findings.warning(
            "flavor-on-local-disks",
            f"Its guests can land on the local disks of {some(local)}, where an evacuation loses "
            f"their data. Give it local_storage: {choice}.",
        )


def warn_of_emulator_threads(specs: Specs, results: Results, findings: Findings) -> None:
    setless = (hosts for shape, hosts, fit in results if fit.count and not shape.shared_set)
    hosts = sorted(set().union(*setless))
    numa = any(asks_for_numa(*spec) for spec in specs.items())
    if hosts and numa and specs.get("hw:emulator_threads_policy") == "share":
        findings.warning(
            "flavor-key-ignored",
            f"Nova ignores the emulator threads policy share on {some(hosts)}, where no "
            "cpu_shared_set is set, so those threads run on the guest's own CPUs. Leave some "
            "shared CPUs with a novatune_dedicated_percent below 100, or give a pinned flavor the "
            "policy isolate.",
        )


def warn_of_other_flavors(intent: FleetIntent, local: Sequence[str], hosts: int) -> list[Finding]:
    """Where all hosts have local disks, no flavor could avoid them."""
    findings = Findings("aggregates")
    also = ", and unset novatune_aggregates" if intent.aggregates is False else ""
    if 0 < len(local) < hosts:
        findings.warning(
            "flavor-on-local-disks",
            f"Flavors that lack {aggregates.LOCAL_STORAGE_SPEC} can land on the local disks of "
            f"{some(local)}, where an evacuation loses their guests' data. Declare them in "
            f"novatune_flavors with local_storage: false{also}. The plan cannot see the cloud's "
            "other flavors, so then add flavor-on-local-disks to novatune_accept.",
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
