"""Each file gets a new guest, since a host remembers a trial that has failed."""

import subprocess

import pytest

from tests.guest import vm
from tests.guest.control import SSH, module, reset

OLD = ["transparent_hugepage=madvise"]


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
