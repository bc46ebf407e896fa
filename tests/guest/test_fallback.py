"""Trials that do not boot, on a guest of their own. `make test-fallback` runs these, in order."""

import pytest

from tests.guest.conftest import shell
from tests.guest.control import module, reset

# When the first process ends, the kernel panics.
FATAL = ["transparent_hugepage=never", "rdinit=/bin/false"]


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
