"""A number that host aggregates can override."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from . import process
from .base import HostState

PREFIX = "external_scheduler_"


class PerAggregate(dict[tuple[Any, ...], float]):
    """From `tuple(host.aggregates)` to the value. Nova's helpers parse it anew for every host.

    The scheduler gets a new object whenever an aggregate changes, so no entry goes out of date.
    """

    def __init__(
        self, option: str, default: float, pick: Callable[[Iterable[float]], float] = min
    ) -> None:
        self._key = PREFIX + option
        self._default = default
        self._pick = pick
        self._cleared = process.now()

    def each(self, hosts: Sequence[HostState]) -> list[float]:
        self.tidy()
        return [self[tuple(host.aggregates)] for host in hosts]

    def tidy(self) -> None:
        """Let go of aggregates that have been replaced."""
        if process.now() - self._cleared > 3600:
            self._cleared = process.now()
            self.clear()

    def __missing__(self, aggregates: tuple[Any, ...]) -> float:
        values = [value for value in map(self._read, aggregates) if value is not None]
        result = self[aggregates] = self._pick(values) if values else self._default
        return result

    def _read(self, aggregate: Any) -> float | None:
        text = (aggregate.metadata or {}).get(self._key) if "metadata" in aggregate else None
        if text is None:
            return None
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
        name = aggregate.name if "name" in aggregate else "without a name"
        process.warn(
            (name, self._key), "Aggregate %s: ignoring %s=%r, not a number", name, self._key, text
        )
        return None
