import pytest

from plugins.module_utils.host import HostError
from plugins.module_utils.kvm import options
from plugins.module_utils.kvm.job import set_nested
from plugins.module_utils.kvm.options import OUR_FILE
from tests.support.hosts import FakeHost
from tests.support.machines import Machine

RELOAD = ["modprobe -r kvm_amd", "modprobe kvm_amd"]
RESTART = "docker restart nova_libvirt"


def loaded(root, processor="amd", engine="docker"):
    """A host whose module runs with nesting off."""
    module = f"kvm_{processor}"
    files = {"/etc/modprobe.d/kvm.conf": f"options {module} nested=0\n"}
    host = FakeHost(root, Machine({0: 8}, 1, processor=processor), None, files)
    host.programs.modprobe(module)
    host.set(f"libvirt-in-{engine}")
    return host


@pytest.fixture
def fake(tmp_path):
    return loaded(tmp_path)


@pytest.mark.parametrize(("processor", "engine"), [("amd", "docker"), ("intel", "podman")])
def test_on_and_off_on_an_empty_host(tmp_path, processor, engine):
    fake, module = loaded(tmp_path, processor, engine), f"kvm_{processor}"
    for nested in (True, False):
        outcome = set_nested(fake.host(), nested)
        assert (outcome.changed, outcome.pending) == (True, None)
        assert fake.files.text(OUR_FILE).endswith(f"options {module} nested={int(nested)}")
        assert options.running(fake.files, module) is nested
        assert fake.take_calls() == [
            f"modprobe -r {module}",
            f"modprobe {module}",
            f"{engine} restart nova_libvirt",
        ]
        assert not set_nested(fake.host(), nested).changed
        assert not fake.take_calls()


def test_a_module_that_already_agrees_is_not_reloaded(fake):
    assert set_nested(fake.host(), False).changed
    assert not fake.take_calls()


def test_unset_changes_nothing_and_takes_our_file_away(fake):
    before = fake.state()
    assert not set_nested(fake.host(), None).changed
    set_nested(fake.host(), False)
    assert set_nested(fake.host(), None).changed
    assert (fake.state(), fake.take_calls()) == (before, [])


@pytest.mark.parametrize(
    "sign", [("/sys/module/kvm_amd/refcnt", "2"), ("/proc/4321/comm", "qemu-system-x86")]
)
def test_under_guests_it_stays_pending_until_the_host_is_empty(fake, sign):
    fake.write({sign[0]: sign[1]})
    outcomes = [set_nested(fake.host(), True) for _ in range(2)]
    assert [(outcome.changed, "drain" in outcome.pending) for outcome in outcomes] == [
        (True, True),
        (False, True),
    ]
    assert not fake.take_calls()
    fake.write({sign[0]: "0"})
    assert set_nested(fake.host(), True).changed
    assert fake.take_calls() == [*RELOAD, RESTART]


def test_a_guest_that_starts_at_the_last_moment(fake):
    fake.set("guest-starts")
    assert set_nested(fake.host(), True).pending
    assert fake.take_calls() == RELOAD[:1]


def test_a_failed_reload_brings_the_old_option_and_the_module_back(fake):
    set_nested(fake.host(), False)
    before = fake.state()
    fake.set("nested-1-does-not-load")
    with pytest.raises(HostError, match="old option was restored and the module is loaded"):
        set_nested(fake.host(), True)
    assert fake.state() == before
    assert fake.take_calls()[-1] == RESTART


def test_a_host_left_without_kvm_says_so(fake):
    fake.set("nested-1-does-not-load", "nested-0-does-not-load")
    with pytest.raises(HostError, match="NO KVM"):
        set_nested(fake.host(), True)


def test_a_module_that_cannot_be_unloaded(fake):
    fake.set("built-in")
    before = fake.state()
    with pytest.raises(HostError, match=r"kvm_amd\.nested=1 into novatune_kernel_args"):
        set_nested(fake.host(), True)
    assert fake.state() == before


def test_a_restart_that_failed_is_made_up_for(fake):
    fake.set("restart-fails")
    with pytest.raises(HostError, match="cannot restart"):
        set_nested(fake.host(), True)
    fake.unset("restart-fails")
    fake.take_calls()
    assert set_nested(fake.host(), True).changed
    assert fake.take_calls() == [RESTART]


def test_kollas_unit_restarts_the_container_where_there_is_one(fake):
    fake.set("libvirt-has-unit")
    set_nested(fake.host(), True)
    assert fake.take_calls()[-1] == "systemctl restart kolla-nova_libvirt-container.service"


def test_before_kolla_is_deployed_there_is_nothing_to_restart(fake):
    fake.unset("libvirt-in-docker")
    set_nested(fake.host(), True)
    assert fake.take_calls() == RELOAD


def test_nested_y_on_amd_is_flagged_and_the_module_left_loaded(fake):
    fake.write({"/etc/modprobe.d/kvm-nested.conf": "# nesting\noptions kvm-amd \\\n nested=y\n"})
    with pytest.raises(HostError, match=r"kvm-nested\.conf:2 has nested=y"):
        set_nested(fake.host(), True)
    assert fake.files.text(OUR_FILE).endswith("nested=1")
    assert not fake.take_calls()


def test_nested_y_on_intel_is_fine(tmp_path):
    fake = loaded(tmp_path, "intel")
    fake.write({"/etc/modprobe.d/kvm-nested.conf": "options kvm-intel nested=y\n"})
    assert set_nested(fake.host(), True).changed


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("/usr/lib/modprobe.d/zzz.conf", "options kvm_amd nested=0", r"zzz\.conf:1"),
        ("/proc/cmdline", "ro kvm-amd.nested=0", "kernel command line"),
    ],
)
def test_a_setting_that_would_beat_ours_is_named(fake, name, text, place):
    fake.write({name: text})
    before = fake.state()
    with pytest.raises(HostError, match=place):
        set_nested(fake.host(), True)
    assert fake.state() == before


def test_without_virtualisation_in_the_firmware_it_is_pending(tmp_path):
    fake = FakeHost(tmp_path, Machine({0: 8}, 1, processor="no-vmx"), None)
    assert "firmware" in set_nested(fake.host(), True).pending


def test_check_mode(fake):
    before = fake.state()
    outcome = set_nested(fake.host(check_mode=True), True)
    assert "nested=1" in outcome.diff[0]["after"]
    assert (outcome.changed, fake.state(), fake.take_calls()) == (True, before, [])


def test_an_argument_that_only_the_running_kernel_has_is_waited_out(fake):
    entry = "menuentry L {\nlinux /k ro\n}"
    fake.write({"/proc/cmdline": "kvm_amd.nested=0", "/boot/grub/grub.cfg": entry})
    assert "reboot" in set_nested(fake.host(), True).pending
    assert not fake.take_calls()
