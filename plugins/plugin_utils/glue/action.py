"""The base of the actions that run once for the whole fleet."""

import gc
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.api import ApiError
from ..fleet import work
from ..fleet.plan import FleetPlan, plan_fleet
from ..host import guests, refresh
from ..host.surveys import NewerSurveyError
from ..planner.inputs import InventoryHost, Repository, without_misread_numbers
from ..planner.intent import LOCATIONS
from ..planner.locations import LocationError, Locations, find_locations
from ..variables.fleet import FleetIntent
from ..verbs.audit.fleet import audit_fleet
from . import runs, secrets
from .bundle import Bundle, BundleError, gather
from .config_host import ConfigHost
from .inventory import Inventory, refuse_intent_on_the_play
from .progress import Progress
from .rendering import attempt, native

SURVEY_RESULT = "__novatune_survey"
# The keys of results that are for people, and those with texts that a later task needs as they are.
_SHOWN, _HANDED_ON = ("diff", "hosts", "msg", "refusals"), ("cloud", "jobs", "stop_file")


@contextmanager
def api_failure(message: str) -> Iterator[None]:
    """Fail the action with this message, in which {} is the cause."""
    try:
        yield
    except ApiError as error:
        raise AnsibleActionFail(message.format(str(error).rstrip("."))) from None


