"""Plan and audit the fleet, print the plan, and write plan.json and report.html."""

from typing import Any

from ..plugin_utils.fleet.fail_on import judge
from ..plugin_utils.fleet.writes import SERVICES
from ..plugin_utils.glue.writing_action import WritingAction


class ActionModule(WritingAction):
    TAKES_TURN = False

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host, inventory = self.connect(), self.inventory
        plan = self.plan(config_host, audited=True)
        fail_on, computes = inventory.fleet_intent.plan_fail_on, inventory.selected_computes
        plan.findings.items += judge(plan, fail_on, self.locations, computes, config_host.records)
        done = self.publish(config_host, plan)

        due = {
            service: [(o, path) for b in self.batches(service, plan) for o, (path, _) in b.items()]
            for service in SERVICES
        }
        written, schedulers = self.written(due), inventory.selected_schedulers
        steps = self.next_steps(plan, done).after_plan(written, schedulers)
        return self.conclude(plan, done, steps)
