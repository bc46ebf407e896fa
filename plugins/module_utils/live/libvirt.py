"""The NUMA topology as libvirt reports it, which is all that Nova knows of it."""

from __future__ import annotations

from typing import Any
from xml.etree import ElementTree

from .. import cpuset
from ..host import Host
from ..kvm.libvirt import CONTAINER

# A daemon that hangs is one of the things that a nightly run is there to find.
_ASK = ("timeout", "30", "virsh", "--connect", "qemu:///system", "capabilities")


def read_cells(host: Host) -> dict[str, dict[str, Any]] | str:
    """Return each cell's CPUs and pages, or the reason why they are unknown."""
    engines = filter(host.has_program, ("docker", "podman"))
    commands = [[engine, "exec", CONTAINER, *_ASK] for engine in engines]
    if host.has_program("virsh"):
        commands.append(list(_ASK))
    complaints = []
    for command in commands:
        result = host.run(command)
        if result.status:
            complaints.append(result.complaint.splitlines()[-1])
            continue
        try:
            return parse_cells(result.stdout)
        except (ElementTree.ParseError, ValueError):
            complaints.append("its capabilities cannot be read")
    return complaints[0] if complaints else "the host has none of Docker, Podman and virsh"


def parse_cells(capabilities: str) -> dict[str, dict[str, Any]]:
    """A CPU that is offline has an id and no siblings. Sizes are in KiB."""
    return {
        str(int(cell.get("id", ""))): {
            "cpus": cpuset.to_text(
                int(cpu.get("id", "")) for cpu in cell.findall("cpus/cpu[@siblings]")
            ),
            "pages": {
                str(int(pages.get("size", ""))): int(pages.text or "")
                for pages in cell.findall("pages")
            },
        }
        for cell in ElementTree.fromstring(capabilities).findall("host/topology/cells/cell")
    }
