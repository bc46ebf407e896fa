"""Plan all that concerns the schedulers: their overlay, and the plugin's volumes and rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ...module_utils import scheduler_code
from ...module_utils.parameters import SHARED_SET
from ..base.filters import NUMA
from ..base.findings import Findings
from ..flavors.filters import Choice, choose
from ..flavors.plan import scheduler_filters
from ..host import surveys
from ..host.outcome import HostPlan
from ..host.state import HostState, running_state
from ..kolla.editor import Edit
from ..planner.inputs import InventoryHost, Repository, is_safe_name
from ..planner.intent import SCHEDULER_FILTERS, parse_intent
from ..variables.accept import ACCEPT
from ..variables.fleet import FleetIntent, parse_fleet_intent
from . import rules, volumes
from .overlay import plan_overlay, standing


@dataclass(frozen=True)
class SchedulerPlan:
    filters: tuple[str, ...]
    """Ours alone, and without the plugin's."""
    edit: Edit
    rules: Edit
    volumes: dict[str, Edit]
    """By scheduler host, in the inventory folder."""
    version: str | None
    """Of the plugin's code, if that is wanted."""
    versions_in_use: dict[str, list[str]]
    """For each scheduler host whose code we look after: what Kolla's variables refer to."""
    choice: Choice
    """Of the filters that read flavors."""
    drops_numa: bool
    """Whether it takes away our filter for pinned CPUs and pages."""
    load_aware: bool = False
    guards: bool = False
    """What the plugin is there for: to place by load, to guard ordinary memory, or both."""


def plan_scheduler(
    computes: Sequence[InventoryHost],
    plans: Mapping[str, HostPlan],
    schedulers: Sequence[InventoryHost],
    repository: Repository,
    findings: Findings,
    needed: Sequence[str] = (),
) -> SchedulerPlan:
    """Call this within `findings.attempt()`. `needed` are filters beside those of the intent."""
    intent = parse_fleet_intent({h.name: h.settings for h in (*computes, *schedulers)}, findings)
    wanted = [name for p in plans.values() if p.tuning for name in p.tuning.scheduler_filters]
    wanted += (*scheduler_filters(intent), *needed)
    for host in schedulers:
        if host.name not in plans:
            wanted += _filters_of_scheduler(host, findings)
    if intent.wants_plugin:
        _check_plugin(intent, schedulers, repository, findings)
    findings.stop_if_refused()

    edits, in_use = {}, {}
    for host in schedulers:
        installed = installed_versions(repository.surveys.get(host.name))
        edit = volumes.plan_volume(
            host.name, installed, repository.external, repository.variable_files, findings
        )
        edits[host.name] = edit
        if intent.wants_plugin or installed:
            # The inventory of this run may be an older copy of the repository's, as in OSISM.
            seen = (host.variables.get(name) for name in volumes.VARIABLES)
            texts = (edit.old_body, edit.new_body, *map(str, seen))
            in_use[host.name] = sorted(set(scheduler_code.versions_in(" ".join(texts))))

    misspelt = any(e.code == "variable-unknown" for p in plans.values() for e in p.findings.errors)
    if misspelt and not intent.wants_plugin and any(e.old_body for e in edits.values()):
        findings.refuse(
            "variable-unknown",
            "A host has an unknown variable, which may be a misspelt novatune_external_scheduler "
            "or novatune_guard_ordinary_memory, so the scheduler's files are left as they are. "
            "Correct that variable's name.",
        )

    members = {host.name for host in (*computes, *schedulers)}
    written, theirs = standing([host.name for host in schedulers], repository.tree, findings)
    choice = choose(wanted, written, theirs, repository.flavors, findings)
    overlay = plan_overlay(
        [name for name in (*wanted, *choice.kept) if name not in choice.waiting],
        intent if any(edit.new_body for edit in edits.values()) else None,
        [host.name for host in schedulers],
        repository.tree,
        findings,
        still_needed=partial(_still_needed, plans, members, repository),
    )
    repository.require_own_file(overlay.edit, findings)
    return SchedulerPlan(
        filters=overlay.filters,
        edit=overlay.edit,
        rules=_plan_rules(intent, plans, repository, findings),
        volumes=edits,
        version=repository.external.version,
        versions_in_use=in_use,
        choice=choice,
        drops_numa=NUMA in written and NUMA not in overlay.filters,
        load_aware=intent.external_scheduler,
        guards=intent.wants_guard,
    )


