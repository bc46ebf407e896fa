"""Print what to commit and run, from what this play's roles have written."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.report.next_steps import Written, next_steps


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {
        "written": {"type": "list", "elements": "dict", "required": True}
    }

    _requires_connection = False

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        written = Written._make(
            list(dict.fromkeys(str(item) for part in arguments["written"] for item in part[name]))
            for name in Written._fields
        )
        self.show(next_steps(self.locations, written, self.inventory.sources))
        return {}
