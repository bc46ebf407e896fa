"""The base of the actions that write a plan into the configuration repository."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from ..base.findings import Finding
from ..fleet import held_back, work, writes
from ..fleet.plan import SCHEDULER, FleetPlan
from ..kolla.overlays import API_FILE
from ..report import document, page, text
from ..report.next_steps import NextSteps, Written
from ..report.room import Need, Part, room_beside_ansible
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
    failures: dict[str, str] = field(default_factory=dict)
    """Why a file could not be written, by whom it is for."""


class WritingAction(FleetAction):
    TAKES_TURN = True

    def publish(
        self, config_host: ConfigHost, plan: FleetPlan, records: Sequence[Change] = ()
    ) -> Changes:
        """Write the state folder: plan.json, report.html and these records."""
        computes = self.inventory.selected_computes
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
                *records,
            ]
        )
        for failed in written.errors.keys() & {path, report, *(record.path for record in records)}:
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

        done.failures = failures
        if service == writes.COMPUTE:
            done.refusals = work.host_refusals(plan, self.inventory.selected_computes) | failures
        elif failures:
            done.refusals = self.blame_schedulers(" ".join(failures.values()))
        else:
            done.refusals = self.scheduler_refusals(plan)
        return done

    def staged_diffs(self, plan: FleetPlan) -> list[str]:
        """We print these, since Ansible shows a diff only where a task changes something."""
        if not self._task.diff:
            return []
        held = held_back.held_back(plan, self.locations, self.inventory.selected_computes)
        return held_back.diff_lines(edit for edits in held.values() for edit in edits)

    def next_steps(self, plan: FleetPlan, done: Changes) -> NextSteps:
        computes = self.inventory.selected_computes
        hosts = {name: plan.hosts[name] for name in computes if name not in done.failures}
        is_limited = len(self._variables["ansible_play_hosts_all"]) < len(self.inventory.hosts)
        return NextSteps(self.locations, self.inventory.sources, hosts, is_limited)

    def written(self, files: Mapping[str, Sequence[tuple[str, str]]]) -> Written:
        """`files` are each service's, as pairs of whom the file is for and its path."""
        schedulers = self.inventory.scheduler_names if files[SCHEDULER] else []
        if any(path == self.locations.overlay(API_FILE) for _, path in files[SCHEDULER]):
            schedulers = list(dict.fromkeys((*schedulers, *self.inventory.api_names)))
        return Written(
            paths=list(dict.fromkeys(path for pairs in files.values() for _, path in pairs)),
            hosts=[*schedulers, *(host for host, _ in files[writes.COMPUTE])],
            controllers=schedulers,
        )

    def conclude(
        self, plan: FleetPlan, done: Changes, steps: Sequence[str], diffs: Sequence[str] = ()
    ) -> dict[str, Any]:
        """Print the plan, what was written, and what to do next."""
        inventory = self.inventory
        hosts = len(self._variables["ansible_play_hosts_all"])
        fails = bool(done.refusals) or len(inventory.selected) < hosts
        room = None if Display().verbosity else room_beside_ansible(hosts, fails=fails)
        failures = [
            Finding("error", "write-failed", owner, message.removeprefix(f"{owner}: "))
            for owner, message in done.failures.items()
        ]
        report = self.locations.state("report.html")
        rest = (
            "-v shows the rest." if self.check_mode else f"The rest is in {report}, and under -v."
        )
        closing: list[Part] = [
            {Need.FILES: text.files_changed(done.paths, check_mode=self.check_mode)},
            {Need.ALWAYS: [rest], Need.VERBOSE: []},
            {Need.ALWAYS: ["", *steps] if steps else []},
        ]
        lines = text.summary(
            plan,
            inventory.selected_computes,
            datetime.now(UTC),
            room=room,
            failures=failures,
            closing=closing,
        )
        self.show([*lines, "", *diffs])
        return self.outcome(done)

    def outcome(self, done: Changes) -> dict[str, Any]:
        return {"changed": bool(done.paths), "diff": done.diffs, "refusals": done.refusals}
