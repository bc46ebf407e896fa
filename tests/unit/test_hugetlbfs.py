"""Each size of hugepages has a mount that libvirt finds."""

import shutil

import pytest

from plugins.module_utils.boot import trial
from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.hugetlbfs import mounts
from tests.support.guests import Domain, guest_files
from tests.support.machines import GIB, Machine
from tests.support.planning import plan
from tests.support.site import Site

BOTH = [{"size": "1G", "pages": {0: 4, 1: 4}}, {"size": "2M", "pages": {0: 512, 1: 512}}]
OURS = "/dev/novatune_hugepages2M"
UNIT, LINK = mounts.unit_files(2048)
START, RESTART = "systemctl start dev-novatune_hugepages2M.mount", "docker restart nova_libvirt"
LIBVIRT = {"/proc/900/comm": "libvirtd"}
SYSTEMDS = {"/proc/mounts": "hugetlbfs /dev/hugepages hugetlbfs rw,pagesize=2M 0 0"}


def args_for(sizes):
    return plan(hugepages=sizes).tuning.kernel_args


def tune(site, sizes=BOTH, check_mode=False, **options):
    return set_kernel_args(site.host(check_mode), args_for(sizes), **options)


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path, {"hugepages": BOTH})
    site.set("libvirt-in-docker")
    site.write(LIBVIRT)
    return site


@pytest.fixture
def unmounted(site):
    """As the first release left a host with two sizes."""
    site.finish()
    site.write(LIBVIRT)
    site.files.put(LINK, None)
    site.files.put(UNIT, None)
    site.boot()
    site.survey()
    site.take_calls()
    return site


def test_the_plan_has_a_mount_for_each_size():
    pools = plan(hugepages=BOTH).document["hugepages"]
    assert [pool["mount"] for pool in pools] == ["/dev/hugepages", OURS]


def test_the_mount_comes_with_the_boot_that_brings_the_pages(site):
    site.write(SYSTEMDS)
    assert site.differing()["hugetlbfs"] == "drifted"
    site.tune()
    assert not {START, RESTART} & set(site.take_calls())
    assert site.differing()["hugetlbfs"] == "waiting-for-reboot"
    site.finish()
    assert site.checks()["hugetlbfs"].live == "1G, 2M mounted for libvirt"
    assert not tune(site).changed


def test_an_empty_host_is_corrected_without_a_reboot(unmounted):
    assert unmounted.differing() == {"hugetlbfs": "drifted"}
    before = unmounted.state()
    unmounted.take_calls()
    assert tune(unmounted, check_mode=True).changed
    assert (unmounted.state(), unmounted.take_calls()) == (before, [])

    outcome = tune(unmounted)
    assert (outcome.changed, outcome.pending, outcome.remarks) == (True, None, [])
    assert unmounted.take_calls()[-2:] == [START, RESTART]
    assert unmounted.differing() == {}
    assert not tune(unmounted).changed


@pytest.mark.parametrize("by_hand", [False, True])
def test_under_guests_the_restart_waits(unmounted, by_hand):
    guest = guest_files(Domain())
    unmounted.write(guest)
    for changed in (True, False):
        outcome = tune(unmounted)
        assert (outcome.changed, outcome.pending) == (changed, None)
        assert "Guests with 2M pages cannot start" in outcome.remarks[0]
    assert RESTART not in unmounted.take_calls()
    assert unmounted.checks()["hugetlbfs"].status == "waiting-for-reboot"

    if by_hand:
        unmounted.programs.start_libvirt()
    else:
        for name in guest:
            unmounted.files.put(name, None)
    assert not tune(unmounted).remarks
    assert (RESTART in unmounted.take_calls()) != by_hand
    assert unmounted.checks()["hugetlbfs"].status == "in-sync"


@pytest.mark.parametrize(("guests", "takes"), [((), "restart"), ((Domain(),), "drain")])
def test_the_impact_has_a_missing_mount_unless_the_survey_did_not_look(unmounted, guests, takes):
    machine = Machine(
        cmdline=unmounted.files.text("/proc/cmdline"),
        pools={(0, 2048): 512},
        extra={"/proc/mounts": unmounted.files.text("/proc/mounts")},
    )
    survey, given = machine.survey(), {"guests": {"cmp1": Machine(guests=guests).saved_guests()}}
    impact = plan(survey, hugepages=BOTH, given=given).host.impact
    assert (("hugetlbfs: 2M", "none", OURS) in impact.changes, impact.takes) == (True, takes)
    del survey["hugetlbfs"]
    assert "hugetlbfs" not in str(plan(survey, hugepages=BOTH).host.impact.changes)


def test_a_mount_that_fails_is_reported_and_tried_again(unmounted):
    unmounted.set("systemctl-fails")
    assert f"{OURS} could not be mounted" in tune(unmounted).remarks[0]
    assert unmounted.checks()["hugetlbfs"][1::2] == ("drifted", "2M is not mounted")
    unmounted.unset("systemctl-fails")
    tune(unmounted)
    assert unmounted.differing() == {}


def test_verify_notices_a_mount_that_libvirt_has_not_taken(site):
    site.finish()
    shutil.rmtree(site.files.path(f"{OURS}/libvirt"))
    assert site.checks()["hugetlbfs"][1::2] == ("drifted", f"libvirt does not use {OURS}")
    site.files.put("/proc/mounts", None)
    assert site.differing() == {"hugetlbfs": "unknown"}


