"""Check the role's variables, and say which hosts are to be read, and for what."""

from typing import Any

from ..plugin_utils.glue.verify_action import VerifyAction
from ..plugin_utils.verbs.verify import fleet


class ActionModule(VerifyAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        inventory, skip = self.inventory, self.settings().skip
        plan = self.plan(self.connect())
        live = set(inventory.surveyed_live(inventory.selected))
        return {
            "spared": [
                host
                for host in inventory.selected
                if host not in live or not fleet.needs_reading(plan, host)
            ],
            "topics": fleet.kernel_topics(plan),
            "skip": [*skip, *fleet.needless_checks(plan)],
        }
