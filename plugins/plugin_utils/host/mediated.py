"""The cards on which Nova makes vGPUs. It makes one only when a guest needs it."""

from collections.abc import Iterator
from dataclasses import replace

from ..kolla.lists import names_in
from ..kolla.overlays import Merged, Setting
from .pci import Pci


def sections(merged: Merged) -> Iterator[tuple[str, Setting]]:
    """Yield each enabled type's section, with its device_addresses."""
    kinds = _either(merged, ("devices", "enabled_mdev_types"), ("devices", "enabled_vgpu_types"))
    for kind in names_in((kinds.value or "").lower()):
        section, key = f"mdev_{kind}", "device_addresses"
        yield section, _either(merged, (section, key), (f"vgpu_{kind}", key))


def with_vgpus(pci: Pci, merged: Merged) -> Pci:
    """Count those cards among the ones that the host needs."""
    taken = {
        address: f"is set aside for vGPUs by {addresses.place}"
        for _, addresses in sections(merged)
        for address in names_in((addresses.value or "").lower())
    }
    return replace(pci, needed=taken | pci.needed) if taken else pci


def _either(merged: Merged, name: tuple[str, str], old_name: tuple[str, str]) -> Setting:
    setting = merged.get(*name)
    return setting if setting.entries else merged.get(*old_name)
