"""Choose one model for each pool of hosts. This is the one decision that rests on other hosts.

A pool keeps the model that its hosts' blocks have. So a run on a few hosts, a host that joins or
leaves, and a newer libvirt all leave it as it is.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...base.words import some
from ...host.context import PoolChoice
from ...host.cpu_models import CpuModels, best_model
from . import cpuinfo


class PoolHost(NamedTuple):
    name: str
    pool: str | None
    vendor: str | None
    """None without a survey."""
    models: CpuModels | None
    held: str | None
    """The model in our block, on a host that has `auto`."""
    cpuinfo: str = ""


def key(pool: str | None, vendor: str | None) -> str:
    """Guests do not migrate between makes, so each make in a pool has a model of its own."""
    return f"{pool or ''}/{vendor or ''}"


def choose(hosts: Iterable[PoolHost]) -> dict[str, PoolChoice]:
    pools: dict[str | None, dict[str | None, list[PoolHost]]] = defaultdict(dict)
    for host in hosts:
        pools[host.pool].setdefault(host.vendor, []).append(host)
    return {
        key(pool, vendor): _choice([*members, *by_vendor.get(None, ())], by_vendor)
        for pool, by_vendor in pools.items()
        for vendor, members in by_vendor.items()
        if vendor
    }


def _choice(hosts: Sequence[PoolHost], vendors: Mapping[str | None, object]) -> PoolChoice:
    known = [host.models for host in hosts if host.models]
    silent = some([host.name for host in hosts if not host.models])
    common = best_model(known)

    def worth(model: str) -> int:
        return max((models.worth(model) or 0 for models in known), default=0)

    # A host that comes from another pool takes the model of the many.
    held = Counter(host.held for host in hosts if host.held)
    first = None if silent else common
    model = max(held, key=lambda name: (held[name], worth(name), name), default=first)
    is_better = bool(first and model and worth(first) > worth(model) > 0)
    flags = (host.models.listed_flags if host.models else host.cpuinfo for host in hosts)
    likely = cpuinfo.newest(flags) if silent else None
    return PoolChoice(model, common, is_better, silent, len(set(vendors) - {None}) > 1, likely)
