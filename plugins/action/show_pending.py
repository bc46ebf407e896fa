"""List the hosts on which a job's change is still waiting, like ones together."""

from typing import Any, ClassVar

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.glue.internals import Unconnected
from ..plugin_utils.report import text


class ActionModule(FleetAction, Unconnected):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {
        "registered": {"type": "str", "required": True}
    }

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        results = {
            host: self.inventory.registered(host, arguments["registered"])
            for host in self.inventory.selected_members
        }
        pending = {host: f"PENDING. {r['msg']}" for host, r in results.items() if r.get("msg")}
        advice = {host: " ".join(r["advice"]) for host, r in results.items() if r.get("advice")}
        self.show([*text.by_message(pending), *text.by_message(advice)])
        return {}
