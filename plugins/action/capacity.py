"""Size Nova's aggregates, print the table and write capacity.json."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail

from ..plugin_utils.api import ApiError, compute_usage
from ..plugin_utils.capacity import cloud, report, settings
from ..plugin_utils.findings import Findings
from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.glue.inventory import COMPUTE_GROUP
from ..plugin_utils.glue.optional_action import OptionalAction
from ..plugin_utils.glue.sdk import Sdk
from ..plugin_utils.intent import fields
from ..plugin_utils.intent.parser import PREFIX


class ActionModule(OptionalAction):
    GROUP = COMPUTE_GROUP

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        findings = Findings(self._variables["inventory_hostname"])
        variables = self.own_variables(settings.PREFIX, settings.CONVERTERS, findings)
        wanted = settings.parse(variables, findings)
        cloud_name = self._cloud_name(findings)
        self.stop_on_errors(findings)
        config_host = self.state_folder()

        try:
            sdk = Sdk(cloud_name, patient=False)
            usage = compute_usage.read(
                sdk.reader("compute"), sdk.reader("placement"), wanted.aggregates
            )
        except ApiError as error:
            raise AnsibleActionFail(
                f"The cloud cannot be read: {str(error).rstrip('.')}. Set novatune_cloud to an "
                "admin's entry in the controller's clouds.yaml. [capacity-unreadable]"
            ) from None
        others = set(self.inventory.all_names).difference(self.inventory.compute_names)
        advice = cloud.size(usage, wanted, findings, others)
        self.stop_on_errors(findings)

        shown = advice
        if self._variables.get("ansible_limit"):
            selected = set(cloud.in_nova(self.inventory.selected, usage).values())
            shown = [e for e in advice if any(host.name in selected for host in e.pool.hosts)]
        self.show(report.table(shown))
        path = config_host.locations.state("capacity.json")
        written = self.save(config_host, [Change(path, report.document(advice), guarded=False)])
        return {"changed": bool(written.changed)}

    def _cloud_name(self, findings: Findings) -> str | None:
        """novatune_cloud holds for the whole cloud, on whichever hosts it is set."""
        name = f"{PREFIX}cloud"
        everywhere = [self.rendered([name]), *(h.settings for h in self.inventory.hosts.values())]
        clouds = {
            cloud
            for variables in everywhere
            for cloud in fields.read_variables(
                variables, {"cloud": fields.text}, findings, prefix=PREFIX
            ).values()
        }
        if len(clouds) > 1:
            findings.error(
                "variables-conflict",
                f"{name} is {' and '.join(sorted(clouds))}. Set it once, in group_vars/all.",
            )
        return str(clouds.pop()) if clouds else None
