"""Parse the options for PCI, mediated and persistent-memory devices as nova-compute does."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..base.findings import Findings
from ..host import mediated
from ..host.passthrough import ALIAS_NAMES, SPEC_NAMES, entries_of
from ..kolla.ini import Entry
from ..kolla.overlays import Merged, Setting
from .nova_rules import PCI_REPORTED, PCI_SCHEDULED

_TRUE, _FALSE = "1|t|true|on|y|yes", "0|f|false|off|n|no"
_SWITCH = rf"(?i)\s*({_TRUE}|{_FALSE})\s*"
_ID = r"[\da-fA-F]{4}"
_ALIAS_KEYS = {
    "name": r"(?s).{1,256}",
    "capability_type": "pci",
    "vendor_id": _ID,
    "product_id": _ID,
    "device_type": "type-PCI|type-PF|type-VF",
    "numa_policy": "required|legacy|preferred|socket",
    "resource_class": "(?s).*",
    "traits": "(?s).*",
    "live_migratable": _SWITCH,
}
_ADDRESS = re.compile(r"(?i)[\da-f]{4}:[\da-f]{2}:[\da-f]{2}.[0-7]")
_NOVA = "nova-compute"


class _WrongError(Exception):
    """The message goes on from the option's name, and quotes nothing."""


def check_devices(merged: Merged, findings: Findings) -> None:
    for entry in _lines(merged, SPEC_NAMES):
        with _judging(entry, findings):
            found = _json(entry)
            for spec in found if isinstance(found, list) else [found]:
                _check_spec(spec, merged.of(PCI_REPORTED))
    check_aliases(merged, findings)
    _check_mediated(merged, findings)
    namespaces = merged.get("libvirt", "pmem_namespaces")
    if items := _items(namespaces):
        with _judging(namespaces.entries[-1], findings):
            names = [name for item in items for name in item.partition(":")[2].split("|")]
            _need(all(names), "is not a list of LABEL:NAME|NAME")
            _need(len(set(names)) == len(names), "names a namespace twice")


@contextmanager
def _judging(
    entry: Entry, findings: Findings, stops: str = _NOVA, *, sound_before: bool = False
) -> Iterator[None]:
    try:
        yield
    except _WrongError as error:
        findings.add(
            "warning" if sound_before else "error",
            "nova-option-invalid",
            f"{entry.key} ({entry.place}) {error}, so {stops} would not start. Mend that line.",
        )


def _need(condition: object, fault: str) -> None:
    if not condition:
        raise _WrongError(fault)


def _lines(merged: Merged, names: tuple[str, ...]) -> list[Entry]:
    entries = entries_of(merged, names)
    return [entry for entry in entries if entry.certain and entry.value is not None]


def _items(setting: Setting) -> list[str]:
    text = (setting.value or "").strip().rstrip(",")
    return [item.strip() for item in text.split(",")] if text else []


def _json(entry: Entry) -> Any:
    try:
        return json.loads(entry.value or "")
    except (ValueError, RecursionError):
        raise _WrongError("is not JSON") from None


def _check_spec(spec: object, reported: Setting) -> None:
    if not isinstance(spec, dict):
        raise _WrongError("is neither an object nor a list of objects")
    for key in ("vendor_id", "product_id"):
        _need(
            _is_hex(spec.get(key, "*"), 0xFFFF), f"has a {key} that is not 4 hex digits in quotes"
        )
    _need(not (spec.get("address") and spec.get("devname")), "has both address and devname")
    _need(_is_address(spec.get("address") or ""), "has an address that is not like 0000:3b:00.0")
    for tag in ("managed", "live_migratable", "one_time_use"):
        readable = spec.get(tag) is None or re.fullmatch(_SWITCH, str(spec[tag]))
        _need(readable, f"has a {tag} that is neither yes nor no")
    once = re.fullmatch(_TRUE, str(spec.get("one_time_use")).strip().lower())
    _need(
        not once or reported.is_on or reported.unknown,
        "has one_time_use without report_in_placement",
    )
    _need(
        not (spec.get("devname") and reported.is_on), "has devname while report_in_placement is on"
    )


def _is_hex(text: object, most: int) -> bool:
    try:
        return isinstance(text, str) and (text == "*" or int(text, 16) <= most)
    except ValueError:
        return False


def _is_address(address: object) -> bool:
    """Either text with wildcards, or a regular expression for each part."""
    if isinstance(address, dict):
        try:
            for part in ("domain", "bus", "slot", "function"):
                re.compile(address.get(part, ""))
        except (re.error, TypeError):
            return False
        return True
    if not isinstance(address, str):
        return False
    device, _, function = address.partition(".")
    parts = [part.strip() or "*" for part in (function, *reversed(device.split(":")))]
    return len(parts) <= 4 and all(map(_is_hex, parts, (0x7, 0x1F, 0xFF, 0xFFFF)))


def check_aliases(merged: Merged, findings: Findings, service: str = _NOVA) -> None:
    stops = f"{service} from 31.3.1 on"
    by_name: dict[str, list[dict[str, str]]] = defaultdict(list)
    scheduled = merged.of(PCI_SCHEDULED)
    for entry in _lines(merged, ALIAS_NAMES):
        with _judging(entry, findings, stops):
            alias = _json(entry)
            _need(isinstance(alias, dict) and "name" in alias, "is not one object with a name")
            _need(alias.keys() <= _ALIAS_KEYS.keys(), f"has a key besides {', '.join(_ALIAS_KEYS)}")
            for key, value in alias.items():
                valid = isinstance(value, str) and re.fullmatch(_ALIAS_KEYS[key], value)
                _need(valid, f"has a {key} that Nova rejects")
            alike = by_name[alias["name"].strip()]
            alike.append(alias)
            kinds = {(one.get("numa_policy", "legacy"), one.get("device_type")) for one in alike}
            _need(
                len(alike) == 1 or (len(kinds) == 1 and "device_type" in alias),
                "shares its name, but not a numa_policy and an explicit device_type",
            )
            with _judging(entry, findings, stops, sound_before=True):
                _need(
                    len(alike) == 1 or not scheduled.is_on, "shares its name under pci_in_placement"
                )
                by_class = "resource_class" in alias and (scheduled.is_on or scheduled.unknown)
                _need(
                    by_class or {"vendor_id", "product_id"} <= alias.keys(), "lacks one of the IDs"
                )


def _check_mediated(merged: Merged, findings: Findings) -> None:
    seen = set()
    for section, addresses in mediated.sections(merged):
        for address in _items(addresses):
            with _judging(addresses.entries[-1], findings):
                _need(address not in seen, "repeats an address")
                seen.add(address)
                # Any other name may be a folder in /sys/devices/virtual.
                meant_pci = re.match(r"\d|pci_|.*:", address)
                _need(not meant_pci or _ADDRESS.fullmatch(address), "is not like 0000:3b:00.0")
        for key, pattern, fault in (
            ("mdev_class", r"VGPU|CUSTOM_[A-Z0-9_]+", "is neither VGPU nor CUSTOM_NAME"),
            ("max_instances", r"|\+?0*[1-9]\d*", "is not a whole number from 1"),
        ):
            if (setting := merged.get(section, key)).value is not None:
                with _judging(setting.entries[-1], findings):
                    _need(re.fullmatch(pattern, setting.value), fault)
