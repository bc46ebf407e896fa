"""Size Nova's aggregates, print the table and write capacity.json."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail

from ..plugin_utils.base.findings import Findings
from ..plugin_utils.cloud import ApiError, compute_usage
from ..plugin_utils.glue.config_host import Change, ConfigHost
from ..plugin_utils.glue.inventory import COMPUTE_GROUP
from ..plugin_utils.glue.optional_action import OptionalAction
from ..plugin_utils.glue.sdk import Sdk
from ..plugin_utils.planner.inputs import is_safe_name
from ..plugin_utils.verbs.capacity import cloud, report, settings


class ActionModule(OptionalAction):
    GROUP = COMPUTE_GROUP

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        findings = Findings(self.host)
        variables = self.own_variables(settings.PREFIX, settings.CONVERTERS, findings)
        wanted = settings.parse(variables, findings)
        by_host = {name: host.settings for name, host in self.inventory.hosts.items()}
        cloud_name = settings.cloud_name(by_host, self.rendered([settings.CLOUD]), findings)
        self.stop_on_errors(findings)
        config_host = self.state_folder()

        try:
            sdk = Sdk(cloud_name, patient=False)
            usage = compute_usage.read(
                sdk.reader("compute"), sdk.reader("placement"), wanted.aggregates
            )
        except ApiError as error:
            raise AnsibleActionFail(
                f"The cloud cannot be read: {str(error).rstrip('.')}. [capacity-unreadable]"
            ) from None
        others = set(self.inventory.all_names).difference(self.inventory.compute_names)
        advice = cloud.size(usage, self._surveys(config_host), wanted, findings, others)
        self.stop_on_errors(findings)

        limited = self._variables.get("ansible_limit")
        shown = cloud.concerning(self.inventory.selected, advice, usage) if limited else advice
        self.show(report.table(shown))
        path = config_host.locations.state("capacity.json")
        written = self.save(config_host, [Change(path, report.document(advice), guarded=False)])
        return {"changed": bool(written.changed)}

    def _surveys(self, config_host: ConfigHost) -> dict[str, str]:
        hosts = filter(is_safe_name, self.inventory.compute_names)
        paths = {host: config_host.locations.survey(host) for host in hosts}
        found = config_host.read(paths.values())
        return {host: text for host, path in paths.items() if (text := found[path]["text"])}
