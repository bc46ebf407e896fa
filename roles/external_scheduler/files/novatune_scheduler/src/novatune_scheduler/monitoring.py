"""`monitoring.query` for third parties: a bounded cache that fills in the background."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from typing import Optional

from . import process
from .names import Directory
from .options import ConfigError, Settings
from .refresher import Feed, Refresher
from .transport import Endpoint
from .vectors import NodeNames, Result, Vector

CHURN_PASSES = 5

_Key = tuple[str, Optional[str]]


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
            self._refresher.set_third_party(list(self._feeds.values()))
            return feed, True

    def drop(self, keys: Sequence[_Key]) -> None:
        with self._lock:
            for key in keys:
                self._feeds.pop(key, None)
            self._refresher.set_third_party(list(self._feeds.values()))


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
