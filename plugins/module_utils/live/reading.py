"""What a host runs at this moment: its survey, and what is too fleeting to be saved in one."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from .. import cpuset, scheduler_code
from ..boot import cmdline, default, menu, trial_record
from ..boot.record import PATH as RECORD
from ..boot.record import Record, withdrawn_topics
from ..guests.census import take_census
from ..hardware import deployed
from ..hardware.cpu_models import read_cpu_models
from ..hardware.survey import take_survey
from ..hardware.topology import CPU
from ..host import Host, HostError
from ..hugetlbfs import job as hugetlbfs
from ..kvm import options
from ..kvm.job import RESTART_DUE
from ..sysroot import Sysroot
from .libvirt import read_cells
from .storage import read_mount

_TUNED_KEY = "tuned.non_isolcpus"
_SCHEDULER_OPTIONS = {
    "filter_scheduler": ("enabled_filters", "weight_classes"),
    "external_scheduler": ("guard_ordinary_memory",),
}


def read_live(host: Host, topics: Collection[str], skip: Collection[str] = ()) -> dict[str, Any]:
    """Of the command line, which can hold passwords, only `topics` and our own are returned."""
    files = host.files
    survey = take_survey(files)
    if "cpu-model" not in skip:
        survey["cpu_models"] = read_cpu_models(host)
    available = re.search(r"MemAvailable:\s*(\d+)", files.text("/proc/meminfo") or "")
    thp = re.search(r"\[(\w+)\]", files.text("/sys/kernel/mm/transparent_hugepage/enabled") or "")
    is_scheduler = files.exists(scheduler_code.DEPLOYED_CONF) or survey["scheduler_code"]
    api = deployed.read_deployed(files, deployed.API_PATH, {"pci": ["alias"]})
    return {
        "survey": survey,
        "guests": take_census(host),
        "boot": _read_boot(host, topics),
        "isolation": _read_isolation(files),
        "available_mb": int(available[1]) // 1024 if available else None,
        "transparent_hugepages": thp[1] if thp else None,
        "nested_at_load": _nested_at_load(files, survey["processor"]["vendor"]),
        "libvirt_restart_due": files.exists(RESTART_DUE),
        "libvirt_lacks_mount": files.exists(hugetlbfs.RESTART_DUE),
        "libvirt": "it was not asked" if "libvirt" in skip else read_cells(host),
        "mount": read_mount(host),
        "deployed_at": _modified(files, deployed.PATH),
        "closed": [
            name
            for name in (deployed.PATH, deployed.API_PATH, scheduler_code.DEPLOYED_CONF)
            if files.is_unreadable(name)
        ],
        "scheduler_options": deployed.read_deployed(
            files, scheduler_code.DEPLOYED_CONF, _SCHEDULER_OPTIONS
        ),
        "api_aliases": None if api is None else api.get("pci", {}).get("alias", []),
        "scheduler_mounts": scheduler_code.deployed_versions(host) if is_scheduler else [],
    }


def _read_boot(host: Host, topics: Collection[str]) -> dict[str, Any]:
    files = host.files
    entry, trial = _default_entry(host), trial_record.Trial.load(files)
    ours, withdrawn = Record.load(files).ours, withdrawn_topics(files)
    if trial:
        ours += tuple(cmdline.without(trial.args, ours))
    shown = {*topics, *withdrawn, *map(cmdline.topic, ours)}

    def relevant(args: list[str] | None) -> list[str] | None:
        return None if args is None else [arg for arg in args if cmdline.topic(arg) in shown]

    return {
        "running": relevant(trial_record.running_args(files)),
        "next_boot": relevant(entry.command_lines[0] if entry else None),
        "ours": list(ours),
        "withdrawn_topics": withdrawn,
        "trial": trial_record.phase(files) if trial else None,
        "rebooted": _rebooted_since_tuning(files),
    }


def _default_entry(host: Host) -> menu.Entry | None:
    """Ask as `tune` does: on EL, the files alone do not resolve a title or a number."""
    try:
        return default.find_loader(host).entry()
    except HostError:
        return menu.default_entry(host.files)


def _rebooted_since_tuning(files: Sysroot) -> bool:
    booted = re.search(r"(?m)^btime (\d+)$", files.text("/proc/stat") or "")
    tuned_at = _modified(files, RECORD)
    return bool(booted and tuned_at and tuned_at < int(booted[1]))


def _read_isolation(files: Sysroot) -> dict[str, str | None]:
    """Each mechanism shows in a place of its own, as a list or as a mask."""
    found = {
        "isolcpus": files.cpus([f"{CPU}/isolated"]),
        "nohz_full": files.cpus([f"{CPU}/nohz_full"]),
        "irqaffinity": files.cpus([], ["/proc/irq/default_smp_affinity"]),
        "workqueue": files.cpus([], ["/sys/devices/virtual/workqueue/cpumask"]),
        "tuned": None,
    }
    for arg in cmdline.split(files.text("/proc/cmdline") or ""):
        if re.fullmatch(rf"{re.escape(_TUNED_KEY)}=[0-9a-fA-F,]+", arg):
            found["tuned"] = cpuset.parse_mask(cmdline.value(arg))
    return {name: None if cpus is None else cpuset.to_text(cpus) for name, cpus in found.items()}


def _nested_at_load(files: Sysroot, vendor: str | None) -> bool | None:
    """What the module's next load brings. None without our file, or if it would not load."""
    module = options.MODULES.get(vendor or "", "")
    content = files.read_bytes(options.OUR_FILE)
    ours = [value for value in (True, False) if content == options.our_file(module, value)]
    foreign = options.foreign_settings(files, module)
    if not ours or any(setting.enables is None for setting in foreign):
        return None
    later = [setting.enables for setting in foreign if setting.beats_ours]
    return later[-1] if later else ours[0]


def _modified(files: Sysroot, name: str) -> float | None:
    try:
        return files.path(name).stat().st_mtime
    except OSError:
        return None
