"""Which of a host's devices the lines of device_spec offer, and which an alias asks for."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from ..kolla.ini import Entry
from ..kolla.overlays import Merged
from .pci import Device, Pci

# The lines under an option's old names add to the others.
SPEC_NAMES = ("pci device_spec", "pci passthrough_whitelist", "DEFAULT pci_passthrough_whitelist")
ALIAS_NAMES = ("pci alias", "DEFAULT pci_alias")
KOLLAS_PLACE = "the deployed nova.conf"

_PARTS = ("domain", "bus", "slot", "function")
Fields = Mapping[str, Any]


class Line(NamedTuple):
    """One JSON object of an option."""

    place: str
    fields: Fields

    @property
    def name(self) -> str:
        return str(self.fields.get("name", "")).strip()


@dataclass(frozen=True)
class Passthrough:
    specs: tuple[Line, ...] = ()
    aliases: tuple[Line, ...] = ()
    known: bool = True
    """If not, there may be further lines."""

    @cached_property
    def by_name(self) -> dict[str, list[Line]]:
        names = dict.fromkeys(alias.name for alias in self.aliases)
        return {name: [alias for alias in self.aliases if alias.name == name] for name in names}

    def spec_for(self, device: Device, pci: Pci) -> Line | None:
        return next((spec for spec in self.specs if offers(spec.fields, device, pci)), None)

    def names_of(self, device: Device) -> frozenset[str]:
        return frozenset(alias.name for alias in self.aliases if asks_for(alias.fields, device))

    def offered(self, pci: Pci | None) -> dict[Device, frozenset[str]]:
        """The devices that guests can get, each with the aliases that ask for it."""
        if not pci or not self.specs:
            return {}
        return {
            device: self.names_of(device)
            for device in pci.devices.values()
            if self.spec_for(device, pci)
        }


_NOTHING = Passthrough()


def read(merged: Merged) -> Passthrough:
    specs, aliases = entries_of(merged, SPEC_NAMES), entries_of(merged, ALIAS_NAMES)
    if not specs and not aliases:
        return _NOTHING
    known = all(entry.certain and objects(entry.value) for entry in (*specs, *aliases))
    return Passthrough(_lines(specs), _lines(aliases), known)


def entries_of(merged: Merged, names: Iterable[str]) -> list[Entry]:
    """A line that our block repeats has the place of the operator's, which is the one to mend."""
    found: list[Entry] = []
    earlier = Merged(merged.files[:-1])
    for option in map(str.split, names):
        for entry in merged.get(*option).entries:
            fields = objects(entry.value) if entry.in_our_block else ()
            theirs = earlier.get(*option).entries if fields else ()
            source = next((other for other in theirs if objects(other.value) == fields), None)
            found.append(replace(entry, file=source.file, line=source.line) if source else entry)
    return found


def with_kollas(lines: Passthrough, pci: Pci) -> Passthrough:
    """Add the specs of Kolla's own template, taking them to be what was last deployed."""
    more = (Line(KOLLAS_PLACE, fields) for text in pci.old_specs for fields in objects(text))
    known = lines.known and None not in pci.old_specs
    return Passthrough((*lines.specs, *more), lines.aliases, known) if pci.old_specs else lines


def _lines(entries: Iterable[Entry]) -> tuple[Line, ...]:
    return tuple(Line(e.place, fields) for e in entries if e.certain for fields in objects(e.value))


@lru_cache(maxsize=1024)
def objects(text: str | None) -> tuple[Fields, ...]:
    """None of them, unless the text is an object in JSON or a list of such."""
    try:
        found = json.loads(text or "")
    except (ValueError, RecursionError):
        return ()
    found = found if isinstance(found, list) else [found]
    return tuple(found) if all(isinstance(item, dict) for item in found) else ()


def offers(spec: Fields, device: Device, pci: Pci) -> bool:
    """A missing field matches anything, and a card's own address matches its functions too."""
    ids = (spec.get("vendor_id", "*"), spec.get("product_id", "*"))
    if not all(map(_is_number, ids, device.id.split(":"))):
        return False
    card = pci.devices.get(device.parent or "")
    if interface := spec.get("devname"):
        return interface in (device.interface, card and card.interface)
    address = spec.get("address") or ""
    if _is_at(address, device.address):
        return True
    return bool(card and _is_single(address) and _is_at(address, card.address))


def _is_number(wanted: object, number: str) -> bool:
    try:
        return wanted == "*" or int(str(wanted), 16) == int(number, 16)
    except ValueError:
        return False


def _parts(address: object) -> list[str]:
    if isinstance(address, Mapping):
        return [str(address.get(part, ".*")) for part in _PARTS]
    device, _, function = str(address).partition(".")
    return [part.strip() or "*" for part in ["", "", *device.split(":"), function][-4:]]


def _is_single(address: object) -> bool:
    return all(re.fullmatch(r"[\da-fA-F]+", part) for part in _parts(address))


def _is_at(wanted: object, address: str) -> bool:
    """Either text with wildcards, or a regular expression for each part."""
    match = re.match if isinstance(wanted, Mapping) else _is_number
    try:
        return all(map(match, _parts(wanted), re.split("[:.]", address)))
    except re.error:
        return False


def asks_for(alias: Fields, device: Device) -> bool:
    """Only an alias that says so gets a PF."""
    kinds = [alias["device_type"]] if "device_type" in alias else ["type-PCI", "type-VF"]
    return device.type in kinds and has_ids(alias, device)


def has_ids(alias: Fields, device: Device) -> bool:
    ids = zip(("vendor_id", "product_id"), device.id.split(":"), strict=True)
    return all(str(alias.get(key, number)).lower() == number for key, number in ids)


def meaning(aliases: Iterable[Line]) -> frozenset[str]:
    """Equal for lines of one name that give a guest the same."""
    return frozenset(map(_meaning, aliases))


def _meaning(alias: Line) -> str:
    fields = {"numa_policy": "legacy", **alias.fields}
    for key in ("name", "capability_type"):
        fields.pop(key, None)
    # The IDs tell a virtual function from a plain device.
    if fields.get("device_type") != "type-PF" and {"vendor_id", "product_id"} <= fields.keys():
        fields.pop("device_type", None)
    return spelt(fields).lower()


def spelt(fields: Fields) -> str:
    """In short, for people."""
    rest = dict(fields)
    name, address = rest.pop("name", ""), rest.pop("address", "")
    ids = f"{rest.pop('vendor_id', '*')}:{rest.pop('product_id', '*')}"
    others = (f"{key}={rest[key]}" for key in sorted(rest))
    return " ".join(filter(None, (str(name), ids, address and f"at {address}", *others)))
