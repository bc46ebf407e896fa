"""Plan the fleet, and return what each host's own tasks need of it."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.report import text, work


class ActionModule(FleetAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        inventory = self.inventory
        plan = self.plan(self.connect())
        computes = inventory.selected_computes
        # What was surveyed there is a copy, so the machine that Ansible reaches may be another.
        live = inventory.surveyed_live(computes)
        skipped = dict.fromkeys(
            sorted(set(computes).difference(live)), "not tuned, since novatune_sysroot is set"
        ) | dict.fromkeys(
            sorted(set(inventory.selected).difference(computes)),
            "not tuned, not being in `compute`",
        )
        self.show(text.by_message(skipped))
        self.show(text.left_out(sorted(set(plan.hosts).difference(computes))))
        return work.host_jobs(plan, live) | {"refusals": work.host_refusals(plan, computes)}
