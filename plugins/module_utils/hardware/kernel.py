"""What the running kernel is, what it supports, and what it is told at boot."""

from __future__ import annotations

import re
from typing import Any

from ..boot import cmdline, effects, grub
from ..boot.record import foreign_boot_args, withdrawn_topics
from ..boot.trial_record import own_args, running_args
from ..sysroot import Sysroot
from .topology import CPU

_SYSCTL_FOLDERS = ("/etc/sysctl.d", "/run/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d")
_ISOLCPUS = re.compile(r"^[^#\n]*\bisolcpus=", re.MULTILINE)
_POOL_SYSCTL = re.compile(
    r"(?m)^[ \t]*-?(?:sysctl[./])?vm[./]nr_hugepages(?:_mempolicy)?[ \t]*=[ \t]*(\d{0,12})"
)


def read_kernel(files: Sysroot) -> dict[str, Any]:
    release = _read_release(files)
    config = files.text(f"/boot/config-{release}")
    nohz_full = rcu_nocbs = None
    if config:
        nohz_full = "CONFIG_NO_HZ_FULL=y" in config
        rcu_nocbs = "CONFIG_RCU_NOCB_CPU=y" in config
    elif files.exists(f"{CPU}/nohz_full"):
        nohz_full = rcu_nocbs = True  # The first option selects the second.
    elif files.exists(f"{CPU}/isolated"):
        nohz_full = False

    running = running_args(files)
    own, foreign = own_args(files), foreign_boot_args(files)
    topics = [*map(cmdline.topic, own), *withdrawn_topics(files)]
    defaults = (f"{grub.FOLDER}/{name}" for name in files.entries(grub.FOLDER))
    counts = _read_pool_sysctls(files, foreign)
    last = next(reversed(counts.values()), None)
    return {
        "release": release,
        "nohz_full": nohz_full,
        "rcu_nocbs": rcu_nocbs,
        # Only tuning arguments are kept, since a command line can hold passwords.
        "running_args": None if running is None else cmdline.tuning_only(running),
        "foreign_boot_args": cmdline.tuning_only([*foreign, *grub.hidden_args(files, foreign)]),
        "settled_args": " ".join(map(cmdline.fingerprint, _settled(foreign, running or []))),
        "suspect_boot_args": effects.suspects(foreign),
        "own_boot_args": [cmdline.masked(arg) for arg in own],
        "pending_topics": cmdline.differing(topics, [*foreign, *own], running or ()),
        "isolcpus_files": [
            name
            for name in (grub.DEFAULTS, *defaults, "/etc/kernel/cmdline", "/etc/tuned/bootcmdline")
            if name != grub.DROP_IN and _ISOLCPUS.search(files.text(name) or "")
        ],
        "hugepage_sysctl_files": list(counts),
        "hugepage_sysctl_count": int(last) if last else None,
    }


def _settled(foreign: list[str], running: list[str]) -> list[str]:
    """Return those of others that no survey shows, and that this boot and the next both have."""
    unshown = cmdline.without(foreign, cmdline.tuning_only(foreign))
    changing = cmdline.differing(map(cmdline.topic, unshown), foreign, running)
    return [arg for arg in unshown if cmdline.topic(arg) not in changing]


def _read_release(files: Sysroot) -> str | None:
    version = re.match(r"Linux version (\S+)", files.text("/proc/version") or "")
    return files.text("/proc/sys/kernel/osrelease") or (version[1] if version else None)


def _read_pool_sysctls(files: Sysroot, boot_args: list[str]) -> dict[str, str]:
    """Return the count that each place sets, in the order in which a boot applies them."""
    texts = {"the boot entry": "\n".join(boot_args)}
    for name in (*files.drop_ins(_SYSCTL_FOLDERS), "/etc/sysctl.conf"):
        texts[name] = files.text(name) or ""
    found = {name: _POOL_SYSCTL.findall(text) for name, text in texts.items()}
    return {name: counts[-1] for name, counts in found.items() if counts}
