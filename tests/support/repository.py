"""Plan local storage without Ansible, and keep what `configure` would write."""

import yaml

from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.knobs.storage.knob import STORAGE
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.kolla.variables import VariableFiles
from plugins.plugin_utils.planner.inputs import ExternalInputs, InventoryHost, Repository
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from tests.support.machines import Machine
from tests.support.planning import HOST, NO_GUESTS, Planned
from tests.support.storage import mounted

GLOBALS = "/etc/kolla/globals.yml"
BARE = Machine(cores_per_node=4).survey()
VERSION = "0123456789ab"


class Repo:
    """A configuration repository, with one host that is a scheduler too."""

    def __init__(self, files=None, extra=None, survey=None, **variables):
        self.files = dict(files or {})
        self.guests = {HOST: NO_GUESTS}
        self.survey = survey or mounted(BARE, managed=True)
        self.variables = variables
        self.inputs = {"extra_vars": {GLOBALS: yaml.safe_dump(extra or {})}}

    def plan(self, *, audited=False, **intent):
        settings = {f"novatune_{name}": value for name, value in intent.items()}
        host = InventoryHost(HOST, settings, self.variables)
        version = VERSION if intent.get("external_scheduler") else None
        repository = Repository(
            {HOST: dump(self.survey)},
            OverlayTree(self.files),
            variable_files=VariableFiles(**{"host_vars": self.files} | self.inputs),
            external=ExternalInputs(version=version),
            guests=self.guests,
        )
        fleet = plan_fleet([host], [host], repository)
        if audited:
            audit_fleet(fleet, [host], [host], [HOST], repository)
        return Planned(fleet)

    def configure(self, **intent):
        """Like the playbook, this plans anew for each role."""
        self._write(self.plan(**intent).fleet.scheduler.volumes[HOST])
        planned = self.plan(**intent)
        if tuning := planned.host.approved:
            self._write(tuning.edit, STORAGE.of(tuning).edit)
        return STORAGE.of(planned.tuning)

    def _write(self, *edits):
        for edit in filter(None, edits):
            self.files[edit.file] = edit.after
        self.files = {name: text for name, text in self.files.items() if text is not None}
