"""Plan the whole inventory, from its variables and the files of the configuration repository."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from ..base.filters import PCI
from ..base.findings import Findings
from ..flavors.adapter import plan_fleet_flavors
from ..flavors.filters import Choice
from ..flavors.plan import FlavorPlan
from ..host.context import PoolChoice
from ..host.outcome import HostPlan
from ..planner.cpu_pools import choose_cpu_models
from ..planner.host import plan_host
from ..planner.inputs import InventoryHost, Repository, is_safe_name
from ..scheduler.guard import is_guarded
from ..scheduler.plan import SchedulerPlan, plan_scheduler
from ..variables.accept import accepted_by_all
from .api import API, ApiPlan, plan_api
from .kayobe import warn_of_kayobe

SCHEDULER = "nova-scheduler"


@dataclass(frozen=True)
class FleetPlan:
    hosts: dict[str, HostPlan]
    scheduler: SchedulerPlan | None
    """None if it is refused."""
    findings: Findings
    """Those of no one compute host."""
    flavors: FlavorPlan
    cpu_pools: Mapping[str, PoolChoice]
    api: ApiPlan | None
    """None if it is refused."""


def plan_fleet(
    computes: Sequence[InventoryHost], schedulers: Sequence[InventoryHost], repository: Repository
) -> FleetPlan:
    computes = sorted(map(repository.as_kolla_sees, computes), key=attrgetter("name"))
    schedulers = sorted((h for h in schedulers if is_safe_name(h.name)), key=attrgetter("name"))
    cpu_pools = choose_cpu_models(computes, repository)
    guarded = is_guarded([*computes, *schedulers], repository)
    repository = replace(repository, cpu_pools=cpu_pools, guarded=guarded)
    hosts = {host.name: plan_host(host, repository) for host in computes}

    # What belongs to no one compute host is accepted by a whole group.
    accepted = accepted_by_all(host.settings for host in computes)
    accepted |= accepted_by_all(host.settings for host in schedulers)
    apis = Findings(API, accepted=accepted)
    api = plan_api(hosts, repository.api_hosts or [h.name for h in schedulers], repository, apis)
    # While the API knows an alias of ours, guests that ask for it must find the right hosts.
    needed = [PCI] if api and api.edit.new_body else []
    findings, scheduler = Findings(SCHEDULER, accepted=accepted), None
    with findings.attempt():
        scheduler = plan_scheduler(computes, hosts, schedulers, repository, findings, needed)
    flavors = plan_fleet_flavors(
        computes,
        schedulers,
        hosts,
        scheduler.choice if scheduler else Choice(),
        api.aliases if api else None,
    )
    weighed = tuple(finding.weighed(accepted) for finding in flavors.findings)
    flavors = replace(flavors, findings=weighed, accepted=accepted)
    findings.items += (*apis.items, *flavors.findings)
    if folder := repository.tree.kayobes:
        warn_of_kayobe(folder, hosts, scheduler, api, Findings("configuration", findings.items))
    return FleetPlan(hosts, scheduler, findings, flavors, cpu_pools, api)
