"""Adopt the hosts of a run, and prove the result on the files as they will be."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter

from ...fleet.api import API
from ...fleet.plan import FleetPlan, plan_fleet
from ...host.today import LeftOut
from ...knobs.devices.variables import PCI_DEVICES
from ...kolla.editor import Edit
from ...kolla.ini import Entry
from ...planner.inputs import InventoryHost, Repository
from ...scheduler.guard import is_guarded
from .files import InventoryFolder, of_group, of_host, place
from .host import Adoption, adopt_host, objection
from .needless import needless_lines


class UnprovenError(ValueError):
    pass


@dataclass(frozen=True)
class FleetAdoption:
    hosts: Mapping[str, Adoption]
    edits: Sequence[Edit]
    """In the inventory folder."""
    before: FleetPlan
    after: FleetPlan
    needless: Sequence[Entry]
    """The lines of the operator's overlays that can go once our blocks are written."""
    unseen: Sequence[str]
    """The hosts whose files have variables that this run's inventory lacks."""


def adopt_fleet(
    computes: Sequence[InventoryHost],
    schedulers: Sequence[InventoryHost],
    selected: Collection[str],
    repository: Repository,
    folder: InventoryFolder,
) -> FleetAdoption:
    given, computes = computes, _with_files(computes, repository, folder)
    unseen = [new.name for old, new in zip(given, computes, strict=True) if new != old]
    before = plan_fleet(computes, schedulers, repository)
    guarded = is_guarded([*computes, *schedulers], repository)
    repository = replace(repository, cpu_pools=before.cpu_pools, guarded=guarded)
    hosts = {
        host.name: adopt_host(repository.as_kolla_sees(host), repository)
        for host in sorted(computes, key=attrgetter("name"))
        if host.name in selected
    }
    hosts |= _without_disputed_devices(hosts, computes, schedulers, repository)
    while True:
        placed = place({name: host.values for name, host in hosts.items()}, folder)
        # Without such a host its groups share less, and others need files of their own.
        stuck = {
            o.name: why for o in placed if o == of_host(o.name) and (why := folder.obstacle(o))
        }
        if not stuck:
            break
        hosts |= {name: Adoption.refused(why) for name, why in stuck.items()}

    edits = [edit for owner, values in placed.items() if (edit := folder.edit(owner, values))]
    written = replace(folder, texts={**folder.texts, **{e.file: e.after or "" for e in edits}})
    adopted = _with_files(computes, repository, written)
    after = plan_fleet(adopted, schedulers, replace(repository, cpu_pools=None))

    for old, new in zip(computes, adopted, strict=True):
        values = hosts.get(old.name, Adoption()).values
        if new.settings != {**old.settings, **values}:
            raise UnprovenError(f"{old.name} would not get the variables that were meant for it.")
        if values and (why := objection(after.hosts[old.name])):
            raise UnprovenError(f"{old.name}: {why}")
    if errors := [error for error in after.findings.errors if error not in before.findings.errors]:
        raise UnprovenError(" ".join(f"{error.message} [{error.code}]" for error in errors))
    lines = needless_lines(list(map(repository.as_kolla_sees, adopted)), after.hosts, repository)
    return FleetAdoption(hosts, edits, before, after, lines, unseen)


def _without_disputed_devices(
    hosts: Mapping[str, Adoption],
    computes: Sequence[InventoryHost],
    schedulers: Sequence[InventoryHost],
    repository: Repository,
) -> dict[str, Adoption]:
    """By hand, an alias may differ between hosts or on the API, which no one host's plan shows."""
    key = PCI_DEVICES.name
    having = {name: host for name, host in hosts.items() if key in host.values}
    if not having:
        return {}
    tried = [
        replace(host, settings={**host.settings, **having[host.name].values})
        if host.name in having
        else host
        for host in computes
    ]
    errors = plan_fleet(tried, schedulers, repository).findings.errors
    if not (why := next((error.text for error in errors if error.subject == API), None)):
        return {}
    return {
        name: Adoption(
            {variable: value for variable, value in host.values.items() if variable != key},
            [*host.left_out, LeftOut("the PCI devices", why)],
        )
        for name, host in having.items()
    }


def _with_files(
    hosts: Sequence[InventoryHost], repository: Repository, folder: InventoryFolder
) -> list[InventoryHost]:
    """Add what only the files have. OSISM's inventory is a copy of them, and may be older."""
    of_owner = cache(folder.settings)
    groups = repository.variable_files.groups

    def completed(host: InventoryHost) -> InventoryHost:
        owners = (*map(of_group, groups.get(host.name, ())), of_host(host.name))
        in_files = {name: value for owner in owners for name, value in of_owner(owner).items()}
        return replace(host, settings={**in_files, **host.settings})

    return list(map(completed, hosts))
