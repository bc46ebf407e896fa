"""CPUs, cores and NUMA nodes, from sysfs."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

from .. import cpuset
from ..cpuset import CpuSet
from ..sysroot import Sysroot

CPU = "/sys/devices/system/cpu"
NODE = "/sys/devices/system/node"
POOLS = "/sys/kernel/mm/hugepages"

_MEM_TOTAL = re.compile(r"MemTotal:\s*(\d+)\s*kB")


def read_presence(files: Sysroot) -> tuple[CpuSet, CpuSet]:
    """Return the present CPUs and the online ones.

    The file `offline` is no help: it also lists CPUs that could be plugged in one day.
    """
    present = files.cpus([f"{CPU}/present"]) or frozenset(files.numbered(CPU, r"cpu(\d+)"))
    online = files.cpus([f"{CPU}/online"]) or frozenset(
        cpu for cpu in present if files.text(f"{CPU}/cpu{cpu}/online") != "0"
    )
    return present | online, online


def read_cpus(files: Sysroot) -> dict[str, Any]:
    present, online = read_presence(files)
    offline = present - online
    smt_disabled = files.text(f"{CPU}/smt/control") in ("off", "forceoff")
    # `nosmt` leaves the siblings present and offline for good, and nothing is hidden then. They
    # are half of the CPUs at most, or on POWER all but every fourth or eighth.
    only_siblings_offline = smt_disabled and (
        len(offline) <= len(online)
        or any(online == {cpu for cpu in present if cpu % threads == 0} for threads in (4, 8))
    )
    return {
        "online": cpuset.to_text(online),
        "offline": cpuset.to_text(offline),
        "smt_disabled": smt_disabled,
        "complete": bool(online) and (not offline or only_siblings_offline),
        "cores": _read_cores(files, online),
        "sockets": _group_by(files, online, "topology/physical_package_id"),
        "governors": _group_by(files, online, "cpufreq/scaling_governor"),
    }


def read_nodes(files: Sysroot) -> dict[str, dict[str, Any]]:
    """A kernel without NUMA has one node, 0, as libvirt also reports it."""
    _, online = read_presence(files)
    ids = files.numbered(NODE, r"node(\d+)")
    if not ids:
        return {"0": _describe_node(files, online, "/proc/meminfo", POOLS)}
    nodes = {}
    for node in ids:
        folder = f"{NODE}/node{node}"
        cpus = files.cpus([f"{folder}/cpulist"], [f"{folder}/cpumap"])
        if cpus is None:
            cpus = frozenset(files.numbered(folder, r"cpu(\d+)"))
        # Older kernels go on listing a CPU that is offline.
        nodes[str(node)] = _describe_node(
            files, cpus & online, f"{folder}/meminfo", f"{folder}/hugepages"
        )
    return nodes


def read_page_sizes(files: Sysroot, nodes: dict[str, dict[str, Any]]) -> list[int] | None:
    sizes = {int(size) for node in nodes.values() for size in node["hugepages"]}
    return sorted(sizes.union(_pool_sizes(files, POOLS))) or None


def _read_cores(files: Sysroot, online: CpuSet) -> list[str] | None:
    """Group by siblings: core_id repeats across sockets, and can differ within a core."""
    cores = set()
    for cpu in online:
        folder = f"{CPU}/cpu{cpu}/topology"
        siblings = files.cpus(
            [f"{folder}/thread_siblings_list", f"{folder}/core_cpus_list"],
            [f"{folder}/thread_siblings", f"{folder}/core_cpus"],
        )
        if siblings is None:
            return None
        cores.add(siblings & online | {cpu})
    return [cpuset.to_text(core) for core in sorted(cores, key=sorted)] or None


def _group_by(files: Sysroot, cpus: CpuSet, attribute: str) -> dict[str, str]:
    groups = defaultdict(list)
    for cpu in sorted(cpus):
        value = files.text(f"{CPU}/cpu{cpu}/{attribute}")
        # POWER and some ARM firmware give -1 for the package.
        if value and value != "-1":
            groups[value].append(cpu)
    return {value: cpuset.to_text(members) for value, members in groups.items()}


def _describe_node(files: Sysroot, cpus: CpuSet, meminfo: str, pools: str) -> dict[str, Any]:
    total = _MEM_TOTAL.search(files.text(meminfo) or "")
    return {
        "cpus": cpuset.to_text(cpus),
        "mem_kb": int(total[1]) if total else None,
        "hugepages": {
            str(size): files.number(f"{pools}/hugepages-{size}kB/nr_hugepages")
            for size in _pool_sizes(files, pools)
        },
    }


def _pool_sizes(files: Sysroot, folder: str) -> list[int]:
    return files.numbered(folder, r"hugepages-(\d+)kB")
