"""Turn the answer to a query into values that are found by host."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from . import process
from .base import HostState
from .names import Directories, Directory
from .refresher import Ask
from .transport import FetchError

UNAME = "max by (instance, nodename) (node_uname_info)"


class Result(dict[str, float]):
    """From `instance` to value. A host's name also finds the value, whatever the label is."""

    def __init__(self, values: dict[str, float], directory: Directory) -> None:
        super().__init__(values)
        self.directory = directory

    def __missing__(self, name: str) -> float:
        instance = self.directory.find(name) if isinstance(name, str) else ""
        if not super().__contains__(instance):
            raise KeyError(name)
        return self[instance]

    def __contains__(self, name: Any) -> bool:
        return self.get(name) is not None

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def for_hosts(self, hosts: Sequence[HostState]) -> list[float | None]:
        """Return each host's value or None. This is faster, and also tries the host's address."""
        get = super().get
        return [get(instance) for instance in self.directory.each(hosts)]


class Vector:
    """Builds the Result of one query."""

    def __init__(self, name: str, query: str, nodenames: NodeNames) -> None:
        self._name = name
        self._query = query
        self._nodenames = nodenames
        self._directories = Directories()

    def __call__(self, ask: Ask) -> Result:
        everything = ask(self._query)
        series = [item for item in everything if item.instance]
        if everything and not series:
            raise FetchError("no series of the result has the label `instance`")
        values = {item.instance: item.value for item in series}
        if len(values) < len(series):
            process.warn(
                (self._name, "repeated"),
                "%s: an instance has several series, and the last counts. Aggregate by (instance)",
                self._name,
            )
        # NaN fails every comparison, so a filter such as `value < limit` would refuse the host.
        if undefined := [instance for instance, value in values.items() if math.isnan(value)]:
            process.warn(
                (self._name, "undefined"),
                "%s: NaN for %s, taken as no value",
                self._name,
                process.some(undefined),
            )
            for instance in undefined:
                del values[instance]
        known = {} if all(item.nodename for item in series) else self._nodenames.get(ask)
        labels = ((item.instance, item.nodename or known.get(item.instance, "")) for item in series)
        return Result(values, self._directories.of(labels))


class NodeNames:
    """Each instance's name by node_uname_info, asked once an interval for all who need it."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._names: dict[str, str] = {}
        self._asked: float | None = None

    def get(self, ask: Ask) -> dict[str, str]:
        if self._asked is None or process.now() - self._asked >= self._interval:
            self._names = {item.instance: item.nodename for item in ask(UNAME)}
            self._asked = process.now()
        return self._names
