"""`verify` on folders that play hosts, under bubblewrap."""

import json
import re

import pytest

from plugins.module_utils.hardware.deployed import API_PATH
from plugins.module_utils.scheduler_code import DEPLOYED_CONF
from tests.support import live
from tests.support.cloud import Cloud, recap
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import EXAMPLE, GIB, NODE, Machine

LIMIT = ("--limit", "pin1,ctl1")


@pytest.fixture
def cloud(tmp_path):
    cloud = Cloud.example(tmp_path / "cloud")
    cloud.set("group_vars/all", novatune_verify_skip=["placement"])
    return cloud


@pytest.fixture
def pin1(cloud, tmp_path):
    fake = FakeHost(tmp_path / "pin1", EXAMPLE["pin1"])
    fake.programs.modprobe("kvm_amd")
    live.settle(fake)
    cloud.set("host_vars/pin1", **sandbox(fake))
    return fake


def report(cloud):
    return json.loads((cloud.root / "state/verify.json").read_text())


def statuses(cloud):
    return {name: host["status"] for name, host in report(cloud)["hosts"].items()}


def test_a_host_waits_is_in_sync_and_drifts(cloud, pin1, tmp_path):
    ctl1 = FakeHost(tmp_path / "ctl1", Machine({0: 8}, 1), None)
    cloud.set("host_vars/ctl1", **sandbox(ctl1))
    live.deploy(pin1, "")
    cloud.run("site", *LIMIT)
    before = pin1.state()
    output = cloud.run("verify", *LIMIT, status=2)
    assert statuses(cloud) == {"pin1": "waiting-for-reboot", "ctl1": "waiting-for-deploy"}
    assert live.checks(cloud, "nova-conf")["pin1"]["status"] == "waiting-for-deploy"
    assert "Could not match" not in output
    assert (recap(output, "failed"), pin1.state()) == ({"pin1", "ctl1"}, before)

    pin1.reboot()
    live.settle(pin1)
    live.deploy(pin1, cloud.overlay("pin1"))
    scheduler_conf = cloud.files("overlays/nova")["nova-scheduler.conf"].decode()
    live.deploy(ctl1, scheduler_conf, path=DEPLOYED_CONF)
    assert "Hosts: 2 in-sync\nSkipped: placement" in cloud.run("verify", *LIMIT)

    pin1.write({f"{NODE}/node1/hugepages/hugepages-{GIB}kB/nr_hugepages": 200})
    live.deploy(pin1, cloud.overlay("pin1"), "[compute]\ncpu_shared_set = 0")
    output = cloud.run("verify", "--check", *LIMIT, status=2)
    assert (
        "DRIFTED hugepages: pin1\n"
        "  planned: 241 x 1G on node 0, 241 x 1G on node 1\n"
        "  live:    241 x 1G on node 0, 200 x 1G on node 1\n"
    ) in output
    assert "DRIFTED nova-conf: pin1\n  planned: cpu_shared_set = unset\n" in output
    assert (recap(output, "failed"), report(cloud)["status"]) == ({"pin1"}, "in-sync")


@pytest.mark.one_release
def test_an_api_on_a_host_of_its_own_is_read(tmp_path):
    cloud = Cloud.example(tmp_path / "cloud", whole=True)
    cloud.set("hosts", **{"nova-api": {"hosts": {"api1": None, "api2": None}}})
    cloud.run("configure")
    for name, conf in ("api1", cloud.files("overlays/nova")["nova-api.conf"]), ("api2", b""):
        fake = FakeHost(tmp_path / name, Machine({0: 8}, 1), None)
        live.deploy(fake, conf.decode(), path=API_PATH)
        cloud.set(f"host_vars/{name}", **sandbox(fake))
    output = cloud.run("verify", "--limit", "nova-api", status=2)
    assert statuses(cloud) == {"api1": "in-sync", "api2": "waiting-for-deploy"}
    assert recap(output, "failed") == {"api2"}


def test_hosts_that_cannot_be_read_are_unknown_and_stay_in_the_play(cloud, pin1):
    # ssh is a program that fails as ssh does, and pin3 cannot become root.
    cloud.write({"no-ssh": "#!/bin/sh\necho no route >&2\nexit 255\n"})
    (cloud.root / "no-ssh").chmod(0o755)
    ssh = {"ansible_connection": "ssh", "ansible_ssh_executable": str(cloud.root / "no-ssh")}
    cloud.set("host_vars/pin2", **ssh)
    (cloud.root / "state/survey/hci1.json").unlink()
    expected = {
        "pin2": ["unknown", "host"],
        "pin3": ["unknown", "host"],
        "hci1": ["unknown", "plan"],
        "pin1": ["drifted", "kernel-args"],
    }
    found = "novatune_verify_result.hosts[inventory_hostname]"
    play = {
        "hosts": list(expected),
        "gather_facts": False,
        "vars": {"expected": expected},
        "tasks": [
            {"include_role": {"name": "novatune.compute.verify", "tasks_from": "apply"}},
            {
                "assert": {
                    "that": f"[{found}.status, {found}.checks[0].name] "
                    "== expected[inventory_hostname]"
                }
            },
        ],
    }
    output = cloud.run([play])
    assert output.count("All assertions passed") == len(expected)
    assert re.search(r"UNKNOWN host: pin2\n.*\n  live: +unknown: .*no route", output), output
    assert not (cloud.root / "state/verify.json").exists()


@pytest.mark.one_release
def test_bad_variables_stop_the_role_before_any_host_is_read(cloud):
    cloud.set("group_vars/all", novatune_verify_skip="placment", novatune_verify_failon=[])
    output = cloud.run("verify", *LIMIT, status=2)
    assert "novatune_verify_skip is 'placment': write a list of kernel-args" in output
    assert "Did you mean novatune_verify_fail_on?" in output
    assert "Read the host" not in output
