"""The guest after `site` and a trial boot. The later tests change it, and so stand in order."""

import json

import pytest

from tests.guest.control import TESTINFRA_HOSTS, playbook
from tests.guest.vm import RUN

DROP_IN = "/etc/default/grub.d/zz-novatune.cfg"
KSM = "/sys/kernel/mm/ksm/run"
NESTED = "/sys/module/kvm_amd/parameters/nested"
PAGES_2M, PAGES_UNIT = "/dev/novatune_hugepages2M", "dev-novatune_hugepages2M.mount"

testinfra_hosts = TESTINFRA_HOSTS
# Or else the tests that do not ask for the host would run last.
pytestmark = pytest.mark.usefixtures("host")


def tune(**variables):
    return playbook("tune", **variables)


def read(host, name):
    return host.file(name).content_string.strip()


@pytest.mark.parametrize(
    ("node", "size_kb", "pages"), [(0, 1048576, 1), (1, 1048576, 3), (0, 2048, 0), (1, 2048, 32)]
)
def test_pages_per_node(host, node, size_kb, pages):
    pool = f"/sys/devices/system/node/node{node}/hugepages/hugepages-{size_kb}kB"
    assert read(host, f"{pool}/nr_hugepages") == str(pages)


def test_the_first_size_is_the_default_and_transparent_pages_are_off(host):
    assert "Hugepagesize:    1048576 kB" in read(host, "/proc/meminfo")
    assert "[never]" in read(host, "/sys/kernel/mm/transparent_hugepage/enabled")


def page_mounts(host):
    rows = map(str.split, read(host, "/proc/mounts").splitlines())
    return sorted((row[1], row[3].split("pagesize=")[1]) for row in rows if row[2] == "hugetlbfs")


def test_the_boot_mounted_each_size_once_and_before_any_service(host):
    assert page_mounts(host) == [("/dev/hugepages", "1024M"), (PAGES_2M, "2M")]
    mounted, services = (
        int(host.check_output("systemctl show --value -p ActiveEnterTimestampMonotonic %s", unit))
        for unit in (PAGES_UNIT, "sysinit.target")
    )
    assert 0 < mounted <= services


def test_the_dedicated_cpus_are_isolated(host):
    assert read(host, "/sys/devices/system/cpu/isolated") == "2"
    assert read(host, "/sys/devices/system/cpu/nohz_full") == "2"
    assert int(read(host, "/proc/irq/default_smp_affinity"), 16) == 0b011
    overlay = (RUN / "config/nova/guest/nova-compute.conf").read_text()
    assert "cpu_shared_set = 1\ncpu_dedicated_set = 2\n" in overlay


def test_the_arguments_of_other_files_are_still_there(host):
    arguments = read(host, "/proc/cmdline").split()
    assert {"console=ttyS0", "swapaccount=1", "nosoftlockup"} <= set(arguments)


def test_kvm_amd_nests_and_libvirt_was_restarted_once(host):
    assert read(host, NESTED) == "1"
    assert read(host, "/var/log/docker-calls").count("restart nova_libvirt") == 1


def test_ksm_is_on_after_the_boot_although_a_packaged_unit_switches_it_off(host):
    states = host.check_output("systemctl is-active qemu-kvm novatune-ksm").split()
    assert (states, read(host, KSM)) == (["active", "active"], "1")


def test_the_reboot_changed_the_impact_and_nothing_else_of_the_plan():
    before, after = (
        json.loads((RUN / name).read_text())["hosts"]["guest"]
        for name in ("plan-before-reboot.json", "novatune/plan.json")
    )
    assert [plan.pop("impact")["takes"] for plan in (before, after)] == ["reboot", "restart"]
    assert before == after


def test_the_trial_was_booted_and_is_now_the_default(host):
    assert "panic=10" in read(host, "/proc/cmdline").split()
    menu = read(host, "/boot/grub/grub.cfg")
    assert "nosoftlockup" in menu
    assert "panic=10" not in menu
    assert not host.file("/boot/grub/custom.cfg").exists
    assert "novatune" not in host.check_output("grub-editenv - list")


def verdict(name="novatune/verify.json"):
    guest = json.loads((RUN / name).read_text())["hosts"]["guest"]
    return guest["status"], {check["name"]: check for check in guest["checks"]}


def test_verify_was_waiting_for_a_reboot():
    status, checks = verdict("verify-before-reboot.json")
    waiting = {name for name, check in checks.items() if check["status"] != "in-sync"}
    assert status == "waiting-for-reboot", checks
    assert checks["hugetlbfs"]["live"] == "1G is not mounted"
    assert {"kernel-args", "hugepages", "transparent-hugepages", "isolation"} <= waiting


def test_verify_is_in_sync():
    result = playbook("verify")
    status, checks = verdict()
    assert (result.returncode, status) == (0, "in-sync"), result.stdout
    assert {"boot-entry", "hugepages", "isolation", "nesting", "mount", "raid"} <= set(checks)
    assert checks["hugetlbfs"]["live"] == "1G, 2M mounted for libvirt"


def test_a_running_virtual_machine_keeps_the_module_loaded_and_a_lost_mount_is_made(host):
    host.check_output("systemctl stop %s", PAGES_UNIT)
    create_vm = (
        "import fcntl, os, time; fcntl.ioctl(os.open('/dev/kvm', 2), 0xAE01); time.sleep(900)"
    )
    pid = host.check_output("python3 -c %s >/dev/null 2>&1 & echo $!", create_vm)
    host.check_output(
        "timeout 60 sh -c 'while grep -qx 0 /sys/module/kvm_amd/refcnt; do sleep 1; done'"
    )
    result = tune(novatune_nested=False)
    host.check_output("kill %s", pid)
    assert "PENDING. Guests are running" in result.stdout
    assert read(host, NESTED) == "1"
    assert (PAGES_2M, "2M") in page_mounts(host)


def test_a_script_that_adds_a_duplicate_is_named_and_our_change_undone(host):
    script = "/etc/grub.d/00_duplicate"
    host.check_output("cp /etc/grub.d/10_linux /tmp/10_linux && chmod -x /etc/grub.d/10_linux")
    wrapper = '#!/bin/sh\nGRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX hugepages=4" sh /tmp/10_linux\n'
    host.check_output("printf %%s %s > %s && chmod +x %s", wrapper, script, script)
    before = read(host, DROP_IN), read(host, "/boot/grub/grub.cfg")
    result = tune(novatune_transparent_hugepages="madvise")
    host.check_output("rm %s && chmod +x /etc/grub.d/10_linux", script)
    assert result.returncode == 2
    assert f"{script} also sets hugepages=4" in result.stdout, result.stdout
    assert (read(host, DROP_IN), read(host, "/boot/grub/grub.cfg")) == before


def test_taking_the_intent_away_takes_our_files_with_it(host):
    names = ("nested", "isolate_cpus", "transparent_hugepages", "kernel_args", "hugepages")
    result = tune(**{f"novatune_{name}": None for name in (*names, "ksm")})
    assert result.returncode == 0, result.stdout
    assert "PENDING. The running kernel differs in hugepages" in result.stdout
    assert not host.file(DROP_IN).exists
    assert not host.check_output("find /etc/systemd/system -name novatune-ksm.service")
    assert not host.check_output("find /etc/systemd/system -name %s", PAGES_UNIT)
    assert (PAGES_2M, "2M") in page_mounts(host)
    assert not host.file("/etc/modprobe.d/zz-novatune-kvm.conf").exists
    assert "hugepages" not in read(host, "/boot/grub/grub.cfg")
