"""The storage job on a mount that the operator made, and the survey. Disks are in tests/disks."""

import pytest

from plugins.module_utils.host import HostError
from plugins.module_utils.storage import guard, mounts
from plugins.module_utils.storage.build import Layout
from plugins.module_utils.storage.job import provide, withdraw
from plugins.module_utils.storage.survey import Storage, read_storage
from tests.support.hosts import FakeHost

NOVA = "/var/lib/nova"
ID = "0b1f6c1e-0000-4000-8000-000000000001"
MOUNTINFO = f"31 1 8:16 / {NOVA} rw shared:7 - xfs /dev/sdb rw\n"
THEIRS = Layout([])


@pytest.fixture
def fake(tmp_path):
    files = {
        "/proc/self/mountinfo": MOUNTINFO,
        "/etc/fstab": f"/dev/sdb {NOVA} xfs defaults 0 0\n",
        "/standins/docker-nova-folder": "/volume",
        "/volume/compute_id": ID,
    }
    return FakeHost(tmp_path, system=None, files=files)


def test_it_gets_the_guard_and_the_hosts_id_and_nothing_else(fake):
    before = fake.state()
    assert provide(fake.host(check_mode=True), THEIRS).changed
    assert fake.state() == before

    assert provide(fake.host(), THEIRS).changed
    added = {f"/{name}": text for name, text in fake.state().items() - before.items()}
    assert added == dict.fromkeys(guard.DROP_INS, guard.DROP_IN) | {
        f"{NOVA}/compute_id": ID.encode()
    }
    assert fake.take_calls() == ["systemctl daemon-reload"]
    fake.set("docker-fails")
    assert not provide(fake.host(), THEIRS).changed


def test_without_a_mount_nothing_is_done(fake):
    fake.write({"/proc/self/mountinfo": MOUNTINFO.replace(NOVA, f"{NOVA}/mnt")})
    outcome = provide(fake.host(), THEIRS)
    assert (outcome.changed, "Nothing is mounted" in outcome.pending) == (False, True)


@pytest.mark.parametrize(
    "files", [{f"/volume/instances/{ID}/console.log": ""}, {"/proc/7/comm": "qemu-system-x86"}]
)
def test_instances_in_another_folder_hold_it_back(fake, files):
    fake.write(files)
    outcome = provide(fake.host(), THEIRS)
    assert (outcome.changed, "drain the host" in outcome.pending) == (False, True)
    fake.write({"/standins/docker-nova-folder": NOVA})
    assert provide(fake.host(), THEIRS).pending is None


def test_a_reload_that_failed_is_made_up_for(fake):
    fake.set("systemctl-fails")
    with pytest.raises(HostError, match="daemon-reload"):
        provide(fake.host(), THEIRS)
    fake.unset("systemctl-fails")
    fake.take_calls()
    assert provide(fake.host(), THEIRS).changed
    assert fake.take_calls() == ["systemctl daemon-reload"]


def test_the_guard_goes_when_nothing_may_use_the_folder_and_their_mount_stays(fake):
    fake.write({f"{NOVA}/compute_id": ID})
    before = fake.state()
    provide(fake.host(), THEIRS)
    assert withdraw(fake.host(), keep=True).pending
    fake.set("podman-fails")
    assert withdraw(fake.host(), keep=False).pending
    fake.unset("podman-fails")
    assert withdraw(fake.host(check_mode=True), keep=False).changed
    assert read_storage(fake.files).managed

    fake.take_calls()
    assert withdraw(fake.host(), keep=False).pending is None
    assert (fake.state(), fake.take_calls()) == (before, ["systemctl daemon-reload"])


@pytest.mark.parametrize(
    ("files", "storage"),
    [
        ({"/etc/fstab": f"#/dev/sdb {NOVA} xfs\n/dev/sdc {NOVA}2 xfs"}, Storage()),
        ({"/proc/mounts": f"/dev/md127 {NOVA} ext4 rw 0 0"}, Storage("ext4")),
        ({"/proc/self/mountinfo": MOUNTINFO, mounts.MOUNT_UNIT: ""}, Storage("xfs", True)),
        ({"/etc/fstab": mounts.our_line(ID, "xfs")}, Storage(at_boot=True, managed=True)),
        ({f"{NOVA}/instances/compute_nodes": ""}, Storage(used_by_nova=True)),
    ],
)
def test_the_survey(tmp_path, files, storage):
    assert read_storage(FakeHost(tmp_path, system=None, files=files).files) == storage


@pytest.mark.parametrize(
    ("disks", "asked", "level"),
    [(1, None, None), (2, None, 1), (3, None, 1), (4, None, 10), (4, 1, 1)],
)
def test_the_raid_level(disks, asked, level):
    assert Layout(["/dev/sdx"] * disks, raid_level=asked).level == level
