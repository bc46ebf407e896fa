"""Put the parts together, once for the filter and the weigher. This starts no thread."""

from __future__ import annotations

import configparser
from collections.abc import Callable, Sequence
from typing import Any

from oslo_log import log

from . import cpu, discovery, hooks, memory, plugin_conf, process
from .aggregates import PerAggregate
from .base import HostState, RequestSpec
from .chain import FilterChain, Link, WeigherChain
from .claims import Claim
from .monitoring import Monitoring, QueryCache
from .options import ConfigError, Settings, read_settings
from .process import LOG
from .prometheus import Client
from .promql import PromqlFilter, PromqlWeigher
from .refresher import Refresher
from .transport import Endpoint
from .vectors import NodeNames

# Found without entry points, since Kolla gets a folder and no installed distribution. They also
# win over nova-ext-sched's classes of the same names, should that still be installed.
BUILT_IN: dict[str, dict[str, Any]] = {
    discovery.FILTERS: {
        "CpuLoadFilter": cpu.CpuLoadFilter,
        "CpuLoadNoopFilter": cpu.CpuLoadNoopFilter,
    },
    discovery.WEIGHERS: {
        "CpuLoadWeight": cpu.CpuLoadWeight,
        "CpuLoadNoopWeight": cpu.CpuLoadNoopWeight,
    },
}


class Runtime:
    def __init__(self, settings: Settings) -> None:
        trusted = [Endpoint.parse(url) for url in settings.endpoints]
        self._file = configparser.ConfigParser()
        if settings.config_file:
            settings, self._file = plugin_conf.apply(settings)
        self._settings = settings
        self._endpoints = [Endpoint.parse(url) for url in settings.endpoints]
        self.refresher = Refresher(settings, Client(settings, trusted), self._endpoints)
        self._nodenames = NodeNames(settings.refresh_interval)
        self._cache = QueryCache(settings, self.refresher, self._nodenames)
        self.cpu: cpu.CpuModel | None = None
        self.guard = memory.Guard(settings.shadow) if settings.guard_ordinary_memory else None
        self.multiplier = PerAggregate("weight_multiplier", settings.weight_multiplier)

        discovery.extend_path(settings.plugin_path)
        self.filters = FilterChain(
            self._load(discovery.FILTERS, settings.enabled_filters, settings.promql_filters)
        )
        self.weighers = WeigherChain(
            self._load(discovery.WEIGHERS, settings.enabled_weighers, settings.promql_weighers)
        )
        guards = [memory.NAME] if self.guard else []
        LOG.info(
            "Filters: %s. Weighers: %s. Endpoints: %s.%s",
            ", ".join([*guards, *(link.name for link in self.filters.links)]) or "none",
            ", ".join(link.name for link in self.weighers.links) or "none",
            ", ".join(map(str, self._endpoints)) or "none",
            " Shadow mode." if settings.shadow else "",
        )

    def _load(self, namespace: str, names: Sequence[str], expressions: Sequence[str]) -> list[Link]:
        links = []
        for make, group in ((self._named, names), (self._promql, expressions)):
            for name in group:
                try:
                    plugin, monitoring = make(namespace, name)
                    shadow = self._settings.shadow or getattr(plugin, "shadow", False) is True
                    links.append(Link(name, plugin, shadow, monitoring))
                except ConfigError as error:
                    LOG.error("Skipping the plugin %s: %s", name, error)
                except (Exception, SystemExit):
                    LOG.exception("Skipping the plugin %s, which failed to load", name)
        return links

    def _named(self, namespace: str, name: str) -> tuple[Any, Monitoring | None]:
        if name in BUILT_IN[namespace]:
            if not self.cpu:
                self.cpu = cpu.CpuModel(self._settings, self._nodenames)
                self.refresher.add(self.cpu.feed)
            return BUILT_IN[namespace][name](self.cpu), None
        monitoring = Monitoring(name, self._cache, self._endpoints)
        plugin = discovery.find(namespace, name)(
            logger=log.getLogger(f"novatune_scheduler.plugins.{name}"),
            config=self._file,
            monitoring=monitoring,
        )
        return plugin, monitoring

    def _promql(self, namespace: str, name: str) -> tuple[Any, Monitoring | None]:
        kind: Any = PromqlFilter if namespace == discovery.FILTERS else PromqlWeigher
        plugin = kind(name, self._settings, self._nodenames)
        self.refresher.add(plugin.expression.feed)
        return plugin, None


class _Shared:
    """The process's Runtime. Nova makes one filter and one weigher, and each asks once."""

    def __init__(self) -> None:
        self.runtime: Runtime | None = None
        self.problem = ""
        self.users: set[str] = set()

    def acquire(self, user: str) -> tuple[Runtime | None, str]:
        """Return the Runtime, or why there is none. This never raises."""
        # The same class again means another HostManager, as in Nova's functional tests.
        if not self.users or user in self.users:
            self.reset()
            try:
                self.runtime = Runtime(read_settings())
                hooks.on_worker_start(_worker_started)
                hooks.on_placement(_placed)
                if self.runtime.guard:
                    hooks.on_candidates(_found_candidates)
                    hooks.around_claim(_claim)
            except Exception as error:
                expected = isinstance(error, ConfigError)
                self.problem = str(error) if expected else type(error).__name__
                LOG.error("Disabled, so all hosts pass: %s", self.problem, exc_info=not expected)
        self.users.add(user)
        return self.runtime, self.problem

    def reset(self) -> None:
        if self.runtime:
            self.runtime.refresher.stop()
        self.runtime, self.problem, self.users = None, "", set()
        process.forget_warnings()


SHARED = _Shared()


def _worker_started(*_arguments: Any, **_keywords: Any) -> None:
    if SHARED.runtime:
        SHARED.runtime.refresher.start()


def _placed(host: HostState, spec_obj: RequestSpec) -> None:
    if SHARED.runtime and SHARED.runtime.cpu:
        SHARED.runtime.cpu.forecasts.place(host, spec_obj)


def _found_candidates(_manager: Any, _context: Any, spec_obj: RequestSpec, summaries: Any) -> None:
    if SHARED.runtime and SHARED.runtime.guard:
        SHARED.runtime.guard.note_summaries(spec_obj, summaries)


def _claim(make: Callable[[], bool], *arguments: Any) -> bool:
    guard = SHARED.runtime.guard if SHARED.runtime else None
    if not guard:
        return make()
    try:
        context, client, spec_obj, consumer, wanted = arguments[:5]
        claim = Claim(context, client, consumer, wanted["allocations"] if wanted else ())
    except Exception:
        process.warn("claim", "Failed to observe claim_resources", traceback=True)
        return make()
    return guard.claim(spec_obj, claim, make)
