"""Plan and audit the fleet, print the plan, and write plan.json and report.html."""

from typing import Any

from ..plugin_utils.glue.writing_action import WritingAction


class ActionModule(WritingAction):
    TAKES_TURN = False

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host = self.connect()
        return self.finish(self.publish(config_host, self.plan(config_host, audited=True)))
