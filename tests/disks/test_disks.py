"""The storage job with real block devices, file systems and mounts. RAID is tested in the guest."""

from pathlib import Path

import pytest

from plugins.module_utils.storage import guard, record
from tests.disks.conftest import FSTAB
from tests.support.storage import PARTITION_TABLE

NOVA = "/var/lib/nova"
VOLUME = "/var/lib/docker/volumes/nova_compute/_data"
ID = "0b1f6c1e-0000-4000-8000-000000000001"
DEPLOYED = (
    f"mkdir -p {VOLUME}/instances/_base; echo {ID} > {VOLUME}/compute_id;"
    f"echo 'true|/run:/run|{NOVA}:{VOLUME}' > /docker/container-nova_compute"
)
ON_THE_MOUNT = f"echo 'true|{NOVA}:{NOVA}' > /docker/container-nova_compute"


def ext4(box, **more):
    return box.job(devices=[box.a], filesystem="ext4", **more)


def refused(box, code, **arguments):
    """Return the message, having checked that nothing has changed."""
    before = box.state()
    result = box.job(**{"filesystem": "ext4"} | arguments)
    assert (result["code"], result["changed"]) == (code, False), result
    assert box.state() == before
    return result["message"]


def put(device, offset, content):
    with Path(device).open("r+b") as disk:
        disk.seek(offset)
        disk.write(content)


@pytest.mark.parametrize("filesystem", ["xfs", "ext4"])
def test_one_disk(sandbox, filesystem):
    layout = {"devices": [sandbox.attach("disk", 320)], "filesystem": filesystem}
    sandbox.start()
    sandbox.sh(f"{DEPLOYED}; mkdir -p {NOVA}/mnt")
    result = sandbox.job(**layout)
    assert (result["changed"], result["pending"]) == (True, None)
    assert result["survey"]["filesystem"] == filesystem
    assert "secret" not in str(result["diff"])

    uuid = sandbox.sh(f"blkid -p -o value -s UUID {layout['devices'][0]}")
    assert sandbox.sh("cat /etc/fstab").startswith(f"{FSTAB}\nUUID={uuid} {NOVA} {filesystem} ")
    assert sandbox.sh(f"findmnt -no SOURCE {NOVA}") == layout["devices"][0]
    assert sandbox.sh(f"stat -c %u:%g {NOVA}; cat {NOVA}/compute_id").split() == ["42436:42436", ID]
    assert not sandbox.job(**layout)["changed"]
    assert "not permitted" in sandbox.run(f"umount {NOVA}; touch {NOVA}/file")[2]


def test_a_dry_run(box):
    box.sh(f"mkswap {box.a}")
    before = box.state()
    result = ext4(box, wipe=[box.a], check_mode=True)
    assert result["diff"][0]["after"] == f"erase {box.a}\nmake and mount ext4 on {box.a}\n"
    assert (result["changed"], box.state()) == (True, before)


@pytest.mark.parametrize(
    ("kind", "fill"),
    [
        ("ext4", lambda box: box.sh(f"mkfs.ext4 -q -L nova {box.b}")),
        ("swap", lambda box: box.sh(f"mkswap {box.b}")),
        ("dos", lambda box: put(box.b, 446, PARTITION_TABLE)),
        ("ceph_bluestore", lambda box: put(box.b, 0, b"bluestore block device\n")),
    ],
)
def test_a_signature_is_erased_only_by_name(box, kind, fill):
    box.sh(f"mkswap {box.a}")
    fill(box)
    message = refused(box, "ssd-device-refused", devices=[box.a, box.b], wipe=[box.a])
    assert message.startswith(f"{box.b} has a signature of {kind}.")
    assert box.job(devices=[box.b], wipe=[box.b], filesystem="ext4")["survey"]["filesystem"]
    assert box.sh(f"wipefs --noheadings --output TYPE {box.b}") == "ext4"


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        ("mkdir /srv; mount -o ro DISK /srv", "is in use: mounted on /srv"),
        ("exec 3<DISK; sleep 60 >/dev/null 2>&1 &", "is in use by sleep (process"),
        (
            "mkdir /srv; mkfifo /ready; unshare -m sh -c 'mount -o ro DISK /srv; echo > /ready;"
            " sleep 60' >/dev/null 2>&1 & cat /ready",
            "is in use: the kernel holds it",
        ),
    ],
)
def test_a_disk_in_use_is_never_wiped(box, use, reason):
    box.sh(f"mkfs.ext4 -q {box.b}; {use.replace('DISK', box.b)}")
    both = [box.a, box.b]
    assert f"{box.b} {reason}" in refused(box, "ssd-device-refused", devices=both, wipe=both)


def test_the_root_disk_is_never_wiped(box):
    message = refused(box, "ssd-device-refused", devices=[box.root], wipe=[box.root])
    assert f"{box.root} is the root disk" in message


def test_one_disk_under_two_names(sandbox):
    disk, second_path = sandbox.attach("disk"), sandbox.attach("disk")
    sandbox.start()
    sandbox.sh(f"cp /bin/false /standins/mdadm; ln -s {disk} /dev/link")
    for other in ("/dev/link", second_path):
        message = refused(sandbox, "ssd-device-refused", devices=[disk, other])
        assert f"{other} is the same disk as {disk}" in message


def test_a_missing_program_is_named_before_anything_is_wiped(box):
    box.sh(f"mkswap {box.a}; rm /standins/mdadm")
    if box.run("command -v mdadm")[0] == 0:
        box.sh("mount --bind /etc/fstab $(command -v mdadm)")
    both = [box.a, box.b]
    assert "the package mdadm" in refused(box, "ssd-command-failed", devices=both, wipe=both)


