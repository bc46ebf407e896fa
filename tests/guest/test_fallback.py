"""Trials that do not boot, on a guest of their own. `make test-fallback` runs these, in order."""

import subprocess

import pytest

from tests.guest import vm
from tests.guest.control import SSH, module, reset

OLD = ["transparent_hugepage=madvise"]
# When the first process ends, the kernel panics.
FATAL = ["transparent_hugepage=never", "rdinit=/bin/false"]


def shell(command):
    return subprocess.check_output([*SSH, command], text=True)


@pytest.fixture(scope="module")
def old_command_line():
    vm.GUEST.stop()
    try:
        vm.start()
        module("kernel_cmdline", args=OLD)
        reset()
        command_line = shell("cat /proc/cmdline")
        assert OLD[0] in command_line
        yield command_line
    finally:
        vm.GUEST.stop()


@pytest.mark.usefixtures("old_command_line")
def test_arguments_that_ask_for_a_trial_never_reach_the_default_entry():
    assert module("kernel_cmdline", args=FATAL, trial="required")["reboot_required"]
    shell("grep rdinit /boot/grub/custom.cfg && ! grep -r rdinit /boot/grub/grub.cfg /etc/default")
    shell("grub-editenv - list | grep next_entry=.")
    assert module("boot_trial", state="abandoned")["phase"] == "none"


def test_a_kernel_that_panics_comes_back_on_the_old_arguments(old_command_line):
    module("kernel_cmdline", args=FATAL)
    assert FATAL[1] in shell("cat /boot/grub/grub.cfg")
    assert module("boot_trial", state="armed")["phase"] == "armed"

    assert "Kernel panic" in reset()
    assert shell("cat /proc/cmdline") == old_command_line
    refusal = module("boot_trial", state="accepted")
    assert (refusal["code"], refusal["phase"]) == ("boot-trial-unproven", "fell-back")


@pytest.mark.usefixtures("old_command_line")
def test_the_failed_arguments_do_not_become_the_default():
    assert module("boot_trial", state="abandoned")["phase"] == "none"
    assert "A trial boot of this host failed" in module("kernel_cmdline", args=FATAL)["msg"]
    shell("! grep -r rdinit /boot/grub/*.cfg /etc/default")


def test_a_trial_whose_kernel_is_gone_does_not_wait_at_the_menu(old_command_line):
    assert module("boot_trial", state="armed")["phase"] == "armed"
    shell("sed -i s/vmlinuz-/vmlinuz-removed-/ /boot/grub/custom.cfg")
    assert "Kernel panic" not in reset()
    assert shell("cat /proc/cmdline") == old_command_line
    assert module("boot_trial", state="probe")["phase"] == "fell-back"


@pytest.mark.usefixtures("old_command_line")
def test_arguments_that_were_written_by_hand_are_taken_over_without_a_reboot():
    pages, theirs = ["hugepagesz=2M", "hugepages=8"], "/etc/default/grub.d/60-theirs.cfg"

    def next_boot():
        return shell("grep -m1 '^\\s*linux\\s' /boot/grub/grub.cfg").split()

    module("boot_trial", state="abandoned")
    module("kernel_cmdline", args=OLD)
    shell(f"echo 'GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX {' '.join(pages)}\"' >{theirs}")
    shell("update-grub && sync")
    reset()
    assert set(pages) <= set(shell("cat /proc/cmdline").split())

    result = module("kernel_cmdline", args=[*pages, *OLD])
    assert not result["reboot_required"], result
    assert theirs in " ".join(result["advice"])
    taken_over = next_boot()
    assert [taken_over.count(arg) for arg in pages] == [1, 1]

    shell(f"rm {theirs} && update-grub")
    assert next_boot() == taken_over
    assert not module("kernel_cmdline", args=[*pages, *OLD])["reboot_required"]