def test_intent_that_is_taken_away_takes_the_unit_and_leaves_the_mount(site):
    site.finish()
    site.take_calls()
    assert set_kernel_args(site.host(), []).changed
    assert not site.files.exists(UNIT)
    assert not site.files.path(LINK).is_symlink()
    assert not [call for call in site.take_calls() if "systemctl" in call or "restart" in call]


def test_a_trial_that_may_fall_back_keeps_the_old_mounts_until_it_is_accepted(site):
    site.finish()
    tune(site, BOTH[::-1], trial="required")
    assert mounts.own_sizes(site.files) == [2048, GIB]
    site.boot()
    trial.accept(site.host())
    assert mounts.own_sizes(site.files) == [GIB]


THEIR_UNIT = "[Mount]\nWhere=/dev/huge\nType=hugetlbfs\nOptions=mode=1770,pagesize=2048k\n"


@pytest.mark.parametrize(
    ("files", "own"),
    [
        ({"/etc/fstab": "none /dev/huge hugetlbfs pagesize=2MB 0 0"}, []),
        ({"/etc/fstab": "#none /dev/huge hugetlbfs pagesize=2M 0 0"}, [2048]),
        ({"/etc/fstab": "none /dev/huge hugetlbfs noauto,pagesize=2M 0 0"}, [2048]),
        ({"/etc/fstab": "none /dev/huge hugetlbfs defaults 0 0"}, [2048]),
        ({"/etc/fstab": "none /dev/hugepages/ hugetlbfs pagesize=2M 0 0"}, [GIB]),
        ({"/etc/fstab": "none /mnt/h hugetlbfs pagesize=2M 0 0"}, [2048]),
        ({"/etc/fstab": "none /mnt/h hugetlbfs pagesize=2M", "/mnt/h/libvirt/qemu/1": ""}, []),
        ({f"{mounts.UNITS}/dev-huge.mount": THEIR_UNIT}, [2048]),
        (
            {
                f"{mounts.UNITS}/dev-huge.mount": THEIR_UNIT,
                f"{mounts.UNITS}/local-fs.target.wants/dev-huge.mount": "",
            },
            [],
        ),
        ({f"{mounts.UNITS}/dev-hugepages.mount.d/a.conf": "[Mount]\nOptions=pagesize=2M"}, [GIB]),
    ],
)
def test_ours_fill_in_what_the_operators_mounts_leave(site, files, own):
    site.write(files)
    site.survey()
    site.tune()
    assert mounts.own_sizes(site.files) == own
    planned = plan(Machine(extra=files), hugepages=BOTH).document["hugepages"]
    assert [pool["size_kb"] for pool in planned if mounts.is_ours(pool["mount"])] == own


def test_a_masked_unit_of_systemds_mounts_nothing(site):
    site.write({f"{mounts.UNITS}/other.service": ""})
    site.files.path(f"{mounts.UNITS}/dev-hugepages.mount").symlink_to("/dev/null")
    tune(site)
    assert mounts.own_sizes(site.files) == [2048, GIB]


def test_a_list_in_qemu_conf_must_name_our_mount_and_then_keeps_it(unmounted):
    conf = {mounts.QEMU_CONF: 'hugetlbfs_mount = "/dev/hugepages"'}
    assert OURS in plan(Machine(extra=conf), hugepages=BOTH).message(
        "warning", "hugepages-not-mounted"
    )
    unmounted.write(conf)
    assert f"Add {OURS} to hugetlbfs_mount" in tune(unmounted).remarks[0]
    assert unmounted.take_calls()[-1] == START
    assert unmounted.checks()["hugetlbfs"].live == f"qemu.conf leaves out {OURS}"

    unmounted.write({mounts.QEMU_CONF: f'hugetlbfs_mount = [\n "/dev/hugepages",\n "{OURS}" ]'})
    tune(unmounted, BOTH[:1])
    assert mounts.own_sizes(unmounted.files) == [2048]


KEPT = {"nova.conf": "[DEFAULT]\nreserved_huge_pages = node:0,size:1GB,count:4\n"}
BY_HAND = {"/proc/mounts": "none /dev/1G hugetlbfs rw,pagesize=1024M 0 0"}


@pytest.mark.parametrize(
    ("args", "files", "overlays", "named"),
    [
        ("hugepagesz=1G hugepages=0:4", {}, {}, "1G"),
        ("default_hugepagesz=1G hugepages=0:4 hugepagesz=2M hugepages=64", {}, {}, "2M"),
        ("default_hugepagesz=1G hugepages=0:4", {}, {}, None),
        ("hugepages=512", {}, {}, None),
        ("hugepagesz=1G hugepages=0:4", {"/etc/fstab": "a /dev/b hugetlbfs pagesize=1G"}, {}, None),
        ("hugepagesz=1G hugepages=0:4", BY_HAND, {}, None),
        ("hugepagesz=1G hugepages=0:4", {}, KEPT, None),
    ],
)
def test_the_audit_names_hand_written_pages_without_a_mount(args, files, overlays, named):
    survey = Machine(cmdline=args, extra=SYSTEMDS | files).survey()
    planned = plan(survey, overlays, audited=True)
    if named:
        assert f"for the {named} pages" in planned.message("warning", "hugepages-not-mounted")
        del survey["hugetlbfs"]
        planned = plan(survey, audited=True)
    assert "hugepages-not-mounted" not in planned.codes("warning")