def test_each_bad_disk_is_named(box):
    message = refused(box, "ssd-device-refused", devices=["/dev/absent", box.a, "/dev/null"])
    assert "/dev/absent is no block device" in message
    assert "/dev/null is no block device" in message


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        (f"mkdir -p {NOVA}/instances/x; touch {NOVA}/instances/x/disk", "instances/x/disk"),
        (f"mkdir {NOVA}; touch {NOVA}/.hidden", "has files, such as .hidden"),
        (f"mkdir /srv; ln -s /srv {NOVA}", "is a link"),
        (f"mkdir {NOVA}; mount -t tmpfs theirs {NOVA}", "theirs is mounted on"),
        (f"mkdir -p {NOVA}/mnt/x; mount -t tmpfs none {NOVA}/mnt/x", "has a mount on"),
        (f"echo 'LABEL=x {NOVA}/ xfs defaults' > /etc/fstab", "/etc/fstab:1 has another mount"),
        (f"mkdir {NOVA}; {ON_THE_MOUNT}", "is in use by nova_compute"),
    ],
)
def test_nothing_on_the_mount_point_is_hidden(box, setup, reason):
    box.sh(f"mkswap {box.a}; {setup}")
    assert reason in refused(box, "ssd-mount-point-taken", devices=[box.a], wipe=[box.a])


def test_an_engine_that_does_not_answer_may_have_instances(box):
    box.sh("touch /docker/down")
    assert "docker does not say" in refused(box, "ssd-command-failed", devices=[box.a])


@pytest.mark.parametrize("container", ["stays", "is gone"])
def test_an_instance_that_is_shut_off_holds_the_job_back(box, container):
    box.sh(f"{DEPLOYED}; mkdir {VOLUME}/instances/{ID}")
    if container == "is gone":
        box.sh(f"rm /docker/container-*; echo {VOLUME} > /docker/volume-nova_compute")
    before = box.state()
    result = ext4(box)
    assert f"{VOLUME}/instances/{ID} exists" in result["pending"]
    assert (result["changed"], box.state()) == (False, before)


def test_a_run_that_is_killed_before_any_command_is_finished_by_the_next(box):
    box.sh(DEPLOYED)
    whole = ext4(box)
    assert len(whole["calls"]) > 15
    for number in range(len(whole["calls"])):
        box.job(withdraw=True)
        box.sh(f"rm {record.FILE}; wipefs --all {box.a}")
        assert ext4(box, die_at=number) is None
        assert ext4(box, check_mode=True)["survey"]["filesystem"] is None
        result = ext4(box)
        assert (result["code"], result["survey"]) == (None, whole["survey"]), result
        assert "systemctl daemon-reload" in result["calls"]
        assert box.sh(f"cat {NOVA}/compute_id; grep -c {NOVA} /etc/fstab").split() == [ID, "1"]


def test_a_half_made_file_system_needs_no_consent_but_a_strangers_does(box):
    assert ext4(box, die_at="mkfs.ext4") is None
    box.sh(f"mkfs.ext4 -q {box.a}")
    refused(box, "ssd-device-refused", devices=[box.a])
    uuid = box.sh(f'sed -n \'s/.*"uuid": "\\(.*\\)".*/\\1/p\' {record.FILE}')
    box.sh(f"mkfs.ext4 -qF -U {uuid} {box.a}")
    assert ext4(box)["survey"]["filesystem"] == "ext4"


def test_our_own_data_survives_a_wipe_that_was_left_in_the_inventory(box):
    ext4(box)
    box.sh(f"echo precious > {NOVA}/data; umount {NOVA}; mkswap {box.b}")
    # The names have moved, as they may at any boot.
    assert record.FILE in refused(box, "ssd-filesystem-missing", devices=[box.b], wipe=[box.b])
    result = box.job(devices=[box.a, box.b], wipe=[box.a, box.b])
    assert "is never reshaped into xfs on RAID 1" in result["pending"]
    assert box.sh(f"cat {NOVA}/data") == "precious"


def test_a_damaged_record_stops_all(box):
    ext4(box)
    box.sh(f"umount {NOVA}; echo '{{' > {record.FILE}")
    refused(box, "ssd-filesystem-missing", devices=[box.a], wipe=[box.a])


def test_the_mount_goes_once_nothing_uses_it_and_the_data_stays(box):
    ext4(box)
    box.sh(f"echo precious > {NOVA}/data; {ON_THE_MOUNT}")
    result = box.job(withdraw=True)
    assert (result["changed"], result["survey"]["filesystem"]) == (False, "ext4")

    box.sh(f"{DEPLOYED}; mkdir {NOVA}/busy; mount -t tmpfs none {NOVA}/busy")
    assert "stays mounted" in box.job(withdraw=True)["pending"]
    box.sh(f"umount {NOVA}/busy")
    result = box.job(withdraw=True)
    assert not any(result["survey"].values())
    assert box.sh("cat /etc/fstab") == FSTAB
    box.sh(f"test ! -e {guard.DROP_INS[0]}; touch {NOVA}/file; rm {NOVA}/file")
    assert not box.job(withdraw=True)["changed"]

    ext4(box, wipe=[box.a])
    assert box.sh(f"cat {NOVA}/data") == "precious"


def test_a_file_system_with_another_id_is_not_offered_to_nova(box):
    ext4(box)
    box.sh(f"echo other > {NOVA}/compute_id; umount {NOVA}; {DEPLOYED}")
    result = ext4(box)
    assert (result["code"], result["survey"]["filesystem"]) == ("compute-id-conflict", None)
    assert box.sh(f"cat {NOVA}/compute_id") == "other"
