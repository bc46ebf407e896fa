"""Size Nova's aggregates, print the table and write capacity.json."""

from typing import Any

from ..plugin_utils.base.findings import Findings
from ..plugin_utils.cloud.nova import Nova
from ..plugin_utils.glue.action import api_failure
from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.glue.optional_action import OptionalAction
from ..plugin_utils.glue.sdk import Sdk
from ..plugin_utils.verbs.capacity import cloud, report, settings


class ActionModule(OptionalAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        findings = Findings(self.host)
        variables = self.own_variables(settings.PREFIX, settings.CONVERTERS, findings)
        wanted = settings.parse(variables, findings)
        by_host = {name: host.settings for name, host in self.inventory.hosts.items()}
        cloud_name = settings.cloud_name(by_host, self.rendered([settings.CLOUD]), findings)
        self.stop_on_errors(findings)
        config_host = self.state_folder()

        inventory = self.inventory
        others = set(inventory.all_names).difference(inventory.compute_names)
        surveys = config_host.surveys(inventory.compute_names)
        with api_failure("The cloud cannot be read: {}. [capacity-unreadable]"):
            nova = Nova(Sdk(cloud_name, patient=False))
            shown = advice = cloud.size(nova, surveys, wanted, findings, others)
            if self._variables.get("ansible_limit"):
                shown = cloud.concerning(inventory.selected, advice, nova.listed_services())
        self.stop_on_errors(findings)

        self.show(report.table(shown))
        path = config_host.locations.state("capacity.json")
        written = self.save(config_host, [Change(path, report.document(advice), guarded=False)])
        return {"changed": bool(written.changed)}
