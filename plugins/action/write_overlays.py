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
        edits: list[tuple[str, Edit]] = []
        changed: list[str] = []
        owners: list[str] = []
        failures: dict[str, str] = {}
        for batch in self._edits(service, plan, config_host.locations):
            due = {o: (p, e) for o, (p, e) in batch.items() if e.after != e.before}
            due = {owner: edit for owner, edit in due.items() if owner not in failures}
            changes = {owner: Change(path, e.after, e.before) for owner, (path, e) in due.items()}
            written = config_host.write(list(changes.values()))
            edits += due.values()
            changed += written.changed
            done = set(written.changed)
            owners += [owner for owner, change in changes.items() if change.path in done]
            failures |= written.refusals(changes)
        self.show(text.files_changed(changed, check_mode=self.check_mode))

        if service == COMPUTE:
            refusals = work.host_refusals(plan, self.inventory.selected_computes) | failures
        elif failures:
            refusals = self.blame_schedulers(" ".join(failures.values()))
        else:
            refusals = self.scheduler_refusals(plan)
        return {
            "changed": bool(changed),
            # The block alone, since the operator's lines around it may hold secrets.
            "diff": [text.diff(p, e.old_body, e.new_body) for p, e in edits if self._task.diff],
            "refusals": refusals,
            "written": self._concerned(service, plan, owners, changed)._asdict(),
        }

    def _concerned(
        self, service: str, plan: FleetPlan, owners: list[str], paths: list[str]
    ) -> Written:
        if service != COMPUTE:
            return Written(
                paths, self.inventory.scheduler_names * (service == SCHEDULER and bool(paths)), []
            )
        hosts = list(dict.fromkeys(owners))
        impacts = {host: plan.hosts[host].impact for host in hosts}
        return Written(paths, hosts, [h for h, i in impacts.items() if i and i.takes == "reboot"])

    def _edits(
        self, service: str, plan: FleetPlan, where: Locations
    ) -> list[dict[str, tuple[str, Edit]]]:
        """Return each file's path and edit, by whom it is for, in batches to write in turn."""
        if service == COMPUTE:
            tunings = {host: plan.hosts[host].approved for host in self.inventory.selected_computes}
            found = {h: t.storage.edit for h, t in tunings.items() if t and t.storage.edit}
            variables = {h: (where.inventory(edit.file), edit) for h, edit in found.items()}
            # Raw images must never be configured without the folder that has room for them.
            return [
                {h: change for h, change in variables.items() if found[h].new_body},
                {h: (where.overlay(t.edit.file), t.edit) for h, t in tunings.items() if t},
                {h: change for h, change in variables.items() if not found[h].new_body},
            ]
        if plan.scheduler is None:
            return []
        overlay = plan.scheduler.edit if service == SCHEDULER else plan.scheduler.rules
        volumes = plan.scheduler.volumes if service == SCHEDULER else {}
        return [
            {
                **{host: (where.inventory(edit.file), edit) for host, edit in volumes.items()},
                service: (where.overlay(overlay.file), overlay),
            }
        ]
