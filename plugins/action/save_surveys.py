"""Save the surveys that the hosts of this play have just registered."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.planner.inputs import is_safe_name
from ..plugin_utils.report import text


class ActionModule(FleetAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host = self.connect()
        hosts = filter(is_safe_name, self.inventory.selected_members)
        paths = {host: config_host.locations.survey(host) for host in hosts}
        found = config_host.read(paths.values())
        saved = {host: found[path]["text"] for host, path in paths.items()}
        surveys, refusals = self.refreshed_surveys(saved)

        changes = {
            host: Change(path, surveys[host], saved[host])
            for host, path in paths.items()
            if surveys.get(host, saved[host]) != saved[host]
        }
        written = config_host.write(list(changes.values()))
        self.show(text.files_changed(written.changed, check_mode=self.check_mode))
        return {
            "changed": bool(written.changed),
            "diff": [
                text.diff(change.path, change.was, change.text)
                for change in changes.values()
                if self._task.diff
            ],
            "refusals": refusals | written.refusals(changes),
        }
