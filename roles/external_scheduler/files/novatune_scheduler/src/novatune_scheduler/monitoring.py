"""`monitoring.query` for third parties: a bounded cache that fills in the background."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, Optional

from . import process
from .base import HostState
from .names import Directories, Directory
from .options import ConfigError, Settings
from .refresher import Ask, Feed, Refresher
from .transport import Endpoint, FetchError

UNAME = "max by (instance, nodename) (node_uname_info)"
CHURN_PASSES = 5

_Key = tuple[str, Optional[str]]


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


class QueryCache:
    """The queries of all third parties. The one that was asked longest ago makes room."""

    def __init__(self, settings: Settings, refresher: Refresher, nodenames: NodeNames) -> None:
        self._settings = settings
        self._refresher = refresher
        self._nodenames = nodenames
        self._feeds: OrderedDict[_Key, Feed[Result]] = OrderedDict()
        self._lock = process.Lock()

    def feed(self, owner: str, key: _Key, timeout: float | None) -> tuple[Feed[Result], bool]:
        """Return the query's feed, and whether it is new."""
        with self._lock:
            if key in self._feeds:
                self._feeds.move_to_end(key)
                return self._feeds[key], False
            query, url = key
            feed = self._feeds[key] = Feed(
                owner,
                Vector(owner, query, self._nodenames),
                self._settings.max_age,
                endpoint=Endpoint.parse(url) if url else None,
                timeout=min(float(timeout), self._settings.timeout) if timeout else None,
            )
            if len(self._feeds) > self._settings.max_queries:
                _, oldest = self._feeds.popitem(last=False)
                process.warn("cache", "%s loses a query: max_queries is reached", oldest.name)
            self._refresher.set_guests(list(self._feeds.values()))
            return feed, True

    def drop(self, keys: Sequence[_Key]) -> None:
        with self._lock:
            for key in keys:
                self._feeds.pop(key, None)
            self._refresher.set_guests(list(self._feeds.values()))


class Monitoring:
    """What one plugin gets as `monitoring`."""

    def __init__(self, owner: str, cache: QueryCache, endpoints: Sequence[Endpoint]) -> None:
        self._owner = owner
        self._cache = cache
        self._endpoints = endpoints
        self._new: set[_Key] = set()
        self._unrepeated: set[_Key] = set()
        self._streak = 0

    def get_endpoint(self) -> str:
        return str(self._endpoints[0]) if self._endpoints else ""

    def query(
        self, query: str, endpoint: str | None = None, timeout: float | None = None
    ) -> Result:
        """Return the latest answer, which is empty until there is one. This never waits."""
        # What get_endpoint() gave means any of ours, with failover and credentials.
        key = (query, None if endpoint == self.get_endpoint() else endpoint or None)
        try:
            feed, is_new = self._cache.feed(self._owner, key, timeout)
        except (ConfigError, TypeError, ValueError) as error:
            process.warn((self._owner, "query"), "%s: bad query: %s", self._owner, error)
            return Result({}, Directory(()))
        if is_new:
            self._new.add(key)
        else:
            self._unrepeated.discard(key)
        result = feed.current()
        # A copy, which the plugin is free to change.
        return Result({}, Directory(())) if result is None else Result(result, result.directory)

    def end_pass(self) -> None:
        new, self._new = self._new, set()
        self._streak = self._streak + 1 if new else 0
        if not new:
            self._unrepeated = set()
        elif self._streak >= CHURN_PASSES:
            process.warn(
                (self._owner, "churn"),
                "%s: its query changes on every pass, so it is never answered. Ask for all hosts "
                "with one fixed text. The latest is: %.200s",
                self._owner,
                min(query for query, _ in new),
            )
            # Nobody will ask these again, so Prometheus is spared them.
            self._cache.drop(list(self._unrepeated))
            self._unrepeated = set()
        self._unrepeated |= new
