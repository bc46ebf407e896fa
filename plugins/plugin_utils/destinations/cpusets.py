"""A live migration can leave an unpinned guest on the CPU set of the host that it came from."""

from collections.abc import Collection, Sequence

from ...module_utils import cpuset
from ..base.findings import Findings
from ..base.words import some
from ..host.guests import Census
from .guests import Need
from .members import Offer
from .room import Room, would_stray


def warn_before(moves: Sequence[tuple[Need, Room]], source: Offer, findings: Findings) -> None:
    strays: dict[str, list[str]] = {}
    for need, room in moves:
        if would_stray(need, source, room.offer):
            place = f"{_text(room.offer)} on {room.member.name}"
            strays.setdefault(place, []).append(need.server.label)
    for place, labels in strays.items():
        findings.warning(
            "shared-sets-differ",
            f"Unpinned guests run on {_text(source)} here and on {place}. Before Nova 30 a live "
            f"migration keeps the old set, so these may need a hard reboot: {some(labels, 8)}.",
        )


def compare_after(
    moved: Collection[str], census: Census, offer: Offer | None, findings: Findings
) -> None:
    """`moved` are the unpinned guests that have come to this host."""
    guests = {guest.uuid: guest for guest in census.guests if guest.uuid in moved}
    floating = offer.floating if offer else None
    unseen = [uuid for uuid in moved if uuid not in guests or floating is None]
    if unseen:
        findings.warning(
            "guest-cpuset-unknown",
            f"The CPU sets of {some(unseen, 8)} could not be compared with this host's. Check them "
            "with virsh vcpupin.",
        )
    if offer is None or floating is None:
        return
    for guest in guests.values():
        anywhere = None in guest.vcpus
        cpus = cpuset.union(filter(None, guest.vcpus))
        # One that is bound to a node has that node's part of the set.
        bound = any(part.node is not None for part in guest.memory)
        fits = cpus <= floating and (bound or cpus == floating)
        if offer.confines if anywhere else not fits:
            place = "all CPUs" if anywhere else f"CPUs {cpuset.to_text(cpus)}"
            findings.warning(
                "guest-cpuset-stale",
                f"{guest.label} runs on {place}, but unpinned guests belong on {_text(offer)} "
                "here. Have it hard-rebooted.",
            )


def _text(offer: Offer) -> str:
    if offer.floating is None:
        return "unknown CPUs"
    return f"CPUs {cpuset.to_text(offer.floating)}" if offer.confines else "all CPUs"
