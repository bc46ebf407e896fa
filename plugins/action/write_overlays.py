"""Plan the fleet, and write our blocks for one of Nova's services."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.planner.fleet import SCHEDULER
from ..plugin_utils.report import text, work


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {
        "service": {"type": "str", "required": True, "choices": ["nova-compute", SCHEDULER]},
    }

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host = self.connect()
        plan = self.plan(config_host)
        if arguments["service"] == SCHEDULER:
            edits = {SCHEDULER: plan.scheduler.edit} if plan.scheduler else {}
            refusals = self.scheduler_refusals(plan)
        else:
            computes = self.inventory.selected_computes
            edits = {host: tuning.edit for host in computes if (tuning := plan.hosts[host].tuning)}
            refusals = work.host_refusals(plan, computes)

        changes = {
            owner: Change(config_host.locations.overlay(edit.file), edit.after, edit.before)
            for owner, edit in edits.items()
            if edit.after != edit.before
        }
        written = config_host.write(list(changes.values()))
        for owner, message in written.refusals(changes).items():
            refusals |= self.blame_schedulers(message) if owner == SCHEDULER else {owner: message}
        self.show(text.files_changed(written.changed, check_mode=self.check_mode))
        return {
            "changed": bool(written.changed),
            # The block alone, since the operator's lines around it may hold secrets.
            "diff": [
                text.diff(change.path, edits[owner].old_body, edits[owner].new_body)
                for owner, change in changes.items()
                if self._task.diff
            ],
            "refusals": refusals,
        }
