"""Plan the whole inventory, from its variables and the files of the configuration repository."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from ..findings import Findings
from ..intent.parser import parse_intent
from ..surveys import model
from .host import HostPlan, Tuning, plan_host
from .inputs import InventoryHost, Repository, is_safe_name
from .scheduler import SchedulerPlan, plan_scheduler

SCHEDULER = "nova-scheduler"


@dataclass(frozen=True)
class FleetPlan:
    hosts: dict[str, HostPlan]
    scheduler: SchedulerPlan | None
    """None if it is refused."""
    findings: Findings
    """Those of no one compute host."""


def plan_fleet(
    computes: Sequence[InventoryHost], schedulers: Sequence[InventoryHost], repository: Repository
) -> FleetPlan:
    computes = sorted(computes, key=attrgetter("name"))
    schedulers = sorted((h for h in schedulers if is_safe_name(h.name)), key=attrgetter("name"))
    hosts = {}
    for host in computes:
        findings = Findings(host.name)
        hosts[host.name] = HostPlan(findings, None)
        with findings.attempt():
            hosts[host.name] = HostPlan(findings, _plan_compute(host, repository, findings))

    findings, scheduler = Findings(SCHEDULER), None
    with findings.attempt():
        scheduler = plan_scheduler(computes, hosts, schedulers, repository, findings)
    return FleetPlan(hosts, scheduler, findings)


def _plan_compute(host: InventoryHost, repository: Repository, findings: Findings) -> Tuning:
    intent = parse_intent(host.settings, findings)
    if not is_safe_name(host.name):
        findings.refuse(
            "host-name-invalid",
            "A name with a slash or a leading dot cannot name a folder. Rename the host.",
        )
    if host.name not in repository.surveys:
        findings.refuse(
            "survey-missing", "There is no saved survey. Run novatune.compute.survey on this host."
        )
    try:
        survey = model.load(repository.surveys[host.name])
    except model.SurveyError as error:
        findings.refuse("survey-invalid", f"survey/{host.name}.json {error}")
    findings.stop_if_refused()
    tuning = plan_host(
        host.name, intent, survey, repository.tree, host.variables, repository.external, findings
    )
    repository.require_own_file(tuning.edit, findings)
    return tuning
