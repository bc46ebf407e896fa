"""The NUMA topology as libvirt reports it, which is all that Nova knows of it."""

from __future__ import annotations

from typing import Any
from xml.etree import ElementTree

from .. import cpuset
from ..host import Host
from ..kvm.libvirt import VIRSH, ask


def read_cells(host: Host) -> dict[str, dict[str, Any]] | str:
    """Return each cell's CPUs and pages, or the reason why they are unknown."""
    result = ask(host, [*VIRSH, "capabilities"])
    if result.status:
        return result.complaint.splitlines()[-1]
    try:
        return parse_cells(result.stdout)
    except (ElementTree.ParseError, ValueError):
        return "its capabilities cannot be read"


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
