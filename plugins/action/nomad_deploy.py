"""Hand the Autoscaler's job, its rights and credentials, and the scaled jobs to Nomad."""

from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError

from ..plugin_utils.glue.internals import read_source
from ..plugin_utils.glue.nomad_action import NomadAction
from ..plugin_utils.verbs.nomad import request


class ActionModule(NomadAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        settings = self.read_settings()
        paths = {policy.jobspec for policy in settings.job_policies if policy.jobspec}
        jobspecs = {path: self._read(path) for path in paths}
        result = self.call(
            "novatune.compute.nomad_deploy", {"request": request.packed(settings, jobspecs)}
        )
        if not result.get("failed"):
            heading = "Would change in Nomad:" if self.check_mode else "Changed in Nomad:"
            done = [heading, *(f"  {line}" for line in result["done"])] if result["done"] else []
            self.show([*done, *request.reminders(settings)])
        return result

    def _read(self, path: str) -> str:
        try:
            return read_source(self, path)
        except (AnsibleError, OSError, UnicodeError) as error:
            raise AnsibleActionFail(
                f"novatune_nomad_job_policies: the jobspec {path} cannot be read on the "
                f"controller: {str(error).splitlines()[0]} [variable-invalid]"
            ) from None
