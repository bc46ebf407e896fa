"""List a host's guests, and say so wherever the list may be incomplete."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any

from ..host import Host
from ..kvm import libvirt
from ..sysroot import Sysroot
from .domain import parse_domain
from .platform import read_platform

FORMAT = 1

_VOLUME = "nova_libvirt_qemu"
_ENGINE_ROOTS = {"docker": "/var/lib/docker", "podman": "/var/lib/containers/storage"}
# Where libvirt runs on the host itself, and the status files of running guests.
_ON_THE_HOST = "/etc/libvirt/qemu"
_RUNNING = "/run/libvirt/qemu"


@dataclass
class _Sources:
    folders: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


def take_census(host: Host) -> dict[str, Any]:
    """For a copy of a host, `host.has_program` finds nothing, and only files are read."""
    files = host.files
    sources = _find_volumes(host)
    page = re.search(r"Hugepagesize:\s*(\d+)", files.text("/proc/meminfo") or "")
    guests = {}
    # Later folders win: a running guest is what its status says.
    for folder in (*sources.folders, _ON_THE_HOST, _RUNNING):
        if files.is_closed(folder):
            sources.gaps.append(f"{folder} cannot be listed")
        for name in files.entries(folder):
            if not name.endswith(".xml"):
                continue
            path = f"{folder}/{name}"
            try:
                guest = parse_domain(files.read_bytes(path) or b"", int(page[1]) if page else 2048)
            except ValueError as error:
                if files.exists(path):  # or else the guest has just left
                    sources.gaps.append(f"{path} cannot be read ({error})")
            else:
                guests[guest["name"]] = guest | {"running": folder == _RUNNING}

    for pid, domain in _qemu_guests(files).items():
        if domain in guests:
            guests[domain]["running"] = True
        else:
            sources.gaps.append(f"QEMU process {pid} belongs to no domain that was found")
    return {
        "format": FORMAT,
        "gaps": sources.gaps,
        "guests": [guests[name] for name in sorted(guests)],
        "platform": read_platform(files),
    }


def is_empty(host: Host) -> bool:
    census = take_census(host)
    return not census["guests"] and not census["gaps"]


def _find_volumes(host: Host) -> _Sources:
    files, sources = host.files, _Sources()
    has_container = files.exists(f"/etc/systemd/system/{libvirt.UNIT}")
    silent = []
    for engine, root in engine_roots(files).items():
        folder = f"{root}/volumes/{_VOLUME}/_data"
        if host.has_program(engine):
            # The engine's root can be moved, so its answer beats the usual place.
            volume = host.run([engine, "volume", "inspect", "--format", "{{.Mountpoint}}", _VOLUME])
            if volume.status == 0:
                sources.folders.append(volume.stdout.strip())
                continue
            if "no such" in volume.stderr.lower():
                state = ["inspect", "--format", "{{.State.Running}}", libvirt.CONTAINER]
                has_container |= host.run([engine, *state]).status == 0
                continue
            silent.append(engine)
        if files.exists(folder) or files.is_closed(folder):
            sources.folders.append(folder)

    sources.gaps += [f"{name} is missing" for name in sources.folders if _is_gone(files, name)]
    if not sources.folders and has_container:
        sources.gaps.append(f"{libvirt.CONTAINER} exists, and its volume {_VOLUME} was not found")
    elif not sources.folders:
        sources.gaps += [f"{engine} does not say whether it has {_VOLUME}" for engine in silent]
    return sources


def _is_gone(files: Sysroot, folder: str) -> bool:
    return not files.exists(folder) and not files.is_closed(folder)


def engine_roots(files: Sysroot) -> dict[str, str]:
    try:
        moved = json.loads(files.text("/etc/docker/daemon.json") or "")["data-root"]
    except (ValueError, KeyError, TypeError):
        return _ENGINE_ROOTS
    return {**_ENGINE_ROOTS, "docker": os.path.normpath(str(moved))}


def _qemu_guests(files: Sysroot) -> dict[int, str | None]:
    """Return each QEMU process's domain. An unpacked sosreport has its processes in `ps`."""
    commands = {pid: files.read_bytes(f"/proc/{pid}/cmdline") for pid in libvirt.qemu_pids(files)}
    listed = re.finditer(
        rb"(?m)^\S+ +(\d+) .*?/qemu-(?:system|kvm).*", files.read_bytes("/ps") or b""
    )
    commands.update({int(line[1]): line[0] for line in listed})
    names: dict[int, str | None] = {}
    for pid, command in commands.items():
        text = (command or b"").replace(b"\0", b" ").decode("utf-8", "replace")
        # libvirt starts one without a machine for a moment, to learn what QEMU can do.
        if not re.search(r" -machine none\b", text):
            name = re.search(r" -name (?:guest=)?([^, ]+)", text)
            names[pid] = name[1] if name else None
    return names
