"""The base of the actions that write a plan into the configuration repository."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ansible.errors import AnsibleActionFail

from ..fleet import work, writes
from ..fleet.plan import FleetPlan
from ..report import document, page, text
from .action import FleetAction
from .config_host import Change, ConfigHost, warn
from .templates import report_templates


@dataclass
class Changes:
    paths: list[str] = field(default_factory=list)
    """The files that changed."""
    owners: list[str] = field(default_factory=list)
    """Whom each of them is for."""
    diffs: list[dict[str, str]] = field(default_factory=list)
    refusals: dict[str, str] = field(default_factory=dict)


class WritingAction(FleetAction):
    TAKES_TURN = True

    def publish(self, config_host: ConfigHost, plan: FleetPlan) -> Changes:
        """Print the plan, and write plan.json and report.html."""
        computes = self.inventory.selected_computes
        self.show(text.summary(plan, computes, datetime.now(UTC)))
        if config_host.lacks_config_dir:
            warn(
                f"{config_host.locations.config_dir} does not exist, so this plan knows of no "
                "overlay of yours. If you have some, mend novatune_config_dir."
            )

        path, report = map(config_host.locations.state, ("plan.json", "report.html"))
        written = config_host.write(
            [
                Change(path, document.plan_json(plan), guarded=False),
                Change(report, page.report_html(plan, report_templates()), guarded=False),
                config_host.gitignore(),
            ]
        )
        for failed in written.errors.keys() & {path, report}:
            raise AnsibleActionFail(
                f"{failed} cannot be written: {written.errors[failed]}. Check novatune_state_dir."
            )
        errors = self.blame_schedulers(work.refusal(plan.findings)) if plan.findings.errors else {}
        return Changes(
            # For the same plan, the report differs only in when the guests were read.
            paths=[] if written.changed == [report] else written.changed,
            refusals=errors | work.host_refusals(plan, computes),
        )

    def batches(self, service: str, plan: FleetPlan) -> list[writes.Batch]:
        return writes.batches(service, plan, self.locations, self.inventory.selected_computes)

    def write_service(self, config_host: ConfigHost, plan: FleetPlan, service: str) -> Changes:
        done = Changes()
        failures: dict[str, str] = {}
        for batch in self.batches(service, plan):
            due = {owner: edit for owner, edit in batch.items() if owner not in failures}
            changes = {owner: Change(path, e.after, e.before) for owner, (path, e) in due.items()}
            written = config_host.write(list(changes.values()))
            failures |= written.refusals(changes)
            changed = set(written.changed)
            for owner, (path, edit) in due.items():
                if path in changed:
                    done.paths.append(path)
                    done.owners.append(owner)
                    # The block alone, since the operator's lines around it may hold secrets.
                    if self._task.diff:
                        done.diffs.append(text.diff(path, edit.old_body, edit.new_body))

        if service == writes.COMPUTE:
            done.refusals = work.host_refusals(plan, self.inventory.selected_computes) | failures
        elif failures:
            done.refusals = self.blame_schedulers(" ".join(failures.values()))
        else:
            done.refusals = self.scheduler_refusals(plan)
        return done

    def finish(self, done: Changes) -> dict[str, Any]:
        self.show(text.files_changed(done.paths, check_mode=self.check_mode))
        return {"changed": bool(done.paths), "diff": done.diffs, "refusals": done.refusals}
