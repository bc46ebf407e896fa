"""Judge the flavors that the cloud has: their keys, their hosts, and the filters."""

import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..base import hostnames
from ..base.findings import Findings
from ..variables.flavor_model import AGGREGATE_SCOPE, Specs
from . import filters, landing, remarks, rules
from .cloud import Cloud, Resource, specs_of
from .filters import Census
from .fit import fit
from .keys import UnbootableError
from .membership import IRONIC
from .shape import HostShape
from .wanted import Wanted

Metadata = Mapping[str, set[str]]

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Hosts:
    """Nova's compute services, with their shapes where the inventory has them."""

    def __init__(self, wanted: Wanted, cloud: Cloud, *, planned: bool = True) -> None:
        """With `planned`, a host whose plan waits has that shape too."""
        names = {name: host.names for name, host in wanted.hosts.items()}
        services = hostnames.match(names, cloud.services)
        self._by_shape: dict[HostShape, list[str]] = defaultdict(list)
        for name, host in wanted.hosts.items():
            for index in host.shapes if planned else host.shapes[-1:]:
                self._by_shape[wanted.shapes[index]].append(services.get(name, name))
        self._all = set(cloud.services)
        self._ironic = {name for name in self._all if name.endswith(IRONIC)}
        self._unknown = self._all.difference(self._ironic, *self._by_shape.values())

    def results(self, flavor: Resource) -> landing.Results:
        request = rules.request(*_sized(flavor))
        return [(s, hosts, fit(flavor["name"], request, s)) for s, hosts in self._by_shape.items()]

    def builders(self, flavor: Resource) -> set[str]:
        """The services that could build it, or might."""
        if rules.is_bare_metal(specs_of(flavor)):
            return self._ironic | self._unknown
        with suppress(UnbootableError):
            fitting = (hosts for _, hosts, result in self.results(flavor) if result.count)
            return self._unknown.union(*fitting) & self._all
        return self._all


def judge(flavor: Resource, hosts: Hosts, off: Sequence[str], findings: Findings) -> None:
    """Somebody else's flavor fails no run."""
    specs = specs_of(flavor)
    remarks.name_specs(specs, findings)
    if rules.is_bare_metal(specs):
        return
    try:
        results = hosts.results(flavor)
    except UnbootableError as error:
        findings.warning("flavor-invalid", f"With an image that has no properties: {error}")
        return
    remarks.name_idle_specs(_sized(flavor), (), off, findings)
    landing.warn_of_emulator_threads(specs, results, findings)
    if results and not any(fit.count for _, _, fit in results) and not hosts.builders(flavor):
        findings.warning("flavor-fits-nowhere", landing.why_nowhere(results, in_plan=False))


def take_census(wanted: Wanted, cloud: Cloud) -> Census:
    hosts = Hosts(wanted, cloud, planned=False)
    metadata: dict[str, dict[str, set[str]]] = {host: {} for host in cloud.services}
    for aggregate in cloud.aggregates:
        for host in metadata.keys() & (aggregate.get("hosts") or ()):
            for key, value in (aggregate.get("metadata") or {}).items():
                metadata[host].setdefault(key, set()).update(map(str.strip, value.split(",")))
    offered = {key for of_host in metadata.values() for key in of_host}
    listed = {name for of_host in metadata.values() for name in of_host.get("instance_type", ())}

    needing: dict[str, list[str]] = {name: [] for name in filters.READING}
    stranded: dict[str, list[str]] = {name: [] for name in wanted.filters.asked}
    for flavor in sorted(cloud.flavors, key=operator.itemgetter("name")):
        specs = specs_of(flavor)
        needs = set(filters.readers(specs))
        needs |= {filters.AGGREGATE} if any(":" not in k for k in offered & set(specs)) else set()
        needs |= {filters.TYPE_AFFINITY} if flavor["name"] in listed else set()
        for name in needs:
            needing[name].append(flavor["name"])
        # Each filter is held to the hosts that those before it leave.
        left = hosts.builders(flavor) if stranded else set()
        for name, names in stranded.items():
            passing = {host for host in left if passes(name, flavor, metadata[host])}
            if left and not passing:
                names.append(flavor["name"])
            left = passing or left
    return Census(needing, stranded)


def passes(name: str, flavor: Resource, metadata: Metadata) -> bool:
    """Whether that filter surely lets the flavor onto a host with this aggregates' metadata."""
    if name == filters.TYPE_AFFINITY:
        return flavor["name"] in metadata.get("instance_type", [flavor["name"]])
    if name == filters.CAPABILITIES:
        return name not in filters.readers(specs_of(flavor))
    return all(
        any(matches(value, demand) for value in metadata.get(key, ()))
        for key, demand in demands(specs_of(flavor))
    )


def demands(specs: Specs) -> list[tuple[str, str]]:
    """What the aggregates' filter looks for in a host's metadata."""
    return [
        (key.removeprefix(AGGREGATE_SCOPE), value)
        for key, value in specs.items()
        if key.startswith(AGGREGATE_SCOPE) or ":" not in key
    ]


def matches(value: str, demand: str) -> bool:
    """A demand may begin with one of Nova's operators."""
    sign, *words = demand.split() or [""]
    if sign == "<or>":
        return value in words[::2]
    if sign in ("<in>", "<all-in>"):
        return bool(words) and all(w in value for w in (words[:1] if sign == "<in>" else words))
    if sign.startswith("s") and sign[1:] in _COMPARISONS:
        return bool(words) and _COMPARISONS[sign[1:]](value, words[0])
    if sign in ("=", "==", "!=", "<=", ">="):
        with suppress(ValueError, IndexError):
            return _COMPARISONS[">=" if sign == "=" else sign](float(value), float(words[0]))
        return False
    return value == demand


def _sized(flavor: Resource) -> rules.Sized:
    return flavor["vcpus"], flavor["ram"], specs_of(flavor)
