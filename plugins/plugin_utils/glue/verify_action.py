"""The base of the two actions of the role `verify`."""

from ..base.findings import Findings
from ..verbs.verify import settings
from .optional_action import OptionalAction


class VerifyAction(OptionalAction):
    def settings(self) -> settings.Settings:
        findings = Findings(self.host)
        variables = self.own_variables(settings.PREFIX, settings.CONVERTERS, findings, ["result"])
        wanted = settings.parse(variables, findings)
        self.stop_on_errors(findings)
        return wanted
