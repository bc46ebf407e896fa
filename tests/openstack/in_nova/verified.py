"""The playbook `verify`, against the inventories that real Nova has put into real Placement."""

import os
from pathlib import Path

import fixtures

from plugins.module_utils.hardware.deployed import PATH
from plugins.plugin_utils.verify.checks import NAMES
from tests.openstack.in_nova.served import Served
from tests.support import live
from tests.support.cloud import recap
from tests.support.machines import EXAMPLE

HOSTS = ("plain1", "plain2", "hci1", "pin2", "pin1", "pin3")


class Verified(Served):
    def test_placement_is_held_to_the_plan(self):
        folder = Path(self.useFixture(fixtures.TempDir()).path)
        hosts = {name: live.finished(self.cloud, name, folder / name) for name in HOSTS}
        self.deploy("plain1")
        self.deploy("hci1", "hci1.example.org")
        self.deploy("pin1")
        # Both run on Nova's defaults. One has the new nova.conf, and was not restarted.
        self.start(EXAMPLE["pin2"], "", "pin2")
        self.start(EXAMPLE["plain2"], "", "plain2")
        live.deploy(hosts["plain2"], "")
        os.utime(hosts["plain2"].files.path(PATH), (1, 1))
        # What the driver reads of libvirt is what the check reads.
        capabilities = self.computes["pin1"].driver._host.get_connection().getCapabilities()
        hosts["pin1"].write({live.CAPABILITIES: capabilities})

        skip = [name for name in NAMES if name not in ("placement", "libvirt")]
        self.cloud.set("group_vars/all", novatune_verify_skip=skip)
        self.cloud.set("group_vars/all", novatune_verify_fail_on=["drifted", "unknown"])
        output = self.cloud.run("verify", "--limit", ",".join(HOSTS), status=2)
        found = live.checks(self.cloud, "placement")
        assert {name: check["status"] for name, check in found.items()} == {
            "plain1": "in-sync",
            "hci1": "in-sync",
            "pin1": "in-sync",
            "pin2": "drifted",
            "plain2": "waiting-for-deploy",
            "pin3": "unknown",
        }, output
        assert found["plain1"]["live"].startswith("64 VCPU less 4, 0 PCPU")
        assert found["pin2"]["planned"].startswith("0 VCPU, 92 PCPU")
        assert found["pin2"]["live"] == "96 VCPU, 0 PCPU, 512 MiB reserved"
        assert live.checks(self.cloud, "libvirt")["pin1"]["status"] == "in-sync", output
        assert (recap(output, "failed"), self.writes) == ({"pin2", "pin3"}, [])

        self.cloud.set("group_vars/all", novatune_cloud="misspelt")
        output = self.cloud.run("verify", "--limit", "plain1", status=2)
        assert "live:    unknown: Cloud misspelt was not found" in output, output
