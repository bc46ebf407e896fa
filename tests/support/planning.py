"""Run the planner without Ansible."""

from dataclasses import dataclass, replace

from plugins.plugin_utils.fleet.plan import FleetPlan, plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import API_FILE, SCHEDULER_FILE, OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.report.document import describe_host
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from tests.support.machines import Machine

HOST = "cmp1"
OUR_FILE = f"nova/{HOST}/nova-compute.conf"
SHARED_FILE = "nova/nova-compute.conf"
NO_GUESTS = Machine().saved_guests()


def section(*lines, name="filter_scheduler"):
    return "\n".join([f"[{name}]", *lines, ""])


@dataclass
class Planned:
    fleet: FleetPlan

    @property
    def tuning(self):
        host = self.fleet.hosts[HOST]
        assert host.tuning, [finding.message for finding in host.findings.errors]
        return host.tuning

    @property
    def refused(self):
        return self.fleet.hosts[HOST].tuning is None

    @property
    def host(self):
        return self.fleet.hosts[HOST]

    @property
    def document(self):
        return describe_host(self.fleet.hosts[HOST])

    @property
    def findings(self):
        return [*self.fleet.hosts[HOST].findings.items, *self.fleet.findings.items]

    def codes(self, severity):
        return {finding.code for finding in self.findings if finding.severity == severity}

    def message(self, severity, code):
        found = [f.message for f in self.findings if (f.severity, f.code) == (severity, code)]
        assert found, self.findings
        return " ".join(found)

    def option(self, key):
        return {row.name: values for row, values in self.tuning.options.items()}.get(key)

    @property
    def scheduler_text(self):
        assert self.fleet.scheduler, self.fleet.findings
        return self.fleet.scheduler.edit.after

    @property
    def written(self):
        """The overlays that `configure` would leave."""
        api = {API_FILE: self.fleet.api.edit.after} if self.fleet.api.edit.after else {}
        return {OUR_FILE: self.tuning.edit.after, SCHEDULER_FILE: self.scheduler_text} | api


def plan(machine=None, overlays=None, variables=None, *, audited=False, given=None, **intent):
    """`machine` is a Machine, or the survey of an empty host. The intent's names lack their prefix.

    `given` replaces fields of the Repository.
    """
    machine = machine or Machine()
    is_machine = isinstance(machine, Machine)
    settings = {f"novatune_{name}": value for name, value in intent.items()}
    texts = {name: text for name, text in (overlays or {}).items() if text is not None}
    hosts = [InventoryHost(HOST, settings, variables or {})], [InventoryHost("ctl1", {})]
    repository = Repository(
        {HOST: dump(machine.survey() if is_machine else machine)},
        OverlayTree(texts),
        guests={HOST: machine.saved_guests() if is_machine and machine.guests else NO_GUESTS},
        listing=list(texts),
    )
    repository = replace(repository, **(given or {}))
    fleet = plan_fleet(*hosts, repository)
    if audited:
        audit_fleet(fleet, *hosts, [HOST, "ctl1"], repository)
    return Planned(fleet)
