"""Join what Nova has with the settings."""

import difflib
from collections.abc import Collection, Iterable, Mapping

from ...base import hostnames
from ...base.findings import Findings
from ...cloud.nova import Nova
from . import hosts, sizing, storage
from .pool import Pool
from .settings import PREFIX, Settings

UNGROUPED = "(no aggregate)"


def size(
    nova: Nova,
    surveys: Mapping[str, str],
    settings: Settings,
    findings: Findings,
    others: Collection[str] = (),
) -> list[sizing.Advice]:
    """`surveys` are the saved ones. `others` are the inventory's hosts that Nova need not know."""
    services, bare_metal = nova.listed_services(), nova.bare_metal_hosts()
    aggregates = {name: set(its) - bare_metal for name, its in sorted(nova.aggregates().items())}
    for name in sorted(settings.aggregates.keys() - aggregates.keys()):
        close = difflib.get_close_matches(name, aggregates, 1)
        remedy = f"Did you mean {close[0]}?" if close else "See `openstack aggregate list`."
        findings.error(
            "variable-invalid", f"{PREFIX}aggregates has {name}, which Nova lacks. {remedy}"
        )
    if settings.aggregates:
        members = {name: aggregates[name] for name in aggregates if name in settings.aggregates}
    else:
        ungrouped = set(services).difference(bare_metal, *aggregates.values())
        members = {name: h for name, h in {**aggregates, UNGROUPED: ungrouped}.items() if h}
    known = hosts.read(nova, set().union(*members.values()), services, settings.spare_reason)
    pools = [
        Pool(name, settings.aggregates.get(name, settings.policy), [known[h] for h in sorted(its)])
        for name, its in members.items()
    ]
    kept = _in_nova(settings.keep, services)
    unknown = [name for name in settings.keep if name not in kept and name not in others]
    backends = storage.by_service(surveys, services)
    return sizing.advise(pools, set(kept.values()), unknown, backends)


def concerning(
    names: Iterable[str], advice: Iterable[sizing.Advice], services: Collection[str]
) -> list[sizing.Advice]:
    """Pick the pools that have one of these hosts of the inventory."""
    wanted = set(_in_nova(names, services).values())
    return [entry for entry in advice if any(host.name in wanted for host in entry.pool.hosts)]


def _in_nova(names: Iterable[str], services: Collection[str]) -> dict[str, str]:
    return hostnames.match({name: [name] for name in names}, services)
