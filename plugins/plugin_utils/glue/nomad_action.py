"""What the actions of the role nomad_autoscaler share."""

from ..base.findings import Findings
from ..verbs.nomad import authority, settings
from .optional_action import OptionalAction


class NomadAction(OptionalAction):
    GROUP = "nomad"

    def read_settings(self) -> settings.Settings:
        findings = Findings(self.host)
        variables = self.own_variables(
            settings.PREFIX, settings.CONVERTERS, findings, settings.HOST_KEYS
        )
        parsed = settings.parse(variables, findings)
        if parsed.wanted and (path := parsed.autoscaler_prometheus_ca_file):
            file = self.state_folder().read([path])[path]
            parsed = authority.trusting(parsed, file["text"], file["error"], findings)
        self.stop_on_errors(findings)
        return parsed
