"""Plan the whole inventory, from its variables and the files of the configuration repository."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..findings import Findings
from ..intent.parser import check_names, parse_intent
from ..kolla import overlays
from ..kolla.editor import Edit
from ..surveys import model
from .host import Tuning, plan_host
from .scheduler import SchedulerPlan, plan_scheduler

SCHEDULER = "nova-scheduler"


@dataclass(frozen=True)
class InventoryHost:
    name: str
    settings: Mapping[str, object]
    """Its novatune_* variables, rendered."""
    variables: Mapping[str, object] = field(default_factory=dict)
    """All its variables as written, for the Jinja in overlays."""


@dataclass(frozen=True)
class Repository:
    surveys: Mapping[str, str]
    """The saved text, by host."""
    tree: overlays.OverlayTree
    targets: Mapping[str, str] = field(default_factory=dict)
    """Where each overlay really is, once symlinks are followed."""


@dataclass(frozen=True)
class HostPlan:
    findings: Findings
    tuning: Tuning | None

    @property
    def status(self) -> Literal["ok", "refused"]:
        return "ok" if self.tuning else "refused"


@dataclass(frozen=True)
class FleetPlan:
    hosts: dict[str, HostPlan]
    scheduler: SchedulerPlan | None
    """None if it is refused."""
    findings: Findings
    """Those of no one compute host."""


def is_safe_name(host: str) -> bool:
    """A host's name becomes a file name."""
    return bool(re.fullmatch(r"[^/\0.][^/\0]*", host))


def plan_fleet(
    computes: Sequence[InventoryHost], schedulers: Sequence[InventoryHost], repository: Repository
) -> FleetPlan:
    aliases = defaultdict(list)
    for file, target in repository.targets.items():
        aliases[target].append(file)

    def require_own_file(edit: Edit, findings: Findings) -> None:
        others = [
            file for file in aliases[repository.targets.get(edit.file, "")] if file != edit.file
        ]
        if others and (edit.old_body or edit.new_body):
            findings.refuse(
                "overlay-shared",
                f"Through a symlink, {edit.file} is the same file as {others[0]}, so our block "
                "would reach further than it should. Replace the link with a copy.",
            )

    hosts = {}
    for host in sorted(computes, key=lambda host: host.name):
        findings = Findings(host.name)
        hosts[host.name] = HostPlan(findings, None)
        with findings.attempt():
            tuning = _plan_compute(host, repository, findings)
            require_own_file(tuning.edit, findings)
            hosts[host.name] = HostPlan(findings, tuning)

    findings = Findings(SCHEDULER)
    scheduler = None
    with findings.attempt():
        wanted = [
            name for plan in hosts.values() if plan.tuning for name in plan.tuning.scheduler_filters
        ]
        for host in sorted(schedulers, key=lambda host: host.name):
            if host.name not in hosts:
                wanted += _filters_of_scheduler(host, findings)
        findings.stop_if_refused()
        planned = plan_scheduler(
            wanted,
            sorted(host.name for host in schedulers if is_safe_name(host.name)),
            repository.tree,
            findings,
            keep_present=not all(plan.tuning for plan in hosts.values()),
        )
        require_own_file(planned.edit, findings)
        scheduler = planned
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
    return plan_host(host.name, intent, survey, repository.tree, host.variables, findings)


def _filters_of_scheduler(host: InventoryHost, findings: Findings) -> tuple[str, ...]:
    """What a scheduler inherits of the compute hosts' intent is none of its business."""
    own = Findings(host.name, findings.items)
    check_names(host.settings, own)
    name = "novatune_scheduler_filters"
    return parse_intent({name: host.settings.get(name)}, own).scheduler_filters
