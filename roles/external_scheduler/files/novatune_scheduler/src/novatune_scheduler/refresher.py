"""The background thread of one worker, which keeps feeds fresh. Under eventlet it is green."""

from __future__ import annotations

import math
import random
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from . import process
from .options import Settings
from .process import LOG
from .prometheus import Client, Series
from .transport import Endpoint, FetchError

T = TypeVar("T")
Ask = Callable[[str], list[Series]]
# Several caches behind one address may each have an old reply of their own.
_REPLIES_KEPT = 64
_REPEATS = "it repeats an old reply; is there a cache in front of Prometheus?"


class Feed(Generic[T]):
    """A value made from queries. A refresh replaces it whole, so a pass needs no lock."""

    def __init__(
        self,
        name: str,
        build: Callable[[Ask], T],
        max_age: float,
        *,
        endpoint: Endpoint | None = None,
        timeout: float | None = None,
    ) -> None:
        self.name = name
        self.build = build
        self.endpoint = endpoint
        self.timeout = timeout
        self.max_age = max_age
        self.latest: tuple[T, float] | None = None
        self.listener: Callable[[T], None] | None = None
        """It gets each new value, in the background."""
        self.problem = "cold start, the first refresh has not finished"
        self.due = -math.inf
        self.source: Endpoint | None = None
        """Where the value came from. It is asked first, so a dead server costs one timeout."""
        self._first_seen: dict[int, float] = {}

    def first_seen(self, query: str, reply: list[Series], now: float) -> float:
        """Prometheus puts the time into each answer, so only a cache gives the same one twice."""
        if not reply:
            return now
        # NaN has no steady hash.
        values = tuple(item.value for item in reply if not math.isnan(item.value))
        key = hash((query, reply[0].time, values))
        self._first_seen[key] = seen = self._first_seen.pop(key, now)
        if len(self._first_seen) > _REPLIES_KEPT:
            del self._first_seen[next(iter(self._first_seen))]
        return seen

    def current(self) -> T | None:
        """Return the value unless it is missing or too old, and otherwise say why."""
        latest = self.latest
        if latest and process.now() - latest[1] <= self.max_age:
            return latest[0]
        process.warn(
            ("unusable", self.name, bool(latest)),
            "%s: %s, so hosts pass with a neutral weight: %s",
            self.name,
            "the data is stale" if latest else "there is no data",
            self.problem,
        )
        return None


class Refresher:
    def __init__(self, settings: Settings, client: Client, endpoints: Sequence[Endpoint]) -> None:
        self._interval = settings.refresh_interval
        self._client = client
        self._endpoints = endpoints
        self._own: tuple[Feed[Any], ...] = ()
        self._third_party: tuple[Feed[Any], ...] = ()
        self._lock = process.Lock()
        self._wake = threading.Event()
        self._pid: int | None = None
        self._stopped = False

    def add(self, feed: Feed[Any]) -> None:
        self._own += (feed,)

    def set_third_party(self, feeds: Sequence[Feed[Any]]) -> None:
        """Replace third parties' feeds, which wait whenever one of ours is due."""
        self._third_party = tuple(feeds)
        if self._pid == process.pid:
            self._wake.set()

    def start(self) -> None:
        """Have a thread in this process. Threads do not follow a fork, so each pass calls this."""
        pid = process.pid
        if self._pid == pid:
            return
        with self._lock:
            if self._pid != pid:
                self._wake = threading.Event()
                threading.Thread(
                    target=self._run, args=(pid,), name="novatune-refresher", daemon=True
                ).start()
                self._pid = pid

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def refresh_all(self) -> None:
        """Refresh in the caller's thread, for tools that replay time."""
        for feed in (*self._own, *self._third_party):
            self._refresh(feed)

    def _run(self, pid: int) -> None:
        try:
            # A green thread does follow a fork, and then leaves the work to the child's own.
            while not self._stopped and pid == process.pid:
                self._wake.clear()
                self._wake.wait(self._step())
        finally:
            if self._pid == pid and not self._stopped:
                self._pid = None

    def _step(self) -> float:
        """Refresh one feed if any is due, and return how long to wait."""
        now = time.monotonic()
        third_party = self._third_party
        for feeds in (self._own, third_party):
            feed = min(feeds, key=lambda feed: feed.due, default=None)
            if feed and feed.due <= now:
                self._refresh(feed)
                return 0.001  # Lets requests run between two replies under eventlet.
        waits = (feed.due - now for feed in (*self._own, *third_party))
        return min(waits, default=self._interval)

    def _refresh(self, feed: Feed[Any]) -> None:
        endpoints = [feed.endpoint] if feed.endpoint else self._endpoints
        problems = []
        for endpoint in sorted(endpoints, key=lambda endpoint: endpoint != feed.source):
            problem = self._fetch(feed, endpoint)
            if not problem:
                break
            problems.append(f"{endpoint}: {problem}")
            cause = (feed.name, endpoint, problem[:24])
            process.warn(cause, "%s: cannot refresh from %s", feed.name, problems[-1])
        else:
            feed.problem = "; ".join(problems) or "[external_scheduler] endpoints is empty"
        # Workers start together, and should not go on asking together.
        feed.due = time.monotonic() + self._interval * random.uniform(0.8, 1.0)

    def _fetch(self, feed: Feed[Any], endpoint: Endpoint) -> str | None:
        started = oldest = process.now()

        def ask(query: str) -> list[Series]:
            nonlocal oldest
            reply = self._client.query(endpoint, query, feed.timeout)
            oldest = min(oldest, feed.first_seen(query, reply, started))
            return reply

        try:
            value = feed.build(ask)
            if started - oldest > feed.max_age:
                return _REPEATS
            feed.latest, feed.source = (value, oldest), endpoint
            if feed.listener:
                feed.listener(value)
        except FetchError as error:
            return str(error)
        except Exception as error:
            process.warn((feed.name, "bug"), "%s: unexpected error", feed.name, traceback=True)
            return type(error).__name__
        late = "the last refresh worked, and the next is late"
        feed.problem = f"{endpoint}: {_REPEATS}" if oldest < started else late
        seconds = process.now() - started
        LOG.debug("%s: refreshed from %s in %.3f s", feed.name, endpoint, seconds)
        return None
