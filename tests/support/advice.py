"""A small cloud in which a test provokes a finding, and then does what its message says."""

import re
from contextlib import contextmanager
from dataclasses import replace

from plugins.module_utils.hardware.deployed import PATH as DEPLOYED
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.kolla.variables import VariableFiles
from plugins.plugin_utils.planner.inputs import ExternalInputs, InventoryHost, Repository
from plugins.plugin_utils.variables.fleet import parse_fleet_intent
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from tests.support.machines import Machine
from tests.support.planning import HOST, OUR_FILE, SHARED_FILE, Planned, section

SMALL = Machine({0: 32, 1: 32}, 4)
"""Node 0 has CPUs 0-3,8-11, and node 1 has 4-7,12-15. CPUs n and n + 8 share a core."""
SCHEDULER = "ctl1"
VERSION = "0123456789ab"


class Cloud:
    """As it is made, its plan and its audit find nothing."""

    def __init__(self):
        self.machines = {HOST: SMALL}
        self.intent = {}
        """Of every compute host, without the prefix."""
        self.own_intent = {}
        """By host."""
        self.variables = {}
        self.overlays = {"global.conf": section("reserved_host_memory_mb = 12288", name="DEFAULT")}
        self.surveyed = {}
        """Parts of cmp1's survey that a made-up machine cannot show."""
        self.surveys = {SCHEDULER: dump(SMALL.survey() | {"scheduler_code": [VERSION]})}
        """Texts that replace the machines' own. None takes one away."""
        self.variable_files, self.external, self.given = {}, {}, {}
        """Fields of VariableFiles, of ExternalInputs and of Repository."""
        self._followed = set()

    def set(self, **intent):
        self.intent |= intent

    def machine(self, **changes):
        """Change cmp1, and survey it."""
        self.machines[HOST] = replace(self.machines[HOST], **changes)

    def write(self, name, *lines, file=SHARED_FILE):
        """Make an overlay of one section."""
        self.overlays[file] = section(*lines, name=name)

    def add(self, name, *lines, file=SHARED_FILE):
        self.overlays[file] = self.overlays.get(file, "") + section(*lines, name=name)

    def remove_line(self, place):
        file, number = place.rsplit(":", 1)
        lines = self.overlays[file].splitlines(keepends=True)
        del lines[int(number) - 1]
        self.overlays[file] = "".join(lines)

    def boot_entry(self, *, ours=(), theirs=(), booted=False):
        """Give cmp1's next boot these arguments."""
        if booted:
            self.machine(cmdline=" ".join([SMALL.cmdline, *theirs, *ours]))
        args = {"own_boot_args": list(ours), "foreign_boot_args": list(theirs)}
        self.surveyed["kernel"] = self.machines[HOST].survey()["kernel"] | args

    def configure(self):
        fleet = self.plan().fleet
        tunings = filter(None, (host.approved_for("configure") for host in fleet.hosts.values()))
        for edit in (*(tuning.edit for tuning in tunings), fleet.scheduler.edit):
            self.overlays[edit.file] = edit.after

    def deploy(self):
        extra = {DEPLOYED: self.overlays.get(OUR_FILE) or "[DEFAULT]"}
        self.machine(extra=self.machines[HOST].extra | extra)

    def plan(self):
        def host(name):
            intent = (self.intent if name in self.machines else {}) | self.own_intent.get(name, {})
            settings = {f"novatune_{key}": value for key, value in intent.items()}
            return InventoryHost(name, settings, self.variables)

        surveys = {
            name: dump(machine.survey() | (self.surveyed if name == HOST else {}))
            for name, machine in self.machines.items()
        }
        surveys = {name: text for name, text in (surveys | self.surveys).items() if text}
        overlays = {name: text for name, text in self.overlays.items() if text is not None}
        said = {name: host(name).settings for name in (*self.machines, SCHEDULER)}
        version = VERSION if parse_fleet_intent(said, Findings("")).wants_plugin else None
        repository = Repository(
            surveys,
            OverlayTree(overlays),
            variable_files=VariableFiles(**self.variable_files),
            external=ExternalInputs(version=version, **self.external),
            guests={name: machine.saved_guests() for name, machine in self.machines.items()},
            listing=list(overlays),
            surveyed=list(surveys),
        )
        repository = replace(repository, **self.given)
        hosts = list(map(host, self.machines)), [host(SCHEDULER)]
        fleet = plan_fleet(*hosts, repository)
        audit_fleet(fleet, *hosts, [*self.machines, SCHEDULER], repository)
        return Planned(fleet)

    def findings(self):
        fleet = self.plan().fleet
        lists = (*(host.findings for host in fleet.hosts.values()), fleet.findings)
        return [finding for findings in lists for finding in findings.items]

    @contextmanager
    def advised(self, code, remedy, *, then=(), of=None):
        """The body of the `with` does what the finding says.

        `remedy` is a pattern for the message's words on that, and the body gets its groups.
        Afterwards the finding must be gone or accepted, like all that were followed before. No
        error or warning may be new, but for those in `then`, which the remedy rightly uncovers.
        `of` names the finding's subject, where another subject keeps a finding of that code.
        """
        before = self.findings()
        matches = (re.search(remedy, found.text) for found in before if found.code == code)
        match = next(filter(None, matches), None)
        assert match, [(found.code, found.text) for found in before]
        yield match[1] if len(match.groups()) == 1 else match.groups()

        self._followed.add((code, of))
        accepted = self.intent.get("accept", ())
        after = [f for f in self.findings() if not (f.code in accepted and f.severity == "note")]
        left = [f for f in after if self._followed & {(f.code, None), (f.code, f.subject)}]
        assert not left, left
        known = {(found.severity, found.code) for found in before}
        new = [f for f in after if f.severity != "note" and (f.severity, f.code) not in known]
        assert {found.code for found in new} == set(then), new
