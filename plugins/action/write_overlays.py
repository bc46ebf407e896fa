"""Plan the fleet, and write what Kolla is to deploy for one service."""

from typing import Any, ClassVar

from ..plugin_utils.fleet.api import API
from ..plugin_utils.fleet.plan import SCHEDULER
from ..plugin_utils.fleet.writes import COMPUTE, SERVICES
from ..plugin_utils.glue.writing_action import WritingAction
from ..plugin_utils.report import text


class ActionModule(WritingAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {
        "service": {"type": "str", "required": True, "choices": SERVICES},
    }

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host, inventory = self.connect(), self.inventory
        if not inventory.is_whole and (arguments["service"] != COMPUTE or config_host.has_links()):
            self.take_in(inventory.compute_names)
        plan = self.plan(config_host)
        if arguments["service"] == SCHEDULER:
            own = (found for found in plan.findings.items if found.subject in (SCHEDULER, API))
            self.show(text.finding_lines([found for found in own if found.severity != "error"]))
        done = self.write_service(config_host, plan, arguments["service"])
        self.show(text.files_changed(done.paths, check_mode=self.check_mode))
        if arguments["service"] == COMPUTE:
            self.show(self.staged_diffs(plan))
        return self.outcome(done)
