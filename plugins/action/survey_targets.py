"""Name the schedulers that need no survey: without the plugin, we never log in to them."""

from typing import Any

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.scheduler.plan import installed_versions


class ActionModule(FleetAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        config_host, inventory = self.connect(), self.inventory
        hosts = set(inventory.selected_schedulers).difference(inventory.compute_names)
        if inventory.fleet_intent.wants_plugin or not hosts:
            return {"spared": []}
        surveys = config_host.surveys(hosts)
        return {"spared": sorted(h for h in hosts if not installed_versions(surveys.get(h)))}
