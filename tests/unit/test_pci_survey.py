"""What the survey sees of PCI devices, on a folder with real links."""

import json

import pytest

from plugins.module_utils.guests.domain import parse_domain
from plugins.module_utils.hardware.deployed import PATH
from plugins.module_utils.hardware.survey import take_survey
from plugins.plugin_utils.host import surveys
from tests.support.guests import Domain
from tests.support.machines import Machine
from tests.support.pci import NIC, NVME, Card, Link, hostdev

AT = "0000:5e:00.0"
DISK, PORT = Card(AT, NVME, disk="nvme0n1"), Card(AT, NIC, interface="ens1")
BLOCK, NET = f"{DISK.folder}/block/nvme0n1", f"{PORT.folder}/net/ens1"
SUBSYSTEM = "/sys/devices/virtual/nvme-subsystem/nvme-subsys0"
VERBS = {"/sys/class/infiniband_verbs/uverbs0": Link(f"{PORT.folder}/infiniband_verbs/uverbs0")}
NO_ADDRESS, GATEWAY = "0" * 32, "fe80" + "0" * 27 + "1"


def machine(*cards, extra=None):
    return Machine(cores_per_node=1, cards=cards, extra=extra or {})


def test_a_device_has_its_node_group_driver_and_type(tmp_path):
    host = machine(
        Card(AT, NIC, node=1, group=7, driver="ice", sriov=True),
        Card("0000:5e:01.0", "8086:1889", node=-1, parent=AT),
        Card("0000:5d:00.0", "8086:2030", pci_class="0604", group=7),
    )
    document = take_survey(host.write(tmp_path))
    assert document == host.survey()
    pci = surveys.from_document(document).pci
    assert pci.devices[AT] == (AT, NIC, "0200", "type-PF", 1, 7, "ice", None, None)
    function = pci.devices["0000:5e:01.0"]
    assert (function.type, function.node, function.parent) == ("type-VF", None, AT)
    assert pci.mates(pci.devices[AT]) == []
    assert pci.needed == {
        "0000:00:17.0": "has a disk that is mounted on /",
        "0000:03:00.0": "is the host's console",
        "0000:18:00.0": "is the network card eno1, which has an address",
    }


def holding(program, path):
    return {"/proc/77/comm": program, "/proc/77/fd/3": path}


@pytest.mark.parametrize(
    ("card", "extra", "why"),
    [
        (DISK, {}, None),
        (DISK, {"/proc/mounts": None}, "could not see what is mounted"),
        (DISK, {f"{BLOCK}/holders/dm-0": ""}, "LVM"),
        (DISK, {"/proc/swaps": "Filename\n/dev/nvme0n1 partition 8 0 -2"}, "swap"),
        (DISK, {"/sys/fs/btrfs/1234/devices/nvme0n1": ""}, "btrfs"),
        (DISK, holding("ceph-osd", "/dev/nvme0n1"), "in use by ceph-osd"),
        (DISK, holding("systemd-udevd", "/dev/nvme0n1"), None),
        (
            DISK,
            {f"{BLOCK}/dev": "259:0", "/run/udev/data/b259:0": "E:ID_FS_TYPE=zfs_member"},
            "ZFS",
        ),
        (
            Card(AT, NVME),
            {
                f"{DISK.folder}/nvme/nvme0/dev": "241:0",
                f"{SUBSYSTEM}/nvme0": Link(f"{DISK.folder}/nvme/nvme0"),
                f"{SUBSYSTEM}/nvme0n1/nvme0n1p2/dev": "259:2",
                "/sys/class/block/nvme0n1p2": Link(f"{SUBSYSTEM}/nvme0n1/nvme0n1p2"),
                "/proc/self/mountinfo": "25 1 259:2 / / rw - ext4 /dev/root rw",
            },
            "mounted on /",
        ),
        (PORT, {"/proc/net/if_inet6": f"{GATEWAY} 03 40 20 80 ens1"}, None),
        (PORT, {"/proc/net/if_inet6": f"2001{'0' * 28} 03 40 00 80 ens1"}, "has an address"),
        (
            PORT,
            {"/proc/net/ipv6_route": f"{NO_ADDRESS} 00 {NO_ADDRESS} 00 {GATEWAY} 0 0 0 3 ens1"},
            "has an address",
        ),
        (PORT, {f"{NET}/master": Link("/sys/devices/virtual/net/bond0")}, "part of bond0"),
        (PORT, {f"{NET}/upper_vlan7": ""}, "part of vlan7"),
        (PORT, {"/proc/net": None}, "could not see"),
        (Card(AT), {"/sys/bus/mdev/devices/1": Link(f"{DISK.folder}/1")}, "vGPUs"),
        (PORT, VERBS, None),
        (PORT, VERBS | holding("ovs-vswitchd", "/dev/infiniband/uverbs0"), "ovs-vswitchd"),
        (Card(AT, NIC, driver="uio_pci_generic"), {}, "DPDK"),
        (Card(AT, NIC, group=7), holding("ovs-vswitchd", "/dev/vfio/7"), "ovs-vswitchd"),
        (Card(AT, group=7), holding("qemu-system-x86", "/dev/vfio/7"), None),
    ],
)
def test_what_the_host_needs(card, extra, why, tmp_path):
    files = machine(card, extra=extra).write(tmp_path)
    if "/proc/77/fd/3" in extra:
        files.path("/proc/77/fd/3").unlink()
        files.path("/proc/77/fd/3").symlink_to(extra["/proc/77/fd/3"])
    needed = take_survey(files)["pci"]["needed"].get(AT)
    assert why in needed if why else needed is None


def test_devices_that_cannot_be_seen_are_unknown():
    assert Machine().survey()["pci"] is None
    assert machine(DISK, extra={f"{DISK.folder}/vendor": None}).survey()["pci"] is None


def test_only_json_is_saved_of_a_deployed_spec():
    values = ('[{"devname": "ens1"}]', "{}\n x=hunter2")
    lines = "[pci]\n" + "".join(f"passthrough_whitelist = {value}\n" for value in values)
    survey = machine(extra={PATH: lines}).survey()
    assert survey["pci"]["passthrough_whitelist"] == ['[{"devname": "ens1"}]', None]
    assert "hunter2" not in json.dumps(survey)


def test_a_guests_devices_are_those_on_the_hosts_side():
    port = (
        "<interface type='hostdev'><source><address type='pci' domain='0x0000' bus='0x18' "
        "slot='0x01' function='0x2'/></source></interface>"
    )
    xml = Domain(devices=hostdev(AT) + port).xml().encode()
    assert parse_domain(xml, 2048)["devices"] == ["0000:18:01.2", AT]
