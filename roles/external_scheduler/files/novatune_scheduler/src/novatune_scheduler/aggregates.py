"""A number that host aggregates can override."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from . import process
from .base import HostState

PREFIX = "external_scheduler_"


class PerAggregate:
    """Reads each aggregate's metadata once a pass. Nova's helpers do so for every host."""

    def __init__(
        self, option: str, default: float, pick: Callable[[float, float], float] = min
    ) -> None:
        self._key = PREFIX + option
        self._default = default
        self._pick = pick
        self._values: dict[int, tuple[float | None, Any]] = {}

    def each(self, hosts: Sequence[HostState]) -> list[float]:
        self.begin_pass()
        of = self.of
        return [of(host) for host in hosts]

    def begin_pass(self) -> None:
        self._values = {}

    def of(self, host: HostState) -> float:
        result = None
        for aggregate in host.aggregates:
            try:
                value = self._values[id(aggregate)][0]
            except KeyError:
                value = self._read(aggregate)
                # The entry holds the aggregate, so that no other object can get its id.
                self._values[id(aggregate)] = (value, aggregate)
            if value is not None:
                result = value if result is None else self._pick(result, value)
        return self._default if result is None else result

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
