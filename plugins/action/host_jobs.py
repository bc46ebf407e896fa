"""Plan the fleet, and return what each host's own tasks need of it."""

from typing import Any

from ..plugin_utils.fleet import work
from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.report import text


class ActionModule(FleetAction):
    TAKES_TURN = True

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        inventory = self.inventory
        plan = self.plan(self.connect())
        computes = inventory.selected_computes
        schedulers = work.scheduler_jobs(plan, inventory.selected_schedulers)
        # With a sysroot a copy was surveyed, and the machine that Ansible reaches may be another.
        live = set(inventory.surveyed_live(inventory.selected_members))
        skipped = {
            **{
                h: "not tuned, since novatune_sysroot is set"
                for h in (*computes, *schedulers)
                if h not in live
            },
            **{
                h: "not tuned, being in none of Kolla's groups"
                for h in inventory.selected
                if h not in inventory.hosts
            },
        }
        self.show(text.errors(f for host in computes for f in plan.hosts[host].findings.errors))
        self.show(text.by_message(skipped))
        if not self._variables.get("__novatune_plan_follows"):
            self.show(text.staged(plan, computes))
            self.show(text.left_out(sorted(set(inventory.compute_names).difference(computes))))

        result = work.host_jobs(plan, [host for host in computes if host in live])
        result["scheduler_jobs"] = {host: keep for host, keep in schedulers.items() if host in live}
        if result["scheduler_jobs"] and self.bundle:
            result["bundle"] = self.bundle.packed
        concerned = inventory.fleet_intent.wants_plugin and inventory.selected_schedulers
        refusals = self.scheduler_refusals(plan) if concerned else {}
        return result | {"refusals": refusals | work.host_refusals(plan, computes)}
