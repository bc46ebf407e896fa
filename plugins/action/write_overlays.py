"""Plan the fleet, and write what Kolla is to deploy for one service."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.intent.locations import Locations
from ..plugin_utils.kolla.editor import Edit
from ..plugin_utils.planner.fleet import SCHEDULER, FleetPlan
from ..plugin_utils.report import text, work
from ..plugin_utils.report.next_steps import Written

COMPUTE, PROMETHEUS = "nova-compute", "prometheus"


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {
        "service": {"type": "str", "required": True, "choices": [COMPUTE, SCHEDULER, PROMETHEUS]},
    }

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        service, config_host = arguments["service"], self.connect()
        plan = self.plan(config_host)
        edits = {
            owner: (path, edit)
            for owner, (path, edit) in self._edits(service, plan, config_host.locations).items()
            if edit.after != edit.before
        }
        changes = {owner: Change(path, e.after, e.before) for owner, (path, e) in edits.items()}
        written = config_host.write(list(changes.values()))
        self.show(text.files_changed(written.changed, check_mode=self.check_mode))

        failures = written.refusals(changes)
        if service == COMPUTE:
            refusals = work.host_refusals(plan, self.inventory.selected_computes) | failures
        elif failures:
            refusals = self.blame_schedulers(" ".join(failures.values()))
        else:
            refusals = self.scheduler_refusals(plan)
        return {
            "changed": bool(written.changed),
            # The block alone, since the operator's lines around it may hold secrets.
            "diff": [
                text.diff(p, e.old_body, e.new_body) for p, e in edits.values() if self._task.diff
            ],
            "refusals": refusals,
            "written": self._concerned(service, plan, changes, written.changed)._asdict(),
        }

    def _concerned(
        self, service: str, plan: FleetPlan, changes: dict[str, Change], paths: list[str]
    ) -> Written:
        if service != COMPUTE:
            return Written(
                paths, self.inventory.scheduler_names * (service == SCHEDULER and bool(paths)), []
            )
        done = set(paths)
        hosts = [host for host, change in changes.items() if change.path in done]
        impacts = {host: plan.hosts[host].impact for host in hosts}
        return Written(paths, hosts, [h for h, i in impacts.items() if i and i.takes == "reboot"])

    def _edits(
        self, service: str, plan: FleetPlan, where: Locations
    ) -> dict[str, tuple[str, Edit]]:
        """Return each file's path and edit, by whom it is for."""
        if service == COMPUTE:
            tunings = {host: plan.hosts[host].approved for host in self.inventory.selected_computes}
            return {h: (where.overlay(t.edit.file), t.edit) for h, t in tunings.items() if t}
        if plan.scheduler is None:
            return {}
        overlay = plan.scheduler.edit if service == SCHEDULER else plan.scheduler.rules
        volumes = plan.scheduler.volumes if service == SCHEDULER else {}
        return {
            **{host: (where.inventory(edit.file), edit) for host, edit in volumes.items()},
            service: (where.overlay(overlay.file), overlay),
        }
