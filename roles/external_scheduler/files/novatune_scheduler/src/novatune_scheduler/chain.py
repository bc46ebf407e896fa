"""Run the plugins over one pass's hosts. A plugin that fails has no say."""

from __future__ import annotations

import contextlib
import logging
import math
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from . import process
from .base import HostState, RequestSpec
from .monitoring import Monitoring
from .process import LOG

_FAULTS = (Exception, SystemExit)


@dataclass(frozen=True)
class Link:
    name: str
    plugin: Any
    """Like nova-ext-sched, we do not ask that it derive from a base class."""
    shadow: bool
    monitoring: Monitoring | None = None
    """Only third parties have one. Our own filters have `keep`, which returns what remains."""

    def prepare(self, hook: str, items: Sequence[Any], spec: RequestSpec) -> bool:
        try:
            if hasattr(self.plugin, hook):
                getattr(self.plugin, hook)(list(items), spec)
        except _FAULTS:
            self.failed(hook)
            return False
        return True

    def answers(self, verb: str, hosts: list[HostState], spec: RequestSpec, default: Any) -> Any:
        """Return the plugin's answer for each host, and `default` where it raises."""
        if hasattr(self.plugin, f"{verb}_many"):
            answers = list(getattr(self.plugin, f"{verb}_many")(list(hosts), spec))
            if len(answers) != len(hosts):
                raise ValueError(f"{len(answers)} answers for {len(hosts)} hosts")
            return answers
        one = getattr(self.plugin, f"{verb}_one")
        answers = []
        for host in hosts:
            try:
                answers.append(one(host, spec))
            except _FAULTS:
                self.failed(f"{verb}_one")
                answers.append(default)
        return answers

    def failed(self, step: str) -> None:
        error = sys.exc_info()[1]
        # oslo.service answers signals with a subclass, raised in whatever code is running.
        if isinstance(error, SystemExit) and type(error) is not SystemExit:
            raise error
        process.warn(
            (self.name, step), "%s raised in %s, and is skipped", self.name, step, traceback=True
        )


class _Chain:
    def __init__(self, links: Sequence[Link]) -> None:
        self.links = links
        safe = all(getattr(link.plugin, "thread_safe", False) for link in links)
        self._turn: Any = contextlib.nullcontext() if safe else process.Lock()
        # The default is one built-in plugin. On a small cloud, the guards and hooks that others
        # need would take longer than it does.
        alone = len(links) == 1 and not links[0].monitoring and not links[0].shadow
        self._alone = links[0] if alone else None

    @contextlib.contextmanager
    def _prepared(self, hook: str, items: Sequence[Any], spec: RequestSpec) -> Iterator[list[Link]]:
        with self._turn:
            yield [link for link in self.links if link.prepare(hook, items, spec)]
            for link in self.links:
                if link.monitoring:
                    link.monitoring.end_pass()


class FilterChain(_Chain):
    def run(self, hosts: list[HostState], spec: RequestSpec) -> list[HostState]:
        if link := self._alone:
            return _apply(link, hosts, spec)
        with self._prepared("before_filtering", hosts, spec) as links:
            for link in links:
                try:
                    hosts = _apply(link, hosts, spec)
                except _FAULTS:
                    link.failed("filtering")
        return hosts


def _apply(link: Link, hosts: list[HostState], spec: RequestSpec) -> list[HostState]:
    if link.monitoring:
        kept = list(compress(hosts, link.answers("filter", hosts, spec, True)))
    else:
        kept = link.plugin.keep(hosts, spec)
    level = logging.INFO if link.shadow or not kept else logging.DEBUG
    if (link.shadow or len(kept) < len(hosts)) and LOG.isEnabledFor(level):
        passed = set(kept)
        refused = [host.nodename for host in hosts if host not in passed]
        LOG.log(
            level,
            "%s %s %d of %d hosts for %s: %s",
            link.name,
            "(shadow) would refuse" if link.shadow else "refuses",
            len(refused),
            len(hosts),
            _guest(spec),
            process.some(refused) or "none",
        )
    return hosts if link.shadow else kept


