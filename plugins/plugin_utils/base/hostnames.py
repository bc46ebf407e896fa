"""Find each inventory host among the hosts of Nova's compute services."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence


def match(names: Mapping[str, Sequence[str]], services: Collection[str]) -> dict[str, str]:
    """`names` are what Nova may call each host, the likeliest first.

    An exact name comes before one that differs in case, or in having a domain. A host is left out
    where it could be several services, or where another host has as good a claim.
    """
    matched: dict[str, str] = {}
    contested: set[str] = set()
    ranks = max(map(len, names.values()), default=0)
    for lookup in (_exactly(services), _loosely(services)):
        for rank in range(ranks):
            taken = {*matched.values(), *contested}
            claims = {
                host: found[0]
                for host, own in names.items()
                if host not in matched and rank < len(own)
                if len(found := lookup(own[rank])) == 1 and found[0] not in taken
            }
            contested |= {name for name, times in Counter(claims.values()).items() if times > 1}
            matched |= {host: name for host, name in claims.items() if name not in contested}
    return matched


def short(name: str) -> str:
    return name.lower().partition(".")[0]


def _exactly(services: Collection[str]) -> Callable[[str], list[str]]:
    known = set(services)
    return lambda name: [name] if name in known else []


def _loosely(services: Collection[str]) -> Callable[[str], list[str]]:
    by_label = defaultdict(list)
    for service in services:
        by_label[short(service)].append(service)

    def lookup(name: str) -> list[str]:
        label = short(name)
        # Two domains that differ are two hosts.
        return [s for s in by_label[label] if "." not in name or s.lower() in (label, name.lower())]

    return lookup
