"""Save what the cloud's flavors need of the scheduler's filters, for the planner."""

from typing import Any, ClassVar

from ..plugin_utils.flavors.filters import FILE, unpack
from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.report import text


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {"census": {"type": "str", "required": True}}

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if not arguments["census"]:
            return {"refusals": {}}
        change = Change(self.locations.state(FILE), *unpack(arguments["census"]))
        written = self.connect().write([change])
        self.show(text.files_changed(written.changed, check_mode=self.check_mode))
        failure = written.refusals({"flavors": change}).get("flavors")
        return {
            "changed": bool(written.changed),
            "refusals": self.blame_schedulers(failure) if failure else {},
        }
