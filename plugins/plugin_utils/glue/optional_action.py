"""The base of the actions of optional roles, whose variables the planner never sees."""

import os
from collections.abc import Collection, Iterable
from typing import ClassVar

from ansible.errors import AnsibleActionFail

from ...module_utils import file_batch
from ..base.findings import Findings
from ..planner.intent import LOCATIONS
from ..planner.locations import find_locations
from ..report import text
from ..variables import fields
from .action import FleetAction
from .config_host import Change, ConfigHost, Written
from .inventory import COMPUTE_GROUP


class OptionalAction(FleetAction):
    """It runs once, with the variables of the play's first host, and so sees the play's too."""

    GROUP: ClassVar[str] = COMPUTE_GROUP

    pack = staticmethod(file_batch.pack)
    unpack = staticmethod(file_batch.unpack)

    def own_variables(
        self, prefix: str, keys: Collection[str], findings: Findings, others: Iterable[str] = ()
    ) -> dict[str, object]:
        """`keys` must be the same for all hosts. `others` are known, and not read here."""
        names, known = [prefix + key for key in keys], [*keys, *others]
        # The whole group, or --limit could pick a host that asks for something else, or nothing.
        group = self._variables["groups"].get(self.GROUP, ())
        group = self.inventory.planned_names if self.GROUP == COMPUTE_GROUP else group
        hosts = dict.fromkeys([*self.inventory.selected, *(group if self.host in group else ())])
        written = {host: self.inventory.written(host) for host in hosts}
        fields.refuse_differences(names, self.host, written, findings)
        everywhere = [self._variables, *written.values()]
        seen = {str(name) for variables in everywhere for name in variables}
        fields.check_names(seen, known, findings, prefix=prefix)
        traps = self.inventory.traps(written.values())
        traps.refuse([prefix + key for key in known], everywhere, findings)
        return self.rendered(names)

    def stop_on_errors(self, findings: Findings) -> None:
        if findings.errors:
            raise AnsibleActionFail("\n".join(f"{e.message} [{e.code}]" for e in findings.errors))

    def state_folder(self) -> ConfigHost:
        """Unlike `connect`, this needs no compute host, and reads no intent."""
        settings = {self.host: self.rendered(LOCATIONS)}
        return ConfigHost(find_locations(settings, os.getcwd()), self.call)

    def save(self, config_host: ConfigHost, changes: list[Change]) -> Written:
        written = config_host.write(changes)
        self.show(text.files_changed(written.changed, check_mode=self.check_mode))
        for path, error in written.errors.items():
            raise AnsibleActionFail(
                f"{path} was not written: {error}. Check novatune_state_dir. [write-failed]"
            )
        return written
