"""Put like findings and like hosts together, so that a report does not grow with the fleet."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..base import catalogue
from ..base.findings import SEVERITIES, Finding, Severity
from ..host.outcome import HostPlan

_Key = TypeVar("_Key", bound=Hashable)


class FindingGroup(NamedTuple):
    severity: Severity
    code: str
    effect: str | None
    texts: list[tuple[str, list[str]]]
    """Each wording, with its hosts."""

    @property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(host for _, hosts in self.texts for host in hosts))

    def shapes(self) -> list[tuple[str, list[str]]]:
        """Join the wordings that differ only in numbers. The first stands for the others."""
        alike = defaultdict(list)
        for text, hosts in self.texts:
            alike[re.sub(r"\d+(?:[-.,:^]+\d+)*", "", text)].append((text, hosts))
        shapes = []
        for (text, hosts), *others in alike.values():
            everyone = list(dict.fromkeys([*hosts, *(h for _, more in others for h in more)]))
            shapes.append(
                (as_example(text, hosts) if len(hosts) < len(everyone) else text, everyone)
            )
        return shapes


def group_findings(findings: Iterable[Finding]) -> list[FindingGroup]:
    """The worst come first."""
    found: dict[tuple[Severity, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        text = without_host(finding.text, finding.subject)
        found[finding.severity, finding.code][text].append(finding.subject)
    groups = [
        FindingGroup(
            severity,
            code,
            catalogue.effect(code),
            [(with_host(text, hosts), hosts) for text, hosts in texts.items()],
        )
        for (severity, code), texts in found.items()
    ]
    return sorted(
        groups, key=lambda g: (SEVERITIES.index(g.severity), catalogue.rank(g.code), g.code)
    )


def group_hosts(
    hosts: Mapping[str, HostPlan], key: Callable[[HostPlan], _Key | None]
) -> dict[_Key, list[str]]:
    """Hosts whose key is None are left out."""
    groups: dict[_Key, list[str]] = defaultdict(list)
    for name, host in hosts.items():
        if (kind := key(host)) is not None:
            groups[kind].append(name)
    return groups


def as_example(text: str, hosts: Sequence[str]) -> str:
    return f"For example, {hosts[0]}: {with_host(text, hosts[:1])}"


def without_host(text: str, host: str) -> str:
    return _rename(text, host, "HOST")


def with_host(text: str, hosts: Sequence[str]) -> str:
    return _rename(text, "HOST", hosts[0]) if len(hosts) == 1 else text


def _rename(text: str, old: str, new: str) -> str:
    """In the names of a host's overlays and of its survey."""
    return text.replace(f"/{old}/", f"/{new}/").replace(f"/{old}.json", f"/{new}.json")