def _still_needed(
    plans: Mapping[str, HostPlan], members: set[str], repository: Repository, name: str
) -> bool:
    """Whether a filter that no intent asks for any more must stay.

    A host that is held back, or has left the inventory or changed its name, may need any.
    """
    held_back = not plans or not all(plan.approved for plan in plans.values())
    if held_back or not members.issuperset(repository.surveyed):
        return True
    return name == NUMA and any(
        _places_by_node(plan, host in repository.left_out) for host, plan in plans.items()
    )


def _places_by_node(plan: HostPlan, left_out: bool) -> bool:
    """Whether it has or may get guests that need CPUs or pages of their own, after this run."""
    if not plan.written or not plan.planned:
        return True
    # Its boot entry stays as it is, until `tune` runs.
    files = plan.written if left_out else plan.written.with_conf_of(plan.planned)
    states = (files, running_state(files.survey, files.merged))
    bound = any(part.node is not None for guest in plan.census.guests for part in guest.memory)
    offers = any(s.dedicated or not s.sets_known or s.capacity.hugepages_mb for s in states)
    return bound or bool(plan.census.gaps) or offers


def installed_versions(survey_text: str | None) -> tuple[str, ...] | None:
    """None without a survey that can be read."""
    try:
        return surveys.load(survey_text or "").scheduler_code
    except surveys.SurveyError:
        return None


def _filters_of_scheduler(host: InventoryHost, findings: Findings) -> tuple[str, ...]:
    """What a scheduler inherits of the compute hosts' intent is none of its business."""
    own = {name: host.settings.get(name) for name in (SCHEDULER_FILTERS.name, ACCEPT.name)}
    settings = dict.fromkeys(host.settings) | own
    return parse_intent(settings, Findings(host.name, findings.items))[SCHEDULER_FILTERS]


def _check_plugin(
    intent: FleetIntent,
    schedulers: Sequence[InventoryHost],
    repository: Repository,
    findings: Findings,
) -> None:
    files = repository.variable_files
    asked = "external_scheduler" if intent.external_scheduler else "guard_ordinary_memory"
    if error := repository.external.bundle_error:
        findings.error("scheduler-plugin-invalid", error)
    if not schedulers:
        findings.error(
            "variables-conflict",
            f"novatune_{asked} is true, but the group nova-scheduler has no host. "
            "Use the inventory that Kolla uses.",
        )
    elif files.host_vars is None:
        findings.error(
            "variables-conflict",
            f"novatune_{asked} is true, and its volume goes into host_vars. Set "
            "novatune_inventory_dir to the folder that has host_vars, on novatune_config_host.",
        )
    volumes.check_extra_vars(files, findings)
    if intent.external_scheduler:
        rules.check_delivery(files, repository.tree.text(rules.OWN_CONFIGURATION), findings)


def _plan_rules(
    intent: FleetIntent,
    plans: Mapping[str, HostPlan],
    repository: Repository,
    findings: Findings,
) -> Edit:
    hosts = [
        _rule_host(name, plan.effective)
        for name, plan in plans.items()
        if intent.external_scheduler and is_safe_name(name)
    ]
    return rules.plan_rules(intent, hosts, repository.tree.text(rules.FILE), findings)


def _rule_host(name: str, state: HostState | None) -> rules.RuleHost:
    """Go by the overlays as they will be, which also covers refused hosts and sets not ours."""
    if state is None:
        return rules.RuleHost(name, None, frozenset(), False)
    dedicated_only = not state.floating and SHARED_SET not in state.unknown
    return rules.RuleHost(name, state.survey.hostname, state.legacy or state.shared, dedicated_only)
