"""Made-up machines, as the files that their kernels would show."""

import os
import sys
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from plugins.module_utils.guests.census import take_census
from plugins.module_utils.hardware.survey import take_survey
from plugins.module_utils.host import copied_host
from plugins.module_utils.sysroot import Sysroot
from plugins.plugin_utils.host import guests
from tests.support import write_tree
from tests.support.guests import READ_AT, Domain, guest_files
from tests.support.pci import GPUS, NVME, Card, Link, pci_files

CPU = "/sys/devices/system/cpu"
NODE = "/sys/devices/system/node"
GIB = 1 << 20

CPUINFO = {
    "intel": "vendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu vmx pdpe1gb\n",
    "amd": "vendor_id\t: AuthenticAMD\nmodel name\t: Example EPYC\nflags\t\t: fpu svm pdpe1gb\n",
    "no-vmx": "vendor_id\t: GenuineIntel\nmodel name\t: Example Xeon\nflags\t\t: fpu pdpe1gb\n",
    "arm": "BogoMIPS\t: 50.00\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n",
    "power": "cpu\t\t: POWER9, altivec supported\n",
}


def listed(cpus):
    return ",".join(map(str, sorted(cpus)))


@dataclass
class Machine:
    node_gib: dict = field(default_factory=lambda: {0: 128, 1: 128})
    """Installed memory by node. MemTotal is about 1.7% less, as on real servers."""
    cores_per_node: int = 16
    threads: int = 2
    numbering: str = "block"
    """`block` and `interleaved` number siblings n and n + cores; `adjacent` n and n + 1."""
    cpuless: tuple = ()
    offline: frozenset = frozenset()
    processor: str = "intel"
    release: str = "6.8.0-51-generic"
    cmdline: str = "BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro"
    page_sizes_kb: tuple = (2048, GIB)
    pools: dict = field(default_factory=dict)
    """Pages by (node, size)."""
    drift_kb: int = 0
    osds: int = 0
    guests: tuple = ()
    cards: tuple | None = None
    """The PCI devices beside those of the board. With None, sysfs shows none at all."""
    iommu: bool = True
    extra: dict = field(default_factory=dict)
    """Further files. None takes one away, or a whole folder."""

    @cached_property
    def cores(self):
        """Each core's CPUs, by node."""
        nodes = [node for node in self.node_gib if node not in self.cpuless]
        total = len(nodes) * self.cores_per_node
        cores = {node: [] for node in self.node_gib}
        for core in range(total):
            interleaved = self.numbering == "interleaved"
            node = nodes[core % len(nodes) if interleaved else core // self.cores_per_node]
            first, step = (
                (core * self.threads, 1) if self.numbering == "adjacent" else (core, total)
            )
            cores[node].append({first + thread * step for thread in range(self.threads)})
        return cores

    @cached_property
    def cpus(self):
        return {cpu for node in self.node_gib for cpu in self.node_cpus(node)}

    def node_cpus(self, node):
        return {cpu for core in self.cores[node] for cpu in core}

    def mem_kb(self, node):
        installed = self.node_gib[node] * GIB
        return installed and int(installed * 0.983) // 4 * 4 + self.drift_kb

    def files(self):
        files = {
            "/proc/cpuinfo": f"processor\t: 0\n{CPUINFO[self.processor]}",
            "/proc/cmdline": self.cmdline,
            "/proc/meminfo": f"MemTotal: {sum(map(self.mem_kb, self.node_gib))} kB",
            "/proc/sys/kernel/osrelease": self.release,
            "/var/lib/dpkg/status": "",
            f"{CPU}/present": listed(self.cpus),
            f"{CPU}/online": listed(self.cpus - self.offline),
            f"{CPU}/isolated": "",
            f"{CPU}/nohz_full": "(null)",
            f"{CPU}/smt/control": "on" if self.threads > 1 else "notsupported",
        }
        for node, cores in self.cores.items():
            files[f"{NODE}/node{node}/cpulist"] = listed(self.node_cpus(node) - self.offline)
            files[f"{NODE}/node{node}/meminfo"] = f"Node {node} MemTotal: {self.mem_kb(node)} kB"
            for size in self.page_sizes_kb:
                name = f"{NODE}/node{node}/hugepages/hugepages-{size}kB/nr_hugepages"
                files[name] = self.pools.get((node, size), 0)
            for core in cores:
                for cpu in core:
                    files[f"{CPU}/cpu{cpu}/online"] = int(cpu not in self.offline)
                for cpu in core - self.offline:
                    folder = f"{CPU}/cpu{cpu}/topology"
                    files[f"{folder}/thread_siblings_list"] = listed(core - self.offline)
                    files[f"{folder}/physical_package_id"] = node
        for osd in range(self.osds):
            files[f"/var/lib/ceph/osd/ceph-{osd}/type"] = "bluestore"
        files |= guest_files(*self.guests)
        if self.cards is not None:
            files |= pci_files(self.cards, self.iommu)

        gone = tuple(name for name, text in self.extra.items() if text is None)
        kept = {name: text for name, text in files.items() if not name.startswith(gone)}
        added = {name: text for name, text in self.extra.items() if text is not None}
        return {n: t if isinstance(t, Link) else f"{t}\n" for n, t in (kept | added).items()}

    def write(self, root):
        files = self.files()
        links = {name: files.pop(name) for name in list(files) if isinstance(files[name], Link)}
        write_tree(root, files)
        for name, target in links.items():
            path = Path(f"{root}{name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.symlink_to(os.path.relpath(target, os.path.dirname(name)))
        return Sysroot(root)

    def survey(self):
        return take_survey(InMemory(self.files()))

    def saved_guests(self, read_at=READ_AT):
        return guests.dump(take_census(copied_host(InMemory(self.files()))), read_at)


class InMemory(Sysroot):
    """Spares the property tests some hundred files for each machine."""

    def __init__(self, files):
        self._files = files
        self._links = {name: text for name, text in files.items() if isinstance(text, Link)}
        self._folders = defaultdict(set)
        for name in files:
            folder = name
            while folder:
                folder, _, child = folder.rpartition("/")
                self._folders[folder].add(child)

    def path(self, name):
        return Path(__file__)

    def link(self, name):
        folder, _, child = name.rpartition("/")
        return self._links.get(f"{self.resolved(folder)}/{child}")

    def resolved(self, name):
        if not self._links:
            return name
        path = ""
        for part in name.split("/")[1:]:
            path = self._links.get(f"{path}/{part}", f"{path}/{part}")
        return path

    def exists(self, name):
        name = self.resolved(name)
        return name in self._files or name in self._folders

    def is_closed(self, folder):
        return False

    def read_bytes(self, name):
        name = self.resolved(name)
        return self._files[name].encode() if name in self._files else None

    def entries(self, folder):
        return sorted(self._folders.get(self.resolved(folder), ()))


_PINNED = Machine({0: 256, 1: 256}, 24, processor="amd")
_PLAIN = Machine({0: 128, 1: 128}, 16, numbering="interleaved")
_CEPH = Machine({0: 192, 1: 192}, 20, osds=6)
EXAMPLE = {
    "plain1": _PLAIN,
    "plain2": replace(_PLAIN, guests=(Domain(17, "build-1", 8, 16384), Domain(18, "wiki"))),
    **dict.fromkeys(("pin1", "pin2", "pin3"), _PINNED),
    "hci1": _CEPH,
    "hci2": replace(_CEPH, guests=(Domain(33, "db-1", 8, 32768), Domain(34, running=False))),
    "gpu1": replace(_PINNED, cards=GPUS),
    "ssd1": replace(
        _PLAIN,
        cards=tuple(
            Card(f"0000:5{n}:00.0", NVME, driver="nvme", disk=f"nvme{n}n1") for n in (0, 1)
        ),
        extra={
            **{
                f"/sys/devices/pci0000:00/0000:5{n}:00.0/block/nvme{n}n1/holders/md127": ""
                for n in (0, 1)
            },
            "/etc/fstab": "UUID=0b1f6c1e-0000-4000-8000-000000000001"
            " /var/lib/nova xfs x-novatune 0 0",
            "/proc/mounts": "/dev/sda / ext4 rw 0 0\n/dev/md127 /var/lib/nova xfs rw 0 0",
        },
    ),
}
"""The hardware behind the surveys in inventory-example."""

if __name__ == "__main__":
    EXAMPLE[sys.argv[1]].write(sys.argv[2])