class FleetAction(ActionBase):  # type: ignore[misc]
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {}
    TAKES_TURN: ClassVar[bool] = False
    """Whether it plans a change, which a run with other intent could undo."""

    inventory: Inventory
    progress: Progress

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # Nearly all that a task's process makes is needed to its end, so look for garbage seldom.
        gc.freeze()
        gc.set_threshold(100_000)
        result: dict[str, Any] = super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec(argument_spec=self.ARGUMENTS)
        self._variables = task_vars or {}
        self.inventory = Inventory(self._variables)
        try:
            with Progress(self._task, self._variables) as self.progress:
                result |= {"changed": False} | self.act(arguments)
        except (AnsibleActionFail, LocationError) as error:
            failure = secrets.MASK.text(str(error))
        else:
            shown = {key: secrets.MASK.within(result[key]) for key in _SHOWN if key in result}
            sealed = {key: secrets.seal(result[key]) for key in _HANDED_ON if key in result}
            return result | shown | sealed
        # Out here, so that a traceback does not show the first error too.
        raise AnsibleActionFail(failure)

    @property
    def host(self) -> str:
        """Under `run_once`, the play's first."""
        return str(self._variables["inventory_hostname"])

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @cached_property
    def bundle(self) -> Bundle | None:
        intent = self.inventory.fleet_intent
        # The guard alone takes none of the operator's additions.
        wanted = intent if intent.external_scheduler else FleetIntent()
        return gather(wanted) if intent.wants_plugin else None

    def show(self, lines: Iterable[str]) -> None:
        text = "\n".join(lines).strip("\n")
        if text:
            Display().display(secrets.MASK.text(text))

    def rendered(self, names: Iterable[str]) -> dict[str, object]:
        """Of these variables, those that the task has."""
        written, public = self._variables, self.inventory.public_names
        return {
            name: secrets.learn(
                name, attempt(self._templar.template, written[name]), written, public
            )
            for name in names
            if name in written
        }

    def result(self, name: str) -> dict[str, Any]:
        """Results are never rendered: they hold names that tenants have chosen."""
        result: dict[str, Any] = secrets.unseal(native(self._variables.get(name, {})))
        return result

    def call(self, module: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        return dict(self._execute_module(module, dict(arguments), task_vars=self._variables))

    @cached_property
    def locations(self) -> Locations:
        on_the_play = self.inventory.set_on_the_play(self._task.get_play().vars)
        refuse_intent_on_the_play(on_the_play)
        overrides = self.rendered(name for name in LOCATIONS if name in on_the_play)
        settings = {
            name: {**host.settings, **overrides} for name, host in self.inventory.hosts.items()
        }
        return find_locations(
            settings or {"the play": overrides}, os.getcwd(), self.inventory.folder
        )

    def connect(self) -> ConfigHost:
        locations = self.locations
        if self._task.delegate_to != locations.config_host:
            raise AnsibleActionFail(
                f"novatune_config_host is {locations.config_host} for some hosts, but this task "
                f"went to {self._task.delegate_to}. Set it once, in group_vars/all."
            )
        if self.check_mode or not self.TAKES_TURN:
            return ConfigHost(locations, self.call)
        turn = runs.turn() or runs.Turn(self.inventory.intent_digest(), time.time())
        return ConfigHost(locations, self.call, runs.Claim(locations.config_dir, turn))

    def take_in(self, hosts: Iterable[str]) -> None:
        """From now on, plan these beside the hosts of a rollout's batch."""
        self.inventory = Inventory(self._variables, hosts)

    def plan(self, config_host: ConfigHost, *, audited: bool = False) -> FleetPlan:
        """The audit decides nothing, so only those who show it ask for it."""
        computes, schedulers, repository = self.inputs(config_host)
        plan = plan_fleet(computes, schedulers, repository)
        if audited:
            audit_fleet(plan, computes, schedulers, self.inventory.all_names, repository)
        return plan

    def inputs(
        self, config_host: ConfigHost
    ) -> tuple[list[InventoryHost], list[InventoryHost], Repository]:
        """Return the compute hosts, the schedulers and the files that a plan is made from."""
        inventory = self.inventory
        repository = config_host.read_repository(inventory)
        try:
            version = self.bundle.version if self.bundle else None
            external = replace(repository.external, version=version)
        except BundleError as error:
            external = replace(repository.external, bundle_error=str(error))
        left_out = set(inventory.compute_names).difference(inventory.selected)
        repository = replace(repository, external=external, left_out=left_out)
        repository = replace(repository, cpu_pools=inventory.cpu_pools)
        if self.check_mode:
            # A dry run has not saved its surveys, and plans on them all the same.
            unsaved, _ = self.refreshed_surveys(dict(repository.surveys))
            repository = replace(
                repository,
                surveys={**repository.surveys, **unsaved},
                guests={**repository.guests, **self.fresh_guests()},
            )
        hosts = without_misread_numbers(inventory.hosts, repository.variable_files)
        computes = [hosts[name] for name in inventory.planned_names]
        schedulers = [hosts[name] for name in inventory.scheduler_names]
        return computes, schedulers, repository

    @cached_property
    def surveyed(self) -> dict[str, dict[str, Any]]:
        """What host_survey has just said, by host."""
        inventory = self.inventory
        return {
            host: inventory.registered(host, SURVEY_RESULT) for host in inventory.selected_members
        }

    def fresh_guests(self) -> dict[str, str]:
        """Return the texts to save for the compute hosts just surveyed."""
        computes = set(self.inventory.compute_names)
        return {
            host: guests.dump(result["guests"], datetime.fromtimestamp(result["asked_at"], UTC))
            for host, result in self.surveyed.items()
            if host in computes and result.get("guests")
        }

    def refreshed_surveys(
        self, saved: dict[str, str | None]
    ) -> tuple[dict[str, str], dict[str, str]]:
        """Return the texts to save for the hosts just surveyed, and the reasons not to."""
        texts, refusals = {}, {}
        for host, result in self.surveyed.items():
            try:
                if result.get("survey"):
                    texts[host] = refresh.refreshed(result["survey"], saved.get(host))
            except NewerSurveyError as error:
                refusals[host] = f"{host}: survey/{host}.json {error} [survey-invalid]"
        return texts, refusals

    def blame_schedulers(self, message: str) -> dict[str, str]:
        """Some host must fail for the run to: the schedulers, or else the first there is."""
        inventory = self.inventory
        return dict.fromkeys(inventory.selected_schedulers or inventory.selected[:1], message)

    def scheduler_refusals(self, plan: FleetPlan) -> dict[str, str]:
        is_planned = plan.scheduler and plan.api
        return {} if is_planned else self.blame_schedulers(work.refusal(plan.findings))
