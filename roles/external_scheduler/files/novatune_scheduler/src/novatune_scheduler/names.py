"""Find a Nova host among Prometheus's `instance` labels."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Sequence
from typing import Optional

from .base import HostState

# None marks a name that several instances claim.
_Table = dict[str, Optional[str]]


class Directory:
    def __init__(self, labels: Iterable[tuple[str, str]]) -> None:
        """`labels` are pairs of `instance` and `nodename`, of which the second may be empty."""
        self.rows: dict[str, int] = {}
        """Numbers the instances."""
        self.edition = object()
        """Stands for this directory, without keeping it in memory."""
        self._full: _Table = {}
        self._short: _Table = {}
        self._found: dict[tuple[str, str], str] = {}
        for instance, nodename in labels:
            self.rows.setdefault(instance, len(self.rows))
            for name in filter(None, (_bare(instance), _bare(nodename))):
                _claim(self._full, name, instance)
                if _short(name) != name:
                    _claim(self._short, _short(name), instance)

    def each(self, hosts: Sequence[HostState]) -> list[str]:
        """Return each host's instance, or an empty string."""
        get = self._found.get
        return [get((host.host, host.nodename)) or self._learn(host) for host in hosts]

    def find(self, *names: str) -> str:
        """Try whole names first, then a short name against an FQDN, but never two FQDNs."""
        bare = [_bare(name) for name in names]
        for name in bare:
            if found := self._full.get(name):
                return found
        for name in bare:
            short = _short(name)
            if short != name:
                found = self._full.get(short)
                # An instance that also has an FQDN has shown that it is another host.
                if found and found != self._short.get(short):
                    return found
            elif name not in self._full and (found := self._short.get(name)):
                return found
        return ""

    def row(self, host: HostState) -> int:
        """Return the number of the host's instance, or -1."""
        return self.rows.get(self._of(host), -1)

    def _of(self, host: HostState) -> str:
        return self.find(host.nodename, host.host, str(host.host_ip or ""))

    def _learn(self, host: HostState) -> str:
        key = (host.host, host.nodename)
        if key not in self._found:
            self._found[key] = self._of(host)
        return self._found[key]


class Directories:
    """Hands out the same Directory while the labels stay the same, with all it has found."""

    def __init__(self) -> None:
        self._labels: frozenset[tuple[str, str]] = frozenset()
        self._directory = Directory(())

    def of(self, labels: Iterable[tuple[str, str]]) -> Directory:
        wanted = frozenset(labels)
        if wanted != self._labels:
            self._labels, self._directory = wanted, Directory(wanted)
        return self._directory


def _claim(table: _Table, name: str, instance: str) -> None:
    if table.setdefault(name, instance) != instance:
        table[name] = None


def _bare(label: str) -> str:
    """Drop the port, and spell names and IPv6 addresses in one way."""
    name = label.lower()
    if name.startswith("["):
        name = name[1:].partition("]")[0]
    elif name.count(":") == 1:
        name = name.partition(":")[0]
    if ":" in name:
        try:
            return str(ipaddress.ip_address(name))
        except ValueError:
            return name
    return name.rstrip(".")


def _short(name: str) -> str:
    # No top-level domain is a number, so that is an address.
    return name if name.rpartition(".")[2].isdigit() else name.partition(".")[0]
