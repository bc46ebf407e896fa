"""The base of the rollout's actions. The API is reached from the controller."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from ansible.errors import AnsibleActionFail

from ...module_utils.file_batch import pack
from ...module_utils.host import Completed, HostError
from ..base.findings import Finding, Findings
from ..base.words import some
from ..cloud.nova import Nova, Service
from ..destinations import members
from ..destinations.members import Member
from ..destinations.roster import Entry, Fleet
from ..host.context import PoolChoice
from ..report.groups import group_findings
from ..verbs.rollout import settings
from ..verbs.rollout.settings import Settings
from ..verbs.rollout.world import World
from . import runs
from .action import api_failure
from .optional_action import OptionalAction
from .rendering import attempt
from .sdk import Sdk


class RolloutAction(OptionalAction):
    TAKES_TURN = True

    cpu_pools: dict[str, PoolChoice]
    """By the last plan."""

    def take_step(self, arguments: dict[str, Any]) -> dict[str, Any] | None:
        raise NotImplementedError

    @property
    def places(self) -> dict[str, Any]:
        """The `cloud` and the `stop_file`. A batch hands them on, to save reading the inventory."""
        return self.result("__novatune_batch")

    @property
    def subject(self) -> str:
        """Whose failure it is."""
        return self.host

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            with api_failure("The cloud cannot be used: {}. [api-failed]"):
                return self.take_step(arguments) or {}
        except HostError as error:
            raise AnsibleActionFail(f"{self.subject}: {error} [{error.code}]") from None

    @cached_property
    def world(self) -> World:
        return World(
            Nova(Sdk(self.places["cloud"] or None)),
            runs.this_run(),
            runs.is_dead,
            self._execute,
            self.places["stop_file"],
            self.progress.say,
            time.monotonic,
            time.sleep,
        )

    @cached_property
    def fleet(self) -> Fleet:
        notes = self.inventory.schedule
        roster = {name: Entry(*entry) for name, entry in notes["roster"].items()}
        # The run stops at a failure, so all hosts of the earlier batches are finished.
        finished = notes["order"][: min(map(notes["order"].index, self.inventory.selected))]
        return Fleet(roster, self.members, finished)

    @cached_property
    def services(self) -> dict[str, Service]:
        return self.world.nova.services()

    def members(self, hosts: Collection[str]) -> dict[str, Member]:
        self.take_in(hosts := set(hosts))
        plan = self.plan(self.connect())
        self.cpu_pools = dict(plan.cpu_pools)
        found = members.members(plan, self._variables["groups"], self.services)
        # The destinations that could not be surveyed for this host's batch.
        silent, now = self.result("__novatune_looked").get("silent", ()), datetime.now(UTC)
        return {
            name: replace(
                member,
                cell_name=str(self.inventory.hosts[name].variables.get("nova_cell_name") or ""),
                trusted_until=self.world.now() + members.trust_left(member.census, now),
                silent=name in silent,
            )
            for name, member in found.items()
            if name in hosts
        }

    def settings_of(self, host: str, findings: Findings) -> Settings:
        """Of another host than the task's, the play's variables and its own count."""
        names = [settings.PREFIX + key for key in settings.CONVERTERS]
        if host == self.host:
            return settings.parse(self.rendered(names), findings)
        ours, theirs = self.inventory.written(self.host), self._variables["hostvars"][host]
        on_the_play = [name for name in names if self._variables.get(name) != ours.get(name)]
        own = {name: attempt(theirs.get, name) for name in set(names).intersection(theirs)}
        return settings.parse(own | self.rendered(on_the_play), findings)

    def report(self, found: Iterable[Finding]) -> None:
        """Unlike the plan's, these are in no report, so none is left out."""
        errors: list[str] = []
        warnings: list[str] = []
        for group in group_findings(found):
            lines = errors if group.severity == "error" else warnings
            lines += [f"{some(hosts, 10)}: {text} [{group.code}]" for text, hosts in group.texts]
        self.show(f"WARNING {line}" for line in warnings)
        if errors:
            raise AnsibleActionFail("\n".join(errors))

    def _execute(self, command: Sequence[str]) -> Completed:
        result = self.call("novatune.compute.rollout_command", {"request": pack(list(command))})
        if "response" not in result:
            return Completed(127, "", f"{result.get('msg')} {result.get('module_stderr', '')}")
        return Completed(*self.unpack(result["response"]))