class WeigherChain(_Chain):
    def run(self, weighed: Sequence[Any], spec: RequestSpec) -> list[float]:
        """Return the plugins' mean by share, from 0 to 1."""
        hosts = [item.obj for item in weighed]
        if (link := self._alone) and link.plugin.share:
            return _filled(link, link.plugin.weight_many(hosts, spec)) or [0.0] * len(hosts)
        terms: list[tuple[float, list[float]]] = []
        unbounded: list[list[float]] = []
        with self._prepared("before_weighting", weighed, spec) as links:
            for link in links:
                try:
                    weights = _filled(link, link.answers("weight", hosts, spec, None))
                    if not weights:
                        continue
                    bounded = _bounded(link.plugin, weights)
                    share = _share(link.plugin)
                except _FAULTS:
                    link.failed("weighing")
                    continue
                if link.shadow:
                    _log_shadow(link.name, hosts, bounded or weights, spec)
                elif bounded:
                    terms.append((share, bounded))
                else:
                    unbounded.append([share * weight for weight in weights])
        if unbounded:
            # As in nova-ext-sched, raw numbers are added up before they are scaled.
            terms.append((1.0, _stretched([sum(column) for column in zip(*unbounded)])))
        # A weigher without data keeps its share, so that the others do not grow louder.
        total = self._total_share()
        result = [0.0] * len(hosts)
        for share, weights in terms:
            if share:
                result = [min(a + b * share / total, 1.0) for a, b in zip(result, weights)]
        return result

    def _total_share(self) -> float:
        active = [link.plugin for link in self.links if not link.shadow]
        bounded = [plugin for plugin in active if _has_bounds(plugin)]
        return sum(map(_share, bounded)) + (len(bounded) < len(active))


def _share(plugin: Any) -> float:
    share = getattr(plugin, "share", 1.0)
    # A plugin written for nova-ext-sched may mean something else by the name.
    return float(share) if isinstance(share, (int, float)) and 0 <= share < math.inf else 1.0


def _has_bounds(plugin: Any) -> bool:
    return None not in (getattr(plugin, "minval", None), getattr(plugin, "maxval", None))


def _filled(link: Link, answers: list[Any]) -> list[float]:
    """Give hosts without a weight the mean of the others, which neither favours nor shuns them."""
    try:
        if math.isfinite(sum(answers, 0.0)):
            return answers
    except TypeError:
        if answers.count(None) == len(answers):
            return []
    given = [None if answer is None else float(answer) for answer in answers]
    known = [weight for weight in given if weight is not None and math.isfinite(weight)]
    if len(known) + given.count(None) < len(given):
        process.warn((link.name, "NaN"), "%s gave NaN or infinity, taken as neutral", link.name)
    if not known:
        return []
    mean = statistics.fmean(_bounded(link.plugin, known, scale=False) or known)
    return [w if w is not None and math.isfinite(w) else mean for w in given]


def _bounded(plugin: Any, weights: list[float], scale: bool = True) -> list[float] | None:
    if not _has_bounds(plugin):
        return None
    low, high = float(plugin.minval), float(plugin.maxval)
    if not 0 < high - low < math.inf:
        raise ValueError("minval must be below maxval")
    if min(weights) < low or max(weights) > high:
        weights = [low if w < low else high if w > high else w for w in weights]
    if scale and (low, high) != (0, 1):
        weights = [(weight - low) / (high - low) for weight in weights]
    return weights


def _stretched(weights: list[float]) -> list[float]:
    low = min(weights)
    span = max(weights) - low
    if not 0 < span < math.inf:
        return [0.0] * len(weights)
    return [(weight - low) / span for weight in weights]


def _log_shadow(name: str, hosts: list[HostState], weights: list[float], spec: RequestSpec) -> None:
    best = sorted(range(len(hosts)), key=weights.__getitem__, reverse=True)[:5]
    LOG.info(
        "%s (shadow) would weigh %d hosts for %s from %.3f to %.3f, median %.3f; best: %s",
        name,
        len(hosts),
        _guest(spec),
        min(weights),
        max(weights),
        statistics.median(weights),
        ", ".join(f"{hosts[index].nodename} {weights[index]:.3f}" for index in best),
    )


def _guest(spec: RequestSpec) -> str:
    return str(spec.instance_uuid) if "instance_uuid" in spec else "a request"
