"""Hold what each host will have, whoever wrote it, to the rules that a plan must keep."""

from collections.abc import Sequence

from ...base.findings import Findings
from ...base.remarks import Remarks
from ...fleet.plan import FleetPlan
from ...planner.inputs import InventoryHost, Repository, is_safe_name
from .devices import audit_devices
from .host import audit_host
from .likes import compare_with_likes
from .repository import check_departed, check_extra_vars, check_ignored_files
from .scheduler import audit_scheduler

REPOSITORY = "configuration"


def audit_fleet(
    plan: FleetPlan,
    computes: Sequence[InventoryHost],
    schedulers: Sequence[InventoryHost],
    inventory: Sequence[str],
    repository: Repository,
) -> None:
    """Add to the plan's findings. `inventory` names all hosts, in Kolla's groups or not."""
    for host in computes:
        fits = plan.flavors.fits.get(host.name, ())
        audit_host(plan.hosts[host.name], repository.as_kolla_sees(host).variables, fits)
    audit_devices(plan)
    compare_with_likes(plan.hosts)

    seen = [repository.as_kolla_sees(host) for host in schedulers if is_safe_name(host.name)]
    audit_scheduler(plan, seen, repository.tree, Remarks(plan.findings))
    findings = Findings(REPOSITORY, plan.findings.items, plan.findings.accepted)
    check_ignored_files(repository.listing, inventory, plan.hosts.keys(), findings)
    members = {host.name for host in (*computes, *schedulers)}
    check_departed(repository.surveyed, members, repository.listing, findings)
    said = [finding for host in plan.hosts.values() for finding in host.findings.items]
    check_extra_vars(repository.variable_files, [*computes, *schedulers], said, Remarks(findings))
