"""Bring our aggregates in line with the plan, and know who is in which afterwards."""

from collections import defaultdict
from dataclasses import dataclass, field

from ..base import hostnames
from ..base.findings import Finding, Findings
from ..base.words import some
from . import aggregates
from .aggregates import AGGREGATES
from .cloud import Cloud, Resource, Step, lines
from .wanted import Wanted

_MODULE = "host_aggregate"
# Kolla's name for the service that stands for bare-metal nodes.
IRONIC = "-ironic"


@dataclass
class Membership:
    steps: list[Step] = field(default_factory=list)
    offered: dict[tuple[str, str], set[str]] = field(default_factory=lambda: defaultdict(set))
    """After the steps: the hosts by key and value of their metadata, in anyone's aggregate."""
    expected: dict[str, list[str] | None] = field(default_factory=dict)
    """For each of Nova's hosts, the aggregates that it belongs in, if that is known."""

    def stragglers(self, key: str, value: str) -> list[str]:
        """The hosts that a flavor would lose by accident if it asked for this."""
        ours = [name for name, about in AGGREGATES.items() if about[:2] == (key, value)]
        # Every host that has been looked at has a value for this key.
        deciding = "pinned" if value == "true" else key
        decided = self.offered[deciding, "true"] | self.offered[deciding, "false"]
        return sorted(
            host
            for host, homes in self.expected.items()
            if host not in self.offered[key, value]
            and (host not in decided if homes is None else any(name in homes for name in ours))
        )


def plan_membership(wanted: Wanted, cloud: Cloud, found: list[Finding]) -> Membership:
    membership = Membership()
    hosts = {name: host.names for name, host in wanted.hosts.items()}
    service_of = hostnames.match(hosts, cloud.services)
    membership.expected = {name: None for name in cloud.services if not name.endswith(IRONIC)}
    ours: dict[str, list[str]] = {}
    for name, host in wanted.hosts.items():
        if name in service_of:
            membership.expected[service_of[name]] = host.aggregates
        if host.selected and host.aggregates is not None:
            if name in service_of:
                ours[service_of[name]] = host.aggregates
            else:
                Findings(name, found).warning(
                    "nova-host-unknown",
                    "Nova has no compute service with this host's hostname or inventory name, or "
                    "has more than one, so the host joins no aggregate. Deploy nova-compute on "
                    "it, or survey it again, or set [DEFAULT] host in its overlay to Nova's name "
                    "for it.",
                )

    after = {aggregate["name"]: aggregate for aggregate in cloud.aggregates}
    asked_for = {name for flavor in wanted.flavors for name in aggregates.asked_for(flavor.specs)}
    leaves = []
    for name, about in AGGREGATES.items() if wanted.with_aggregates else ():
        belong = {host for host, homes in ours.items() if name in homes}
        if name not in after and (not belong or (about.on_demand and name not in asked_for)):
            continue
        old = after.get(name, {})
        present = set(old.get("hosts") or ())
        leaving = present.intersection(ours) - belong
        metadata = {**(old.get("metadata") or {}), about.key: about.value}
        membership.steps += _join(name, old, metadata, sorted(belong - present))
        leaves += [_leave(name, leaving)] if leaving else []
        after[name] = {"metadata": metadata, "hosts": (present | belong) - leaving}
    membership.steps += leaves

    for aggregate in after.values():
        for key, values in (aggregate.get("metadata") or {}).items():
            for value in values.split(","):
                membership.offered[key, value.strip()].update(aggregate.get("hosts") or ())
    return membership


def _join(name: str, old: Resource, metadata: dict[str, str], joining: list[str]) -> list[Step]:
    """The module purges the hosts and the metadata that it is not given, unless told otherwise."""
    was = old.get("metadata") or {}
    if metadata == was and not joining:
        return []
    words = [] if metadata == was else ["mend its metadata" if old else "create"]
    if joining:
        words.append(f"add {some(joining, 6)}")
    return [
        Step(
            f"aggregate {name}",
            ", ".join(words),
            _MODULE,
            {"name": name, "hosts": joining, "purge_hosts": False}
            | ({"metadata": metadata} if metadata != was else {}),
            before=lines(was),
            after=[*lines(metadata), *(f"host: {host}" for host in joining)],
        )
    ]


def _leave(name: str, leaving: set[str]) -> Step:
    return Step(
        f"aggregate {name}",
        f"remove {some(sorted(leaving), 6)}",
        _MODULE,
        {"name": name, "purge_hosts": True},
        before=[f"host: {host}" for host in sorted(leaving)],
        leaving=frozenset(leaving),
    )
