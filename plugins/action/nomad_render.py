"""Check the Nomad variables, and write the job and its policies to the state folder."""

from typing import Any

from ..plugin_utils.glue.config_host import Change
from ..plugin_utils.glue.nomad_action import NomadAction
from ..plugin_utils.report import text
from ..plugin_utils.verbs.nomad import review


class ActionModule(NomadAction):
    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        settings, config_host = self.read_settings(), self.state_folder()
        folder = config_host.locations.state("nomad/")
        found = {path: file["text"] for path, file in config_host.read([folder]).items()}
        try:
            updates = review.updates(settings, folder, found)
        except review.InTheWayError as error:
            message = f"{error} is not ours, and is in the way. Move it. [write-failed]"
            return {"failed": True, "msg": message}
        changes = [Change(path, new, found.get(path)) for path, new in updates.items()]
        written = self.save(config_host, changes)
        return {
            "changed": bool(written.changed),
            "diff": [text.diff(c.path, c.was, c.text) for c in changes if self._task.diff],
            "prometheus": bool(settings.autoscaler_prometheus),
        }
