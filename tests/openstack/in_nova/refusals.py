"""Both sides of the start-up checks: what we refuse does stop Nova, and what we accept does not."""

from dataclasses import replace

import testscenarios
from nova import exception

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.host.surveys import from_document
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.nova_checks import check_startup
from tests.openstack.in_nova.stack import Stack
from tests.support.machines import Machine

MACHINE = Machine({0: 16, 1: 16}, 2)
SETS = "[compute]\ncpu_shared_set = 1,5\ncpu_dedicated_set = 2-3,6-7\n"
CASES = {
    "neutralised": (f"[DEFAULT]\nreserved_host_cpus = 0\nvcpu_pin_set =\n{SETS}", (), True),
    "pin set with a count": ("[DEFAULT]\nreserved_host_cpus = 1\nvcpu_pin_set = 1-3\n", (), True),
    "page size in GB": ("[DEFAULT]\nreserved_huge_pages = node:0,size:1GB,count:1\n", (), True),
    "page size in G": ("[DEFAULT]\nreserved_huge_pages = node:0,size:1G,count:1\n", (), False),
    "overlap": ("[compute]\ncpu_shared_set = 1-2\ncpu_dedicated_set = 2-3\n", (), False),
    "count with sets": (f"[DEFAULT]\nreserved_host_cpus = 1\n{SETS}", (), False),
    "pin set with sets": (f"[DEFAULT]\nvcpu_pin_set = 1\n{SETS}", (), False),
    "missing CPU": ("[compute]\ncpu_dedicated_set = 2-8\n", (), False),
    "empty set": ("[compute]\ncpu_shared_set = 1,^1\n", (), False),
    "comment": ("[compute]\ncpu_shared_set = 1 # guests\n", (), False),
    "shared CPU offline": (SETS, (5,), False),
    "dedicated CPU offline": (SETS, (7,), False),
}


class Refusals(testscenarios.WithScenarios, Stack):
    scenarios = tuple((name, {"case": case}) for name, case in CASES.items())

    def test_nova_agrees(self):
        text, offline, starts = self.case
        machine = replace(MACHINE, offline=frozenset(offline))
        findings = Findings("compute")
        with findings.attempt():
            merged = OverlayTree({"nova.conf": text}).merge(["nova.conf"], {})
            check_startup(merged, from_document(machine.survey()), findings)
        assert (not findings.errors) == starts, findings
        assert self.nova_starts(machine, text) == starts

    def nova_starts(self, machine, text):
        try:
            self.start(machine, text)
        except exception.Invalid:
            return False
        except exception.ServiceNotFound:
            # The service logged the fault and ran on, but never registered its host.
            assert "one or more of the configured CPUs is not" in self.stdlog.logger.output
            return False
        return True
