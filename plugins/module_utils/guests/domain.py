"""One guest, from libvirt's domain XML. Only what planning needs is taken: the rest has secrets."""

from __future__ import annotations

from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .. import cpuset

_UNITS = {"b": 1, "bytes": 1}
for _power, _letter in enumerate("kmgt", 1):
    _UNITS.update({_letter: 1024**_power, f"{_letter}ib": 1024**_power})
    _UNITS[f"{_letter}b"] = 1000**_power
# Features are listed only where they differ from libvirt's model, and these models have svm.
_MODELS_WITH_SVM = ("Dhyana", "EPYC", "Opteron_G2", "Opteron_G3", "Opteron_G4", "Opteron_G5")
# What an image can ask for as well as a flavor, and Nova does not move live.
_TIES = {"tpm": "devices/tpm", "encryption": "launchSecurity"}


def parse_domain(xml: bytes, default_page_kb: int) -> dict[str, Any]:
    """Takes a definition, or the status file of a running guest. Raises ValueError."""
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from None
    domain = _required(root, "domain") if root.tag == "domstatus" else root
    return {
        "name": _required(domain, "name").text or "",
        "uuid": domain.findtext("uuid"),
        "title": domain.findtext("metadata/{*}instance/{*}name"),
        "vcpus": _vcpu_sets(domain),
        "emulator": _cpus(domain.find("cputune/emulatorpin")),
        "memory": _memory(domain, default_page_kb),
        "sees_nesting": _sees_nesting(domain) if root.tag == "domstatus" else None,
        "cpu": _cpu(domain) if root.tag == "domstatus" else None,
        "disks": _own_disks(domain),
        "devices": _host_devices(domain),
        "ties": [tie for tie, path in _TIES.items() if domain.find(path) is not None],
    }


def _cpu(domain: Element) -> dict[str, Any]:
    """What libvirt has made of Nova's choice: a model and features, or else the host's own."""
    cpu = domain.find("cpu")
    if cpu is None:
        return {"mode": "custom", "model": None, "features": ""}
    features = (
        f"{'+' if feature.get('policy') in ('require', 'force') else '-'}{feature.get('name')}"
        for feature in cpu.findall("feature")
    )
    return {
        "mode": cpu.get("mode", "custom"),
        "model": cpu.findtext("model"),
        "features": " ".join(sorted(features)),
    }


def _own_disks(domain: Element) -> list[str]:
    """Where Nova keeps those that are not volumes: rbd, file or block. A volume has a serial."""
    return sorted(
        {
            source.get("protocol") or disk.get("type", "file")
            for disk in domain.findall("devices/disk")
            if (source := disk.find("source")) is not None and disk.find("serial") is None
        }
    )


def _host_devices(domain: Element) -> list[str]:
    """The addresses of the host's PCI devices that it has, as such or as network ports."""
    sources = (
        *domain.findall("devices/hostdev[@type='pci']/source/address"),
        *domain.findall("devices/interface[@type='hostdev']/source/address"),
    )
    parts = ("domain", "bus", "slot", "function")
    numbers = ([int(source.get(part, "0"), 0) for part in parts] for source in sources)
    return sorted("{:04x}:{:02x}:{:02x}.{:x}".format(*address) for address in numbers)


def _vcpu_sets(domain: Element) -> list[str | None]:
    """The host CPUs that each vCPU may run on. None is all."""
    vcpu = _required(domain, "vcpu")
    pins = {int(pin.get("vcpu", "")): _cpus(pin) for pin in domain.findall("cputune/vcpupin")}
    count = int(vcpu.get("current") or vcpu.text or "")
    if not 0 < count <= cpuset.MAX_CPU:
        raise ValueError(f"it has {count} vCPUs")
    return [pins.get(index) or _cpus(vcpu) for index in range(count)]


def _cpus(element: Element | None) -> str | None:
    text = None if element is None else element.get("cpuset")
    return cpuset.to_text(cpuset.parse(text)) if text else None


def _memory(domain: Element, default_page_kb: int) -> list[dict[str, int | None]]:
    """A part for each of the guest's cells, with the host's node if it is bound to one."""
    cells = {
        int(cell.get("id", index)): _kb(cell.get("memory"), cell)
        for index, cell in enumerate(domain.findall("cpu/numa/cell"))
    }
    whole = _required(domain, "memory")
    parts = []
    for cell, size_kb in (cells or {0: _kb(whole.text, whole)}).items():
        binding = domain.find(f"numatune/memnode[@cellid='{cell}']")
        if binding is None:
            binding = domain.find("numatune/memory")
        nodes = cpuset.parse("" if binding is None else binding.get("nodeset", ""))
        parts.append(
            {
                "mb": -(-size_kb // 1024),
                "node": min(nodes) if len(nodes) == 1 else None,
                "page_kb": _page_kb(domain, cell, default_page_kb),
            }
        )
    return parts


def _page_kb(domain: Element, cell: int, default_kb: int) -> int | None:
    backing = domain.find("memoryBacking/hugepages")
    if backing is None:
        return None
    pages = backing.findall("page")
    own = [page for page in pages if cell in cpuset.parse(page.get("nodeset", ""))]
    for page in own or [page for page in pages if not page.get("nodeset")]:
        size_kb = _kb(page.get("size"), page)
        return size_kb if size_kb > 4 else None
    return None if pages else default_kb


def _sees_nesting(domain: Element) -> bool | None:
    """libvirt spells out the CPU model of a running guest, unless it is the host's own."""
    cpu = domain.find("cpu")
    if cpu is None or cpu.get("mode") != "custom":
        return None
    policies = {
        feature.get("policy")
        for feature in cpu.findall("feature")
        if feature.get("name") in ("vmx", "svm")
    }
    if policies:
        return not policies.isdisjoint(("require", "force"))
    return (cpu.findtext("model") or "").startswith(_MODELS_WITH_SVM)


def _kb(number: str | None, element: Element) -> int:
    unit = element.get("unit", "KiB")
    if unit.lower() not in _UNITS:
        raise ValueError(f"{unit} is no unit")
    return int(number or "") * _UNITS[unit.lower()] // 1024


def _required(parent: Element, tag: str) -> Element:
    element = parent.find(tag)
    if element is None:
        raise ValueError(f"it has no <{tag}>")
    return element
