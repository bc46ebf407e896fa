"""Local storage in the guest after `site` and a reboot. The later tests change it, in order.

They call the job without Ansible, which would take ten seconds more each time.
"""

import json
import subprocess

import pytest

from tests.guest.control import SSH, TESTINFRA_HOSTS, reset
from tests.guest.vm import RUN
from tests.support import CHECKOUT
from tests.support.storage import PARTITION_TABLE
from tests.support.storage_job import MARKER

DISKS = [f"/dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_ssd{number}" for number in (0, 1)]
NOVA = "kolla-nova_compute-container.service"
DATA = "seq 100000 | cmp - /var/lib/nova/data"

testinfra_hosts = TESTINFRA_HOSTS
# Or else the tests that do not ask for the host would run last.
pytestmark = pytest.mark.usefixtures("host")


@pytest.fixture(scope="module")
def job(host):
    parts = ["plugins/module_utils", "tests/support/storage_job.py"]
    archive = subprocess.check_output(["tar", "-C", CHECKOUT, "-c", *parts])
    unpack = [*SSH, f"tar -C /opt -x && touch {MARKER}"]
    subprocess.run(unpack, input=archive, check=True)

    def run(**arguments):
        # Without the exit, ssh would report a job that is killed as a fault of its own.
        command = "cd /opt && python3 -m tests.support.storage_job %s; exit $?"
        result = host.run(command, json.dumps(arguments))
        assert (result.rc == 0) != ("die_at" in arguments), result
        return json.loads(result.stdout or "null")

    return run


def test_the_mirror_came_back_with_its_data(host):
    (array,) = (text for text in host.check_output("cat /proc/mdstat").split("\nmd")[1:])
    assert all(word in array for word in ("active raid1", "nvme0n1", "nvme1n1", "[UU]"))
    assert host.check_output("findmnt -no FSTYPE,SOURCE /var/lib/nova").startswith("xfs")
    host.check_output(DATA)


def test_nova_started_on_it_with_its_former_id(host):
    host.check_output("test -e /var/lib/nova/started")
    host.check_output("cmp /srv/nova_compute/compute_id /var/lib/nova/compute_id")
    owners = host.check_output("stat -c %u:%g /var/lib/nova /var/lib/nova/compute_id")
    assert owners.split() == ["42436:42436"] * 2


def test_configure_wrote_once_the_survey_showed_the_mount():
    assert "images_type = raw" in (RUN / "config/nova/guest/nova-compute.conf").read_text()
    variables = (RUN / "inventory/host_vars/guest.yml").read_text()
    assert 'nova_instance_datadir_volume: "/var/lib/nova"' in variables


def test_the_data_outlives_the_intent_and_a_disk(host, job):
    assert job(withdraw=True)["survey"]["filesystem"] is None
    assert host.service(NOVA).is_running
    host.check_output("mdadm --stop /dev/md/nova-* && wipefs --all %s", DISKS[1])
    result = job(devices=DISKS, wipe=DISKS)
    assert "is degraded" in result.get("pending", ""), result
    host.check_output(DATA)


@pytest.fixture(scope="module")
def loops(host, job):
    """Four disks on a host that has forgotten the mirror. The last has a partition."""
    job(withdraw=True)
    script = (
        "rm /var/lib/novatune/local-ssd.json && cd /run && truncate -s 16M 0 1 2 3 && "
        "echo %s | basenc -d --base16 | dd of=3 bs=1 seek=446 conv=notrunc && "
        "for n in 0 1 2 3; do losetup --find --show --partscan $n; done"
    )
    return host.check_output(script, PARTITION_TABLE.hex().upper()).split()


def test_disks_in_use_by_the_kernel_are_refused(host, job, loops):
    host.check_output("mkswap %sp1 && swapon %sp1", loops[3], loops[3])
    devices = ["/dev/vda", DISKS[0], loops[3]]
    message = job(devices=devices, wipe=devices)["message"]
    host.check_output("swapoff %sp1", loops[3])
    assert "/dev/vda is the root disk" in message
    assert f"{DISKS[0]} is in use by md" in message
    assert f"{loops[3]} is in use as swap" in message


def test_an_interrupted_raid_10_is_finished(host, job, loops):
    layout = {"devices": loops, "filesystem": "ext4"}
    assert f"{loops[3]} has a signature of dos, the partition" in job(**layout)["message"]
    job(**layout, wipe=loops[3:], die_at="mkfs.ext4")
    result = job(**layout)
    assert (result["code"], result.get("pending")) == (None, None), result
    assert result["survey"]["filesystem"] == "ext4"
    assert "active raid10" in host.check_output("cat /proc/mdstat")


def test_without_its_disks_the_host_boots_and_nova_does_not_start(host):
    """The loop devices of the test above do not outlive the reboot."""
    reset()
    # This returns when systemd has given up on the disks.
    assert "dependency" in host.run("systemctl start %s", NOVA).stderr
    states = host.run("systemctl is-active multi-user.target docker.service %s", NOVA).stdout
    assert states.split() == ["active", "active", "inactive"]
    assert "not permitted" in host.run("touch /var/lib/nova/started").stderr
