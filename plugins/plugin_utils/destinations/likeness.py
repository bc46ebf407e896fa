"""What a destination must have in common with a guest's host. What is unknown is no destination."""

from ..host.guests import Guest, GuestCpu
from ..host.platform import Platform
from .guests import Need
from .members import Member
from .processors import Processors


def objection(need: Need, source: Member, host: Member, processors: Processors) -> str | None:
    if host.silent or host.census.platform is None:
        return "no answer to the survey" if host.silent else "not surveyed"
    guest = need.domain
    if reason := place_objection(guest, source, host):
        return reason
    if not need.live:
        return _architecture(source, host)
    cpu = guest.cpu if guest else None
    return processor_objection(cpu, may_nest(guest), source, host, processors)


def may_nest(guest: Guest | None) -> bool:
    return guest is None or guest.sees_nesting is not False


def place_objection(guest: Guest | None, source: Member, host: Member) -> str | None:
    """A guest of None is one of which nothing is known."""
    here, there = _platform(source), _platform(host)
    if here.cell is None or there.cell is None:
        return "no deployed nova.conf to compare"
    if here.cell.isdisjoint(there.cell) or source.cell_name != host.cell_name:
        return "another cell"
    return _storage(guest, here, there, host)


def processor_objection(
    cpu: GuestCpu | None, nests: bool, source: Member, host: Member, processors: Processors
) -> str | None:
    """For a live migration of a guest with this CPU."""
    here, there = _platform(source).cpu, _platform(host).cpu
    if (reason := _architecture(source, host)) or not (here and there):
        return reason
    if nests and source.nests and not host.nests:
        return "no nested virtualisation"
    return processors.objection(cpu, here, there, source.cpu_models, host.cpu_models)


def _platform(host: Member) -> Platform:
    return host.census.platform or Platform()


def _architecture(source: Member, host: Member) -> str | None:
    here, there = _platform(source).cpu, _platform(host).cpu
    if here is None or there is None:
        return "an unknown processor"
    return "another architecture" if here.family != there.family else None


def _storage(guest: Guest | None, here: Platform, there: Platform, host: Member) -> str | None:
    """Nova does not refuse such a move. It leaves the disks behind, and then deletes them."""
    if host.storage_pending:
        return "guest storage that the next deploy changes"
    if guest and guest.disks == ():
        return None
    if here.storage is None or there.storage is None:
        return "unknown guest storage"
    if here.storage.backend != there.storage.backend:
        return "another kind of guest storage"
    if any(other.strays_from(there.storage) for other in host.census.guests):
        return "guests whose disks are not where its nova.conf says"
    return "another Ceph cluster or pool" if here.storage.pool != there.storage.pool else None
