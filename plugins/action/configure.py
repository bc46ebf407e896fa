"""Do what the roles plan, nova_scheduler, prometheus_rules and nova_compute do, from one plan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils.glue.writing_action import Outcome, WritingAction
from ..plugin_utils.planner.fleet import SCHEDULER, FleetPlan
from ..plugin_utils.planner.writes import COMPUTE, SERVICES
from ..plugin_utils.report.next_steps import Written, next_steps


class ActionModule(WritingAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host = self.connect()
        plan = self.plan(config_host, audited=True)
        total = self.publish(config_host, plan)
        outcomes = {}
        for service in SERVICES:
            due = {path for batch in self.batches(service, plan) for path, _ in batch.values()}
            # A host that schedules and computes has two blocks in one file of host_vars.
            if not (self.check_mode or due.isdisjoint(total.paths)):
                plan = self.plan(config_host)
            outcome = outcomes[service] = self.write_service(config_host, plan, service)
            total.paths += outcome.paths
            total.diffs += outcome.diffs
            total.refusals |= outcome.refusals

        result = self.finish(total)
        if not (self.check_mode or outcomes[SCHEDULER].refusals):
            self.show(
                next_steps(self.locations, self._written(plan, outcomes), self.inventory.sources)
            )
        return result

    def _written(self, plan: FleetPlan, outcomes: Mapping[str, Outcome]) -> Written:
        schedulers = self.inventory.scheduler_names if outcomes[SCHEDULER].paths else []
        impacts = {host: plan.hosts[host].impact for host in outcomes[COMPUTE].owners}
        return Written(
            paths=list(dict.fromkeys(path for done in outcomes.values() for path in done.paths)),
            hosts=list(dict.fromkeys((*schedulers, *impacts))),
            reboot=[
                host for host, impact in impacts.items() if impact and impact.takes == "reboot"
            ],
        )
