"""The `nested` option of the KVM modules, wherever it is set."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..boot import cmdline
from ..boot.record import foreign_boot_args
from ..sysroot import Sysroot

# modprobe passes the options of all files in name order, and the kernel keeps the last.
OUR_FILE = "/etc/modprobe.d/zz-novatune-kvm.conf"
MODULES = {"GenuineIntel": "kvm_intel", "AuthenticAMD": "kvm_amd", "HygonGenuine": "kvm_amd"}

_FOLDERS = tuple(
    f"{top}/modprobe.d" for top in ("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib")
)


class Setting(NamedTuple):
    place: str
    text: str
    enables: bool | None
    """None for a value that stops the module loading."""
    beats_ours: bool


def our_file(module: str, nested: bool) -> bytes:
    """1 and 0 are the only values that both modules take."""
    return (
        "# Written by novatune.compute. Change novatune_nested, not this file.\n"
        f"options {module} nested={int(nested)}\n"
    ).encode()


def running(files: Sysroot, module: str) -> bool | None:
    """None when the module is not loaded. kvm_intel prints Y or N, and kvm_amd a number."""
    text = files.text(f"/sys/module/{module}/parameters/nested")
    return None if text is None else text not in ("0", "N")


def foreign_settings(files: Sysroot, module: str) -> list[Setting]:
    """List the settings in other files, then those of others in the next boot entry."""
    settings = []
    after_ours = False
    for name in files.drop_ins(_FOLDERS, also=[OUR_FILE]):
        if name == OUR_FILE:
            after_ours = True
            continue
        for number, words in _commands(files.text(name) or ""):
            if words[:1] == ["options"] and [cmdline.key(word) for word in words[1:2]] == [module]:
                settings += [
                    Setting(f"{name}:{number}", word, _enables(module, word), after_ours)
                    for word in words[2:]
                    if cmdline.key(word) == "nested"
                ]
    return settings + _on_command_line(foreign_boot_args(files), module)


def forced_for_this_boot(files: Sysroot, module: str) -> list[Setting]:
    return _on_command_line(cmdline.split(files.text("/proc/cmdline") or ""), module)


def _on_command_line(args: list[str], module: str) -> list[Setting]:
    return [
        Setting("the kernel command line", arg, _enables(module, arg), True)
        for arg in args
        if cmdline.key(arg) == f"{module}.nested"
    ]


def _commands(text: str) -> list[tuple[int, list[str]]]:
    return [
        (text.count("\n", 0, line.start()) + 1, cmdline.split(line[0].replace("\\\n", "")))
        for line in re.finditer(r"(?:\\\n|.)+", text)
    ]


def _enables(module: str, option: str) -> bool | None:
    value = cmdline.value(option).lower()
    if module == "kvm_amd":
        return int(value) != 0 if re.fullmatch(r"[+-]?\d+", value) else None
    if "=" not in option or value.startswith(("1", "y", "t", "on")):
        return True
    return False if value.startswith(("0", "n", "f", "of")) else None
