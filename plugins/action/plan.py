"""Plan and audit the fleet, print the plan, and write plan.json and report.html."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.glue.templates import report_templates
from ..plugin_utils.report import document, page, text, work


class ActionModule(FleetAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host = self.connect()
        plan = self.plan(config_host, audited=True)
        computes = self.inventory.selected_computes
        self.show(text.summary(plan, computes, datetime.now(UTC)))
        if config_host.lacks_config_dir:
            Display().warning(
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
        # For the same plan, the report differs only in when the guests were read.
        changed = [] if written.changed == [report] else written.changed
        self.show(["", *text.files_changed(changed, check_mode=self.check_mode)])
        errors = self.blame_schedulers(work.refusal(plan.findings)) if plan.findings.errors else {}
        return {
            "changed": bool(changed),
            "refusals": errors | work.host_refusals(plan, computes),
        }
