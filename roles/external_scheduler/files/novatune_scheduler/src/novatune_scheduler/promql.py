"""A filter and a weigher that are each a PromQL expression in nova.conf."""

from __future__ import annotations

import math
from collections.abc import Sequence

from . import process
from .aggregates import PerAggregate
from .base import BaseExternalFilter, BaseExternalWeigher, HostState, RequestSpec
from .options import FILTER_OPTIONS, GROUP, WEIGHER_OPTIONS, ConfigError, Settings, read_section
from .refresher import Feed
from .vectors import NodeNames, Vector


class _Expression:
    def __init__(self, section: str, query: str, settings: Settings, nodenames: NodeNames) -> None:
        if not query:
            raise ConfigError(f"[{section}] has no query")
        name = f"[{section}]"
        self.feed = Feed(name, Vector(name, query, nodenames), settings.max_age)

    def values(self, hosts: Sequence[HostState]) -> Sequence[float | None]:
        result = self.feed.current()
        if result is None:
            return [None] * len(hosts)
        finite = math.isfinite
        values = [v if v is not None and finite(v) else None for v in result.for_hosts(hosts)]
        cause = (self.feed.name, "unjudged")
        if None in values and process.is_due(cause):
            process.warn(
                cause,
                "%s: no series, NaN or infinity for %s, which pass with a neutral weight",
                self.feed.name,
                process.some([host.nodename for host, v in zip(hosts, values) if v is None]),
            )
        return values


class PromqlFilter(BaseExternalFilter):
    thread_safe = True

    def __init__(self, name: str, settings: Settings, nodenames: NodeNames) -> None:
        section = f"{GROUP}_filter_{name}"
        options = read_section(section, FILTER_OPTIONS)
        low = -math.inf if options["minimum"] is None else options["minimum"]
        high = math.inf if options["maximum"] is None else options["maximum"]
        if low > high:
            raise ConfigError(f"[{section}] minimum is above maximum")
        self.expression = _Expression(section, options["query"], settings, nodenames)
        self._low = PerAggregate(f"filter_{name}_minimum", low, max)
        self._high = PerAggregate(f"filter_{name}_maximum", high, min)

    def keep(self, hosts: Sequence[HostState], spec_obj: RequestSpec) -> list[HostState]:
        values = self.expression.values(hosts)
        rows = zip(hosts, self._low.each(hosts), values, self._high.each(hosts))
        return [host for host, low, value, high in rows if value is None or low <= value <= high]


class PromqlWeigher(BaseExternalWeigher):
    thread_safe = True
    minval, maxval = 0.0, 1.0

    def __init__(self, name: str, settings: Settings, nodenames: NodeNames) -> None:
        section = f"{GROUP}_weigher_{name}"
        options = read_section(section, WEIGHER_OPTIONS)
        self._worst: float = options["worst"]
        self._span: float = options["best"] - options["worst"]
        if not self._span:
            raise ConfigError(f"[{section}] best equals worst")
        self.share = options["share"]
        self.expression = _Expression(section, options["query"], settings, nodenames)

    def weight_many(self, hosts: Sequence[HostState], spec_obj: RequestSpec) -> list[float | None]:
        worst, span = self._worst, self._span
        values = self.expression.values(hosts)
        return [None if v is None else min(max((v - worst) / span, 0.0), 1.0) for v in values]
