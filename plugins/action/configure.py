"""Do what the roles plan, nova_scheduler, prometheus_rules and nova_compute do, from one plan."""

from collections.abc import Mapping
from typing import Any

from ..plugin_utils.fleet.plan import SCHEDULER, FleetPlan
from ..plugin_utils.fleet.writes import COMPUTE, SERVICES
from ..plugin_utils.glue.writing_action import Changes, WritingAction
from ..plugin_utils.report.next_steps import Written, next_steps


class ActionModule(WritingAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host = self.connect()
        plan = self.plan(config_host, audited=True)
        total = self.publish(config_host, plan)
        by_service = {}
        for service in SERVICES:
            due = {path for batch in self.batches(service, plan) for path, _ in batch.values()}
            # A host that schedules and computes has two blocks in one file of host_vars.
            if not (self.check_mode or due.isdisjoint(total.paths)):
                plan = self.plan(config_host)
            done = by_service[service] = self.write_service(config_host, plan, service)
            total.paths += done.paths
            total.diffs += done.diffs
            total.refusals |= done.refusals

        result = self.finish(total)
        if not (self.check_mode or by_service[SCHEDULER].refusals):
            self.show(
                next_steps(self.locations, self._written(plan, by_service), self.inventory.sources)
            )
        return result

    def _written(self, plan: FleetPlan, by_service: Mapping[str, Changes]) -> Written:
        schedulers = self.inventory.scheduler_names if by_service[SCHEDULER].paths else []
        impacts = {host: plan.hosts[host].impact for host in by_service[COMPUTE].owners}
        return Written(
            paths=list(dict.fromkeys(path for done in by_service.values() for path in done.paths)),
            hosts=list(dict.fromkeys((*schedulers, *impacts))),
            reboot=[
                host for host, impact in impacts.items() if impact and impact.takes == "reboot"
            ],
        )
