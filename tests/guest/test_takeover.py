"""Kernel arguments that an operator wrote into real GRUB. `make test-fallback` runs this."""

import pytest

from tests.guest.conftest import OLD, shell
from tests.guest.control import module, reset


@pytest.mark.usefixtures("old_command_line")
def test_arguments_that_were_written_by_hand_are_taken_over_without_a_reboot():
    pages, theirs = ["hugepagesz=2M", "hugepages=8"], "/etc/default/grub.d/60-theirs.cfg"

    def next_boot():
        return shell("grep -m1 '^\\s*linux\\s' /boot/grub/grub.cfg").split()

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
