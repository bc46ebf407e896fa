"""Ask Prometheus for the load of hosts and guests, in the series of Kolla's own exporters."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ....module_utils.cpuset import CpuSet, to_text
from ...base import hostnames
from ...destinations.members import Member
from .rule import Load
from .settings import PREFIX, Settings

HOSTS = "node_cpu_seconds_total"
GUESTS = "libvirt_domain_info_cpu_time_seconds_total"
_HOST_AGE, _GUEST_AGE, _GUEST_LOAD = "host age", "guest age", "guest load"
_STEPS = 5


@dataclass
class Reading:
    """Hosts go by the inventory's names."""

    loads: dict[str, Load] = field(default_factory=dict)
    unknown: dict[str, str] = field(default_factory=dict)
    """Why a host has no load."""
    guests: dict[str, Mapping[str, float]] = field(default_factory=dict)
    """The busy CPUs of a host's guests, by the names of their domains."""
    unknown_guests: dict[str, str] = field(default_factory=dict)


def shared_cpus(member: Member) -> CpuSet | None:
    """The kernel runs no unpinned guest on an isolated CPU while it has another."""
    offer = member.offer
    if not offer or offer.floating is None:
        return None
    return (offer.state and offer.floating - offer.state.isolated) or offer.floating


def queries(members: Collection[Member], settings: Settings) -> dict[str, str]:
    """Each gives one value for each `nodename`. Like hosts share a query."""
    window = int(settings.window.total_seconds())

    def mean(expression: str) -> str:
        # `rate` would count the minutes before an exporter started as minutes without idle time.
        return f"avg_over_time(({expression})[{window}s:{max(window // _STEPS, 1)}s])"

    def age(series: str) -> str:
        return f"time() - max by (nodename) ({_named(f'max by (instance) (timestamp({series}))')})"

    # A domain's name is unique only within a cell, and for a while both ends of a move have it.
    guests = _named(mean(f"max by (instance, domain) (irate({GUESTS}[5m]))"))
    found = {
        _HOST_AGE: age(f'{HOSTS}{{mode="idle",cpu=~"[0-9]"}}'),
        _GUEST_AGE: age(GUESTS),
        _GUEST_LOAD: f'label_join({guests}, "nodename", " ", "nodename", "domain")',
    }
    for cpus in set(filter(None, map(shared_cpus, members))):
        series = f'{HOSTS}{{mode="idle",cpu=~"{"|".join(map(str, sorted(cpus)))}"}}'
        busy = _named(mean(f"1 - avg by (instance) (irate({series}[5m]))"))
        found[to_text(cpus)] = f"max by (nodename) ({busy})"
    return found


def read(
    members: Collection[Member], answers: Mapping[str, Mapping[str, str]], settings: Settings
) -> Reading:
    values = {
        query: {key: float(text) for key, text in found.items() if math.isfinite(float(text))}
        for query, found in answers.items()
    }
    domains: dict[str, dict[str, float]] = defaultdict(dict)
    for key, busy in values[_GUEST_LOAD].items():
        nodename, _, domain = key.partition(" ")
        domains[nodename][domain] = busy
    nodenames = hostnames.match({m.name: m.aliases for m in members}, values[_HOST_AGE])
    reading = Reading()
    for member in members:
        name, nodename, cpus = member.name, nodenames.get(member.name, ""), shared_cpus(member)
        if cpus is None:
            reading.unknown[name] = "its shared CPUs are unknown. Run novatune.compute.plan on it"
        elif not cpus:
            continue
        elif fault := _fault(values[_HOST_AGE].get(nodename), "node", HOSTS, settings):
            reading.unknown[name] = fault
        elif (share := values[to_text(cpus)].get(nodename)) is None:
            reading.unknown[name] = f"Prometheus has too few samples of {HOSTS} for its shared CPUs"
        else:
            reading.loads[name] = Load(100 * min(max(share, 0), 1), len(cpus))
            if fault := _fault(values[_GUEST_AGE].get(nodename), "libvirt", GUESTS, settings):
                reading.unknown_guests[name] = fault
            else:
                reading.guests[name] = domains[nodename]
    return reading


def _fault(age: float | None, exporter: str, series: str, settings: Settings) -> str | None:
    remedy = f"Check that its {exporter} exporter runs, and that Prometheus scrapes it"
    limit = settings.max_age.total_seconds()
    if age is None:
        return f"{series} is missing or stale in Prometheus. {remedy}"
    if age > limit:
        return f"{series} is stale, with no sample in {limit:.0f} s ({PREFIX}max_age). {remedy}"
    return None


def _named(expression: str) -> str:
    """Kolla's `instance` is an address with the exporter's port, or one label for all of them."""

    def with_machine(inner: str) -> str:
        return f'label_replace({inner}, "machine", "$1", "instance", "(.*?)(:[0-9]+)?")'

    names = f"group by (machine, nodename) ({with_machine('node_uname_info')})"
    # An address that has several names, as behind a proxy, says nothing of any.
    single = f"{names} and on (machine) count by (machine) ({names}) == 1"
    return f"{with_machine(expression)} * on (machine) group_left (nodename) ({single})"
