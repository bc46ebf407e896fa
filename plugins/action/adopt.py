"""Write the variables that reproduce what the hosts run today."""

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from ..plugin_utils.glue.action import FleetAction
from ..plugin_utils.glue.config_host import Change, ConfigHost
from ..plugin_utils.kolla import kayobe
from ..plugin_utils.kolla.editor import Edit
from ..plugin_utils.planner.inputs import Repository
from ..plugin_utils.report import text
from ..plugin_utils.verbs.adopt import files, report
from ..plugin_utils.verbs.adopt.fleet import UnprovenError, adopt_fleet


class ActionModule(FleetAction):
    TAKES_TURN = True

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        where = self.locations
        if not where.inventory_dir:
            raise AnsibleActionFail(
                "adopt does not know where your group_vars and host_vars are. Set "
                "novatune_inventory_dir to the folder on novatune_config_host that has them."
            )
        if kayobe.generates_inventory(where.inventory_dir):
            raise AnsibleActionFail(
                f"Kayobe generates {where.inventory_dir}, so its next run would overwrite the "
                "adopted variables. Add an inventory of your own with a second -i, and set "
                "novatune_inventory_dir to its folder. [kayobe-overwrites]"
            )
        config_host = self.connect()
        computes, schedulers, repository = self.inputs(config_host)
        selected = set(self.inventory.selected_computes)
        try:
            adoption = adopt_fleet(
                computes, schedulers, selected, repository, self._folder(config_host, repository)
            )
        except UnprovenError as error:
            raise AnsibleActionFail(f"Nothing was written. With the variables, {error}") from None

        edits = {where.inventory(edit.file): edit for edit in adoption.edits}
        written = config_host.write([Change(path, e.after, e.before) for path, e in edits.items()])
        if written.errors:
            _undo(config_host, {path: edits[path] for path in written.changed}, written.errors)
        osism, verbose = bool(where.osism_repository), bool(Display().verbosity)
        self.show(report.summary(adoption, dry=self.check_mode, osism=osism, verbose=verbose))
        # The new lines alone, since the operator's around them may hold secrets.
        diffs = [text.diff(path, "", edit.new_body) for path, edit in edits.items()]
        return {"changed": bool(written.changed), "diff": diffs if self._task.diff else []}

    def _folder(self, config_host: ConfigHost, repository: Repository) -> files.InventoryFolder:
        groups = self.inventory.groups
        root = self.locations.inventory("")
        found = config_host.read(root + name for name in files.names_to_read(groups))
        by_name = {path.removeprefix(root): file for path, file in found.items()}
        return files.InventoryFolder(
            groups,
            {name: file["text"] for name, file in by_name.items() if file["text"] is not None},
            {name: file["target"] for name, file in by_name.items() if file["target"]},
            repository.variable_files.netbox_hosts,
        )


def _undo(config_host: ConfigHost, done: Mapping[str, Edit], errors: Mapping[str, str]) -> None:
    """A host with only some of its variables could have a plan that nobody has proven."""
    undone = config_host.write([Change(path, e.before, e.after) for path, e in done.items()])
    path, error = min(errors.items())
    state = (
        f"Take the new lines out of {', '.join(undone.errors)}"
        if undone.errors
        else "All is as it was"
    )
    raise AnsibleActionFail(
        f"{path} was not written: {error}. {state}. Mend that and run again. [write-failed]"
    )
