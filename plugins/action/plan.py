"""Plan the fleet, print the plan and write plan.json."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.report import document, text, work

GITIGNORE = "/capacity.json\n/guests/\n/plan.json\n/report.html\n"


class ActionModule(FleetAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host = self.connect()
        plan = self.plan(config_host)
        computes = self.inventory.selected_computes
        self.show(text.summary(plan, computes))
        if config_host.lacks_config_dir:
            Display().warning(
                f"{config_host.locations.config_dir} does not exist, so this plan knows of no "
                "overlay of yours. If you have some, mend novatune_config_dir."
            )

        path, ignore = map(config_host.locations.state, ("plan.json", ".gitignore"))
        # An existing .gitignore is the operator's: the guard leaves it alone.
        written = config_host.write(
            [Change(path, document.plan_json(plan), guarded=False), Change(ignore, GITIGNORE)]
        )
        if path in written.errors:
            raise AnsibleActionFail(
                f"{path} cannot be written: {written.errors[path]}. Check novatune_state_dir."
            )
        self.show(["", *text.files_changed(written.changed, check_mode=self.check_mode)])
        return {
            "changed": bool(written.changed),
            "refusals": self.scheduler_refusals(plan) | work.host_refusals(plan, computes),
        }
