"""The CPUs on which Open vSwitch with DPDK polls. No program is asked, so a copy shows them too."""

from __future__ import annotations

import json
import re
from typing import Any

from .. import cpuset
from ..cpuset import CpuSet
from ..guests.census import engine_roots
from ..sysroot import Sysroot
from .deployed import option_lines

KOLLAS_FILE = "/etc/kolla/ovsdpdk-db/ovs-dpdkctl.conf"
"""Kolla copies its mask into the switch whenever it restarts the database's container."""


def read_switch(files: Sysroot) -> dict[str, Any] | None:
    """None where no switch with DPDK was found. Within it, None is unknown."""
    by_kolla = files.exists(KOLLAS_FILE)
    threads = _polling_threads(files)
    config = {} if threads else _other_config(files, "ovsdpdk_db" if by_kolla else "openvswitch_db")
    if not (threads or by_kolla or config.get("dpdk-init", "").lower() in ("true", "try")):
        return None
    lines = list(option_lines(files.text(KOLLAS_FILE) or "", {"ovs": ["pmd_coremask"]}))
    return {
        "polling": cpuset.to_text(threads or _mask(config.get("pmd-cpu-mask", ""))) or None,
        "kollas": cpuset.to_text(_mask(lines[-1][2] if lines else "")) or None,
    }


def _polling_threads(files: Sysroot) -> CpuSet:
    """Each is named after its CPU, as in pmd-c07/id:9."""
    names = (
        files.text(f"/proc/{pid}/task/{thread}/comm") or ""
        for pid in files.numbered("/proc", r"(\d+)")
        if files.text(f"/proc/{pid}/comm") == "ovs-vswitchd"
        for thread in files.entries(f"/proc/{pid}/task")
    )
    return frozenset(int(found[1]) for name in names if (found := re.match(r"pmd-c(\d+)/", name)))


def _other_config(files: Sysroot, volume: str) -> dict[str, str]:
    """Replay the database's log, for a switch that is stopped or has no port to poll yet."""
    folders = [f"{root}/volumes/{volume}/_data" for root in engine_roots(files).values()]
    texts = (files.text(f"{at}/conf.db") for at in (*folders, "/var/lib/openvswitch"))
    config: dict[str, str] = {}
    for line in next(filter(None, texts), "").splitlines():
        if "dpdk-init" not in line and "pmd-cpu-mask" not in line:
            continue
        try:
            record = json.loads(line)
            (row,) = record["Open_vSwitch"].values()
            pairs = {key: str(value) for key, value in row["other_config"][1]}
        except (ValueError, LookupError, TypeError, AttributeError):
            continue
        if record.get("_is_diff"):
            # A pair that is there already stands for its removal.
            pairs = dict((config | pairs).items() - (config.items() & pairs.items()))
        config = pairs
    return config


def _mask(text: str) -> CpuSet:
    found = re.fullmatch(r"(?:0[xX])?([0-9a-fA-F]{1,2048})", text.strip())
    return cpuset.parse_mask(found[1]) if found else frozenset()
