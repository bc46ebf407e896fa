"""The variable that names the PCI devices for guests."""

import difflib
import re
from collections.abc import Mapping
from typing import NamedTuple

from ...host.pci import ID
from ...variables.fields import items
from ...variables.flavor_model import DEVICE_NAME, PCI_POLICIES
from ...variables.model import Variable
from ...variables.values import as_list, lowered, one_of

_EXAMPLE = '[{name: a100, id: "10de:20b5"}]'


class Wanted(NamedTuple):
    name: str
    id: str
    addresses: tuple[str, ...] | None = None
    """None for all that have the ID."""
    numa_policy: str | None = None


def _devices(value: object) -> tuple[Wanted, ...]:
    found: list[Wanted] = []
    for number, entry in enumerate(as_list(value), 1):
        if not isinstance(entry, Mapping):
            raise ValueError(f"write a list such as {_EXAMPLE}")
        try:
            found.append(_device(entry, found))
        except ValueError as error:
            raise ValueError(f"in {entry.get('name') or f'entry {number}'}, {error}") from None
    return tuple(found)


def _device(entry: Mapping[str, object], earlier: list[Wanted]) -> Wanted:
    for key in entry:
        if key not in Wanted._fields:
            close = difflib.get_close_matches(str(key), Wanted._fields, 1, 0.7)
            raise ValueError(f"{key} is not known; use {', '.join(close or Wanted._fields)}")
    name, ids, addresses, policy = map(entry.get, Wanted._fields)
    if name is None or isinstance(name, bool) or not DEVICE_NAME.fullmatch(str(name)):
        raise ValueError("give a name of letters, digits and . _ - only")
    pair = re.sub(r"\b0x", "", lowered(ids)).strip("[]")
    if not ID.fullmatch(pair):
        raise ValueError(
            f"id is {ids!r}; write the vendor and product as `lspci -nn` shows them, in quotes, "
            'such as "10de:20b5"'
        )
    try:
        policy = None if policy in (None, "") else one_of(*PCI_POLICIES)(policy)
    except ValueError as error:
        raise ValueError(f"numa_policy is {policy!r}; {error}") from None
    # A list whose lines are all commented out must not come to mean every device.
    places = tuple(sorted(set(map(_address, items(addresses))))) if addresses else None
    if "addresses" in entry and not places:
        raise ValueError("addresses is empty; list some, or leave it out to offer all")
    wanted = Wanted(str(name), pair, places, policy)
    for other in earlier:
        if other.name == wanted.name:
            raise ValueError("the name is there twice; give each entry its own")
        if other.id == wanted.id and other.addresses != places:
            raise ValueError(
                f"{other.name} has the same id and other addresses, but Nova tells devices apart "
                "by their id alone; give both the same addresses"
            )
    return wanted


def _address(value: object) -> str:
    """lspci may leave the domain out, and nvidia-smi gives it eight digits."""
    match = re.fullmatch(r"(?:([\da-f]{4,8}):)?([\da-f]{2}:[01][\da-f]\.[0-7])", lowered(value))
    if not match:
        raise ValueError(
            f"addresses has {value!r}; write each as `lspci -D` shows it, in quotes, such as "
            '"0000:3b:00.0"'
        )
    return f"{int(match[1] or '0', 16):04x}:{match[2]}"


PCI_DEVICES = Variable(
    "novatune_pci_devices",
    _devices,
    f"The PCI devices that guests may have, such as C({_EXAMPLE}). An entry may also have "
    "C(addresses), to offer only those, and C(numa_policy), which is C(required), C(legacy), "
    "C(socket) or C(preferred).",
    default=[],
)
