"""The hugetlbfs mounts that libvirt can use, now and after the next boot.

libvirt needs one for each page size, and looks for them once, as it starts. systemd mounts only
the default size.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..boot import cmdline
from ..storage.mounts import FSTAB, table
from ..sysroot import Sysroot

UNITS = "/etc/systemd/system"
QEMU_CONF = "/etc/kolla/nova-libvirt/qemu.conf"
_SYSTEMDS = "/dev/hugepages"
_OURS = "/dev/novatune_hugepages"
# Kolla gives nova_libvirt these two, with the mounts that they hold when the container starts.
_IN_CONTAINER = ("/dev/", "/run/")


class Mounts(NamedTuple):
    """By folder, with sizes in KiB. Those that libvirt cannot reach are left out."""

    default_kb: int | None
    """Of the running kernel."""
    mounted: dict[str, int] | None
    """None if the table cannot be read."""
    overlooked: list[str]
    """Mounted, but not in use by the libvirt that runs."""
    foreign_at_boot: dict[str, int | None]
    """None is the default size of that boot."""
    own_at_boot: dict[str, int]
    listed: list[str] | None
    """The only folders that libvirt takes, if qemu.conf names any."""

    def folders(self, size_kb: int) -> list[str]:
        return [folder for folder, size in (self.mounted or {}).items() if size == size_kb]

    def is_usable(self, size_kb: int) -> bool:
        return any(folder not in self.overlooked for folder in self.folders(size_kb))

    def admits(self, folder: str) -> bool:
        return self.listed is None or folder in self.listed

    def places(self, sizes_kb: Iterable[int], default_kb: int | None) -> dict[int, str]:
        """Where a boot with this default mounts each size. Ours fill in what others leave."""
        theirs = {size or default_kb: folder for folder, size in self.foreign_at_boot.items()}
        return {size: theirs.get(size, own_folder(size)) for size in sizes_kb}


# For planning without the facts: all that can be said is what systemd does by itself.
PLAIN = Mounts(None, None, [], {_SYSTEMDS: None}, {}, None)


def own_folder(size_kb: int) -> str:
    return f"{_OURS}{cmdline.size_text(size_kb)}"


def is_ours(folder: str) -> bool:
    return folder.startswith(_OURS)


def unit_name(folder: str) -> str:
    """For a folder without characters that systemd escapes."""
    return f"{folder[1:].replace('/', '-')}.mount"


def unit_files(size_kb: int) -> tuple[str, str]:
    """Our unit, and the link that enables it."""
    name = unit_name(own_folder(size_kb))
    return f"{UNITS}/{name}", f"{UNITS}/sysinit.target.wants/{name}"


def own_sizes(files: Sysroot) -> list[int]:
    """Those that have a unit of ours, enabled or not."""
    pattern = re.compile(unit_name(rf"{_OURS}([1-9]\d*[KMG])"))
    matches = filter(None, map(pattern.fullmatch, files.entries(UNITS)))
    return sorted(filter(None, (cmdline.size_kb(match[1]) for match in matches)))


def read_mounts(files: Sysroot) -> dict[str, Any]:
    default = re.search(r"Hugepagesize:\s*(\d+)", files.text("/proc/meminfo") or "")
    default_kb, listed = int(default[1]) if default else None, _listed(files)

    def is_taken(folder: str) -> bool:
        """libvirt makes this folder in each mount that it finds, and opens the way for QEMU."""
        return files.exists(f"{folder}/libvirt/qemu")

    def is_reachable(folder: str) -> bool:
        if listed is not None:
            return folder in listed
        return folder.startswith(_IN_CONTAINER) or is_taken(folder)

    # The last mount on a folder hides the others.
    everything = {mount.target: mount for mount in table(files)}
    mounted = {
        folder: size
        for folder, mount in sorted(everything.items())
        if mount.filesystem == "hugetlbfs" and is_reachable(folder)
        if (size := _page_size(mount.options) or default_kb)
    }
    overlooked = [folder for folder in mounted if not is_taken(folder)]
    return Mounts(
        default_kb,
        mounted if everything else None,
        overlooked if overlooked and libvirt_runs(files) else [],
        {folder: size for folder, size in _foreign_at_boot(files).items() if is_reachable(folder)},
        {own_folder(s): s for s in own_sizes(files) if files.exists(unit_files(s)[1])},
        listed,
    )._asdict()


def libvirt_runs(files: Sysroot) -> bool:
    """Kolla's container shares the host's processes."""
    names = (files.text(f"/proc/{pid}/comm") for pid in files.numbered("/proc", r"(\d+)"))
    return any(name in ("libvirtd", "virtqemud") for name in names)


def _page_size(options: str) -> int | None:
    match = re.search(r"(?:^|,)pagesize=(\w+)", options)
    return cmdline.size_kb(match[1]) if match else None


def _listed(files: Sysroot) -> list[str] | None:
    setting = r'(?m)^[ \t]*hugetlbfs_mount\s*=\s*(\[[^\]]*\]|"[^"]*")'
    match = re.search(setting, files.text(QEMU_CONF) or "")
    return list(map(posixpath.normpath, re.findall(r'"(/[^"]*)"', match[1]))) if match else None


def _foreign_at_boot(files: Sysroot) -> dict[str, int | None]:
    """As systemd ranks them: a unit in /etc beats fstab, and that beats the one it ships."""
    options = {_SYSTEMDS: ""}
    for fields in map(str.split, (files.text(FSTAB) or "").splitlines()):
        if len(fields) > 2 and fields[2] == "hugetlbfs" and not fields[0].startswith("#"):
            given = "".join(fields[3:4])
            if "noauto" not in given.split(","):
                options[posixpath.normpath(fields[1])] = given
    shipped = unit_name(_SYSTEMDS)
    for name in sorted({shipped, *_enabled_units(files)}):
        unit = {"Where": _SYSTEMDS, "Type": "hugetlbfs"} if name == shipped else {}
        unit |= _settings(files, name)
        folder = posixpath.normpath(unit.get("Where", "/"))
        if unit.get("Type") == "hugetlbfs" and not is_ours(folder):
            options[folder] = unit.get("Options", options.get(folder, ""))
    if os.path.realpath(files.path(f"{UNITS}/{shipped}")) == os.devnull:
        del options[_SYSTEMDS]
    return {folder: _page_size(given) for folder, given in sorted(options.items())}


def _enabled_units(files: Sysroot) -> Iterator[str]:
    for folder in files.entries(UNITS):
        if folder.endswith((".wants", ".requires")):
            yield from (n for n in files.entries(f"{UNITS}/{folder}") if n.endswith(".mount"))


def _settings(files: Sysroot, unit: str) -> dict[str, str]:
    main = files.text(f"{UNITS}/{unit}") or files.text(f"/usr/lib/systemd/system/{unit}")
    texts = [main, *map(files.text, files.drop_ins([f"{UNITS}/{unit}.d"]))]
    return dict(re.findall(r"(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(\S*)", "\n".join(filter(None, texts))))
