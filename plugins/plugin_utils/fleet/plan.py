"""Plan the whole inventory, from its variables and the files of the configuration repository."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from ..base.findings import Finding, Findings
from ..flavors.adapter import plan_fleet_flavors
from ..flavors.plan import FlavorPlan
from ..host import guests, surveys
from ..host.outcome import HostPlan
from ..host.state import next_state, running_state
from ..kolla import overlays
from ..kolla.editor import BlockEditor
from ..planner.host import Tuning, plan_host
from ..planner.impact import assess
from ..planner.inputs import InventoryHost, Repository, is_safe_name
from ..planner.staging import is_staged, lasting_harms
from ..scheduler.plan import SchedulerPlan, plan_scheduler
from ..variables.parser import parse_intent

SCHEDULER = "nova-scheduler"


@dataclass(frozen=True)
class FleetPlan:
    hosts: dict[str, HostPlan]
    scheduler: SchedulerPlan | None
    """None if it is refused."""
    findings: Findings
    """Those of no one compute host."""
    flavors: FlavorPlan

    @property
    def notices(self) -> tuple[Finding, ...]:
        return self.scheduler.notices if self.scheduler else ()


def plan_fleet(
    computes: Sequence[InventoryHost], schedulers: Sequence[InventoryHost], repository: Repository
) -> FleetPlan:
    computes = sorted(map(repository.as_kolla_sees, computes), key=attrgetter("name"))
    schedulers = sorted((h for h in schedulers if is_safe_name(h.name)), key=attrgetter("name"))
    hosts = {host.name: _plan_compute(host, repository) for host in computes}

    findings, scheduler = Findings(SCHEDULER), None
    with findings.attempt():
        scheduler = plan_scheduler(computes, hosts, schedulers, repository, findings)
    flavors = plan_fleet_flavors(computes, schedulers, hosts)
    findings.items += flavors.findings
    return FleetPlan(hosts, scheduler, findings, flavors)


def _plan_compute(host: InventoryHost, repository: Repository) -> HostPlan:
    findings = Findings(host.name)
    intent = parse_intent(host.settings, findings)
    census = guests.load(repository.guests.get(host.name))
    plan = HostPlan(findings, intent, census.aged(repository.now, intent.guests_max_age))
    with findings.attempt():
        survey = _load_survey(host.name, repository, findings)
        merged = repository.tree.merge(overlays.compute_files(host.name), host.variables)
        written = next_state(survey, merged, survey.kernel.own_boot_args, survey.own_nested_option)
        plan = replace(plan, written=written)
        findings.stop_if_refused()
        tuning = plan_host(
            host.name,
            intent,
            survey,
            repository.tree,
            host.variables,
            repository.variable_files,
            findings,
        )
        repository.require_own_file(tuning.edit, findings)
        return _hold_to_guests(plan, tuning, host, repository)
    return plan


def _load_survey(name: str, repository: Repository, findings: Findings) -> surveys.Survey:
    if not is_safe_name(name):
        findings.refuse(
            "host-name-invalid",
            "A name with a slash or a leading dot cannot name a folder. Rename the host.",
        )
    if name not in repository.surveys:
        findings.refuse(
            "survey-missing", "There is no saved survey. Run novatune.compute.survey on this host."
        )
    try:
        return surveys.load(repository.surveys[name])
    except surveys.SurveyError as error:
        findings.refuse("survey-invalid", f"survey/{name}.json {error}")


def _hold_to_guests(
    plan: HostPlan, tuning: Tuning, host: InventoryHost, repository: Repository
) -> HostPlan:
    if not plan.written:
        raise AssertionError("only a plan that writes is held to guests")
    survey, files = tuning.survey, overlays.compute_files(host.name)
    editor = BlockEditor(repository.tree, tuning.edit.file, host.variables, plan.findings)
    planned = next_state(
        survey, editor.after(tuning.edit, files), tuning.kernel_args, tuning.nested
    )
    running = running_state(survey, plan.written.merged)
    moves = list(filter(None, [tuning.storage.disruption]))
    staged = is_staged(plan.census, running, plan.written, planned, moves, plan.findings)
    # Writing our block deploys nothing, so it must not move what the impact is measured from.
    before = running_state(survey, editor.without_block(files))
    impact = assess(tuning, before, planned, staged=staged, empty=plan.census.empty)
    if impact.takes == "restart" and lasting_harms(plan.census, running, planned):
        impact = replace(impact, takes="drain")
    return replace(plan, tuning=tuning, planned=planned, staged=staged, impact=impact)
