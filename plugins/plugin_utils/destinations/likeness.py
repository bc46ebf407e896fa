"""What a destination must have in common with a guest's host. What is unknown is no destination."""

from ..host.platform import Platform
from .guests import Need
from .members import Member
from .processors import Processors


def objection(need: Need, source: Member, host: Member, processors: Processors) -> str | None:
    here, there = source.census.platform or Platform(), host.census.platform
    if host.silent or there is None:
        return "no answer to the survey" if host.silent else "not surveyed"
    if here.cell is None or there.cell is None:
        return "no deployed nova.conf to compare"
    if here.cell.isdisjoint(there.cell) or source.cell_name != host.cell_name:
        return "another cell"
    if reason := _storage(need, here, there, host):
        return reason
    if here.cpu is None or there.cpu is None:
        return "an unknown processor"
    if here.cpu.family != there.cpu.family:
        return "another architecture"
    if not need.live:
        return None
    guest = need.domain
    may_nest = guest is None or guest.sees_nesting is not False
    if may_nest and source.nests and not host.nests:
        return "no nested virtualisation"
    return processors.objection(guest.cpu if guest else None, here.cpu, there.cpu)


def _storage(need: Need, here: Platform, there: Platform, host: Member) -> str | None:
    """Nova does not refuse such a move. It leaves the disks behind, and then deletes them."""
    if host.storage_pending:
        return "guest storage that the next deploy changes"
    if need.domain and need.domain.disks == ():
        return None
    if here.storage is None or there.storage is None:
        return "unknown guest storage"
    if here.storage.backend != there.storage.backend:
        return "another kind of guest storage"
    if any(guest.strays_from(there.storage) for guest in host.census.guests):
        return "guests whose disks are not where its nova.conf says"
    return "another Ceph cluster or pool" if here.storage.pool != there.storage.pool else None
