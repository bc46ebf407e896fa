"""A number that host aggregates can override."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from . import process
from .base import HostState

PREFIX = "external_scheduler_"

KEEP_TIME = 3600.0
"""A table that grows after this many seconds starts anew, to let go of replaced aggregates."""


class PerAggregate:
    """Works out the value once for each set of aggregates. Nova's helpers do so for every host.

    The scheduler gets a new object whenever an aggregate changes, so no entry goes out of date.
    """

    def __init__(
        self,
        option: str,
        default: float,
        pick: Callable[[Iterable[float]], float] = min,
        parse: Callable[[str], float | None] = float,
    ) -> None:
        self._key = PREFIX + option
        self._default = default
        self._pick = pick
        self._parse = parse
        self._cleared = process.now()
        self.known: dict[tuple[Any, ...], float] = {}
        """By `tuple(host.aggregates)`, for loops that cannot afford a call of `of`."""

    def of(self, host: HostState) -> float:
        aggregates = tuple(host.aggregates)
        result = self.known.get(aggregates)
        if result is None:
            if process.now() - self._cleared > KEEP_TIME:
                self._cleared = process.now()
                self.known.clear()
            values = [value for value in map(self._read, aggregates) if value is not None]
            result = self.known[aggregates] = self._pick(values) if values else self._default
        return result

    def each(self, hosts: Sequence[HostState]) -> list[float]:
        return [self.of(host) for host in hosts]

    def _read(self, aggregate: Any) -> float | None:
        text = (aggregate.metadata or {}).get(self._key) if "metadata" in aggregate else None
        if text is None:
            return None
        try:
            value = self._parse(text)
            if value is not None and math.isfinite(value):
                return value
            reason = "not a finite number"
        except ValueError as error:
            reason = str(error)
        name = aggregate.name if "name" in aggregate else "without a name"
        process.warn(
            (name, self._key), "Aggregate %s: ignoring %s=%r: %s", name, self._key, text, reason
        )
        return None
