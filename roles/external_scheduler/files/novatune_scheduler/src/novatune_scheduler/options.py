"""nova.conf's section [external_scheduler], and those of the PromQL plugins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from oslo_config import cfg, types

GROUP = "external_scheduler"


class Share(types.Float):  # type: ignore[misc]
    """0.85 or 85%."""

    def __call__(self, value: Any) -> float | None:
        if isinstance(value, str) and value.strip().endswith("%"):
            value = float(value.strip()[:-1]) / 100
        number: float | None = super().__call__(value)
        return number


# Above 1 it refuses only a burst. The maximum catches a bare 85, which would let every host pass.
LIMIT = Share(min=0, max=10)

OPTIONS = [
    cfg.ListOpt("endpoints", default=[], secret=True, help="Prometheus's URLs, tried in turn."),
    cfg.StrOpt("username", default="", help="User for basic authentication."),
    cfg.StrOpt("password", default="", secret=True, help="Password for basic authentication."),
    cfg.StrOpt("ca_file", default="", help="CA bundle for HTTPS. Empty means the system's."),
    cfg.FloatOpt("timeout", default=10.0, min=0.01, help="Seconds for one whole query."),
    cfg.IntOpt("max_reply_mb", default=16, min=1, help="Largest reply that is read, in MiB."),
    cfg.FloatOpt("refresh_interval", default=30.0, min=0.01, help="Seconds between refreshes."),
    cfg.FloatOpt("max_age", default=300.0, min=0.01, help="Seconds for which a sample is used."),
    cfg.IntOpt("max_queries", default=32, min=1, help="Third parties' queries that are cached."),
    cfg.BoolOpt("shadow", default=False, help="Log decisions without applying them."),
    cfg.BoolOpt(
        "guard_ordinary_memory",
        default=False,
        help="Admit a guest without hugepages only where ordinary memory is left for it.",
    ),
    cfg.ListOpt("enabled_filters", default=["CpuLoadFilter"], help="Filter plugins, in order."),
    cfg.ListOpt("enabled_weighers", default=["CpuLoadWeight"], help="Weigher plugins."),
    cfg.ListOpt("promql_filters", default=[], help=f"Each has a [{GROUP}_filter_NAME]."),
    cfg.ListOpt("promql_weighers", default=[], help=f"Each has a [{GROUP}_weigher_NAME]."),
    cfg.FloatOpt("weight_multiplier", default=10.0, help="Weight against Nova's own weighers."),
    cfg.Opt(
        "cpu_load_limit",
        type=LIMIT,
        default=0.85,
        help="Busy share of a host's shared CPUs that a new guest must not take it beyond.",
    ),
    cfg.Opt(
        "new_vcpu_load",
        type=Share(min=0, max=1),
        default=0.4,
        help="Busy share assumed of a vCPU that has not been measured yet.",
    ),
    cfg.FloatOpt(
        "settle_time",
        default=600.0,
        min=0,
        help="Seconds from a guest's placement until its host's present load includes it.",
    ),
    cfg.FloatOpt(
        "peak_settle_time",
        default=172800.0,
        min=0,
        help="Seconds from a guest's placement until its host's peak load includes it.",
    ),
    cfg.StrOpt("config_file", default="", help="A plugin.conf of nova-ext-sched."),
    cfg.ListOpt("plugin_path", default=[], help="Further folders with plugins' packages."),
]
FILTER_OPTIONS = [
    cfg.StrOpt("query", default="", help="PromQL that gives one value for each host."),
    cfg.FloatOpt("minimum", help="A host with a lower value is refused."),
    cfg.FloatOpt("maximum", help="A host with a higher value is refused."),
]
WEIGHER_OPTIONS = [
    cfg.StrOpt("query", default="", help="PromQL that gives one value for each host."),
    cfg.FloatOpt("worst", default=0.0, help="The value that weighs 0."),
    cfg.FloatOpt("best", default=1.0, help="The value that weighs 1."),
    cfg.FloatOpt("share", default=1.0, min=0, help="Weight against the other plugins."),
]


class ConfigError(Exception):
    """Its text is safe to log."""


@dataclass(frozen=True)
class Settings:
    endpoints: Sequence[str]
    username: str
    password: str
    ca_file: str
    timeout: float
    max_reply_mb: int
    refresh_interval: float
    max_age: float
    max_queries: int
    shadow: bool
    guard_ordinary_memory: bool
    enabled_filters: Sequence[str]
    enabled_weighers: Sequence[str]
    promql_filters: Sequence[str]
    promql_weighers: Sequence[str]
    weight_multiplier: float
    cpu_load_limit: float
    new_vcpu_load: float
    settle_time: float
    peak_settle_time: float
    config_file: str
    plugin_path: Sequence[str]
    sigmas: float | None = None
    """Set by a plugin.conf, to select nova-ext-sched's series and estimate."""

    def __repr__(self) -> str:
        return "Settings(...)"  # Error reports print local variables, and this holds the password.


def read_settings() -> Settings:
    settings = Settings(**read_section(GROUP, OPTIONS))
    if settings.refresh_interval >= settings.max_age:
        raise ConfigError(f"[{GROUP}] refresh_interval must be below max_age")
    return settings


def read_section(group: str, options: Sequence[Any]) -> dict[str, Any]:
    cfg.CONF.register_opts(options, group=group)
    values, problems = {}, []
    for option in options:
        try:
            values[option.dest] = _value(group, option)
        except (cfg.Error, ValueError, RecursionError) as error:
            # oslo.service reads every option to log it, and the same error would stop it there.
            cfg.CONF.set_override(option.dest, option.default, group=group)
            reason = "write a $ in it as $$" if option.secret else error
            problems.append(f"[{group}] {option.dest} is invalid: {reason}")
    if problems:
        raise ConfigError("; ".join(problems))
    return values


def _value(group: str, option: Any) -> Any:
    value = cfg.CONF[group][option.dest]
    if value is None:
        return option.default
    if isinstance(value, list):
        return tuple(dict.fromkeys(item for item in value if item))
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("not a finite number")
    return value


def list_opts() -> list[tuple[str, list[Any]]]:
    """For oslo-config-generator and oslo-config-validator."""
    return [(GROUP, OPTIONS)]
