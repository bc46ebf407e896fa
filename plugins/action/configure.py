"""Do what the roles plan, nova_scheduler, prometheus_rules and nova_compute do, from one plan."""

from typing import Any

from ..plugin_utils.fleet.held_back import held_back, outdated_records
from ..plugin_utils.fleet.plan import SCHEDULER, FleetPlan
from ..plugin_utils.fleet.writes import services
from ..plugin_utils.glue.config_host import Change, ConfigHost
from ..plugin_utils.glue.writing_action import Changes, WritingAction


class ActionModule(WritingAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host = self.connect()
        audited = plan = self.plan(config_host, audited=True)
        records = self._records(config_host, plan)
        total = self.publish(config_host, plan, records)
        by_service = {SCHEDULER: Changes()}
        for service in services(plan):
            if service == SCHEDULER and total.failures:
                break
            due = {path for batch in self.batches(service, plan) for path, _ in batch.values()}
            # A host that schedules and computes has two blocks in one file of host_vars.
            if not (self.check_mode or due.isdisjoint(total.paths)):
                plan = self.plan(config_host)
            done = by_service[service] = self.write_service(config_host, plan, service)
            total.paths += done.paths
            total.diffs += done.diffs
            total.refusals |= done.refusals
            total.failures |= done.failures

        steps = []
        if not (self.check_mode or by_service[SCHEDULER].refusals):
            files = {s: list(zip(d.owners, d.paths, strict=True)) for s, d in by_service.items()}
            written = self.written(files)._replace(records=bool(records))
            steps = self.next_steps(plan, total).after_configure(written, self._tuned())
        return self.conclude(audited, total, steps, self.staged_diffs(plan))

    def _records(self, config_host: ConfigHost, plan: FleetPlan) -> list[Change]:
        where, computes = self.locations, self.inventory.selected_computes
        held = held_back(plan, where, computes)
        texts = outdated_records(plan, held, config_host.records, computes)
        return [Change(where.state(file), text, guarded=False) for file, text in texts.items()]

    def _tuned(self) -> set[str]:
        """In `site`, the hosts that were given their jobs."""
        return set(self.result("__novatune_work").get("job_of", ()))
