"""The scheduler's filters that read flavors: when one may be added, and when one may go.

The planner cannot see the cloud, so the playbook `flavors` saves a census of the flavors for it.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from ...module_utils import file_batch
from ..base.filters import NUMA, PCI
from ..base.findings import Findings
from ..base.words import some
from ..variables.flavor_model import AGGREGATE_SCOPE, DEVICES_KEY, Specs
from . import aggregates

FILE = "flavors.json"
_FORMAT = 1

AGGREGATE = aggregates.FILTER
CAPABILITIES = "ComputeCapabilitiesFilter"
TYPE_AFFINITY = "AggregateTypeAffinityFilter"
STRANDING = (AGGREGATE, TYPE_AFFINITY, CAPABILITIES)
"""These turn a flavor away from hosts that could build it. NUMA and PCI do not."""
READING = (*STRANDING, NUMA, PCI)

_LOOK = "Run novatune.compute.flavors, without --check, and then configure again."


@dataclass(frozen=True)
class Census:
    """Both fields have the names of flavors, by filter."""

    needing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    stranded: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Only for the filters that were asked for, so that an old census vouches for no new wish."""

    def dump(self) -> str:
        return json.dumps({"format": _FORMAT, **asdict(self)}, indent=2, sort_keys=True) + "\n"

    def pack(self, choice: "Choice") -> str:
        return file_batch.pack([self.dump(), choice.saved])

    @classmethod
    def load(cls, text: str) -> "Census | None":
        try:
            saved = json.loads(text)
            parts = [dict(saved[key]) for key in ("needing", "stranded")]
        except (ValueError, LookupError, TypeError, RecursionError):
            return None
        lists = [names for part in parts for names in part.values()]
        sound = all(isinstance(ns, list) and all(isinstance(n, str) for n in ns) for ns in lists)
        return cls(*parts) if sound and saved.get("format") == _FORMAT else None


class Choice(NamedTuple):
    asked: tuple[str, ...] = ()
    """The stranding filters that the intent asks for."""
    waiting: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    off: tuple[str, ...] = ()
    """Those that read flavors, and that nobody enables or asks for."""
    saved: str | None = None
    """The census that this rests on."""
    made: bool = False
    """False where the scheduler's plan is refused."""


def unpack(packed: str) -> tuple[str, str | None]:
    """The text to save, and the one that it replaces."""
    text, was = file_batch.unpack(packed)
    return text, was


def readers(specs: Specs) -> dict[str, list[str]]:
    """The keys that the scheduler heeds only through a filter, by that filter."""
    found: dict[str, list[str]] = {}
    for key, value in specs.items():
        if key.startswith(AGGREGATE_SCOPE):
            name = AGGREGATE
        elif key.startswith("capabilities:"):
            name = CAPABILITIES
        elif key == DEVICES_KEY:
            name = PCI
        elif asks_for_numa(key, value):
            name = NUMA
        else:
            continue
        found.setdefault(name, []).append(key)
    return found


def asks_for_numa(key: str, value: str) -> bool:
    """Of an extra spec, or of an image's property."""
    if key.startswith("resources") and key.endswith(":PCPU"):
        return value != "0"
    names = ("cpu_policy", "mem_page_size", "numa_nodes", "pmem")
    return key.startswith("hw") and key[3:] in names and value != "shared"


def choose(
    wanted: Collection[str],
    written: Collection[str],
    theirs: Mapping[str, bool],
    saved: str | None,
    findings: Findings,
) -> Choice:
    """`written` are the filters in our block.

    `theirs` are those that the operator may enable, and whether that is sure.
    """
    census = None if saved is None else Census.load(saved)
    unreadable = saved is not None and census is None
    unseen = f"{FILE} in the state folder cannot be read" if unreadable else "they are not known"
    census = census or Census()

    asked = tuple(name for name in STRANDING if name in wanted)
    new = [name for name in asked if name not in written and not theirs.get(name)]
    waiting = tuple(name for name in new if census.stranded.get(name, True))
    for name in waiting:
        findings.warning("aggregate-filter-new", _why_waiting(name, census, unseen))

    leaving = [n for n in READING if n in written and n not in wanted and not theirs.get(n)]
    # A census that is older than the wish to drop such a filter may have missed a flavor.
    outdated = not census.needing or any(name in census.stranded for name in leaving)
    unsure = unreadable or (outdated and any(name in STRANDING for name in leaving))
    kept = tuple(name for name in leaving if unsure or census.needing.get(name))
    for name in kept:
        if names := census.needing.get(name):
            why = (
                f"for {some(names)}. To be rid of it, delete those flavors, or remove their extra "
                "specs that need it."
            )
        else:
            why = f"since the cloud's flavors may need it, and {unseen}."
        findings.note("filter-kept-for-flavors", f"{name} stays in our block {why} {_LOOK}")
    off = tuple(name for name in READING if name not in (*wanted, *written, *theirs))
    return Choice(asked, waiting, kept, off, saved, made=True)


def report(choice: Choice, census: Census, findings: Findings, *, saved: bool) -> None:
    """Say what a new census means for the filters that waited for one."""
    then = "Run novatune.compute.configure" if saved else "Run this without --check, then configure"
    for name in choice.waiting:
        if census.stranded[name]:
            findings.warning("aggregate-filter-new", _why_waiting(name, census, ""))
        else:
            findings.warning(
                "aggregate-filter-pending",
                f"{name} leaves no flavor without a host, and steers none until it is enabled. "
                f"{then}, and deploy.",
            )


def _why_waiting(name: str, census: Census, unseen: str) -> str:
    if names := census.stranded.get(name):
        why = (
            f"{'may' if name == CAPABILITIES else 'would'} leave {some(names, 10)} without a host, "
            "for migrations and evacuations too. Mend those flavors, or their aggregates."
        )
    else:
        why = f"could leave some of the cloud's flavors without a host, and {unseen}."
    return (
        f"{name} is not enabled yet: it {why} {_LOOK} To enable it unchecked, put it into an "
        "enabled_filters of your own."
    )
