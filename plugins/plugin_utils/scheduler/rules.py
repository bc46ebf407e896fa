"""The Prometheus rules that feed the scheduler plugin."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import yaml

from ...module_utils.cpuset import CpuSet
from ..base.findings import Findings
from ..kolla.editor import Edit
from ..kolla.variables import VariableFiles
from ..variables.fleet import FleetIntent

FILE = "prometheus/novatune.rules"
OWN_CONFIGURATION = "prometheus/prometheus.yml"
HEADER = "# Written by novatune.compute from the novatune_* variables, so edits here are lost.\n"

NODE = "novatune:node:info"
IDLE_NOW = "novatune:cpu_idle:irate"
BUSY_NOW = "novatune:shared_cpu_busy:irate"
IDLE = "novatune:cpu_idle:ratio"
BUSY = "novatune:shared_cpu_busy:ratio"
BUSY_QUANTILE = "novatune:shared_cpu_busy:quantile"
SAMPLE_TIME = "novatune:cpu_sample:timestamp"

# A few are cheaper to read than all, and CPU 0 alone may be offline.
_ANY_CPU = 'node_cpu_seconds_total{mode="idle",cpu=~"[0-9]"}'
# One name for each instance, or a renamed host would fail the joins for all. Where the exporter
# gives none, the instance without its port must do.
_NODE_NAMES = (
    "topk by (instance) (1, max by (instance, nodename) (node_uname_info))\n"
    f"or on (instance) label_replace(group by (instance) ({_ANY_CPU}), "
    '"nodename", "$1", "instance", "(.*?)(:[0-9]+)?")'
)


class RuleHost(NamedTuple):
    name: str
    hostname: str | None
    shared: CpuSet
    """Empty where the host has no shared set."""
    dedicated_only: bool


def plan_rules(
    intent: FleetIntent, hosts: Sequence[RuleHost], before: str | None, findings: Findings
) -> Edit:
    ours = before is None or before.startswith(HEADER.rstrip())
    if not ours and intent.external_scheduler:
        findings.refuse(
            "rules-file-foreign",
            f"{FILE} was not written by this collection, and our rules would overwrite it. "
            "Rename it.",
        )
    after = rules_text(intent, hosts) if intent.external_scheduler else None if ours else before
    return Edit(FILE, before, after, before or "", after or "")


def check_delivery(
    variable_files: VariableFiles, own_configuration: str | None, findings: Findings
) -> None:
    """Kolla drops the file without a word in each of these cases."""

    def warn(cause: str, remedy: str) -> None:
        findings.warning(
            "rules-not-loaded",
            f"{cause}, so Prometheus will not load {FILE} and the scheduler will judge no host. "
            f"{remedy}",
        )

    for name in ("enable_prometheus", "enable_prometheus_alertmanager"):
        found = variable_files.extra_var(name)
        if found and str(found[1]).lower() in ("false", "no", "off", "0"):
            warn(f"{found[0]} switches {name} off", "Switch it on, or load the file yourself.")
    plain_kolla = any(file.endswith("/globals.yml") for file in variable_files.extra_vars)
    if plain_kolla and not variable_files.extra_var("enable_prometheus"):
        warn("globals.yml leaves enable_prometheus off", "Switch it on, or load the file yourself.")
    if own_configuration and not re.search(r"novatune\.rules|\*\.rules|_rules", own_configuration):
        warn(
            f"{OWN_CONFIGURATION} replaces Kolla's list of rule files",
            "Add /etc/prometheus/novatune.rules to its rule_files.",
        )


def rules_text(intent: FleetIntent, hosts: Sequence[RuleHost]) -> str:
    """The second group reads what the first has recorded, so no query goes back to raw samples."""
    window, quantile = intent.prometheus_window, intent.prometheus_quantile
    recent = {
        NODE: _NODE_NAMES,
        SAMPLE_TIME: _named(f"max by (instance) (timestamp({_ANY_CPU}))"),
        IDLE_NOW: _named(f"clamp({_idle('')}, 0, 1)"),
        BUSY_NOW: _busy(hosts),
        IDLE: f"avg_over_time({IDLE_NOW}[5m])",
        BUSY: f"avg_over_time({BUSY_NOW}[5m])",
    }
    history = {
        BUSY_QUANTILE: f"quantile_over_time({quantile:g}, {BUSY}[{window}])",
        "rec_host_cpu_idle_q01": f"quantile_over_time({1 - quantile:g}, {IDLE}[{window}])",
        "rec_host_cpu_idle_std": f"stddev_over_time({IDLE}[{window}])",
    }
    groups = [
        {"name": "novatune-recent", "interval": "1m", "rules": _records(recent)},
        {"name": "novatune-history", "interval": "2m", "rules": _records(history)},
        {"name": "novatune-alerts", "interval": "1m", "rules": _alerts(intent, hosts)},
    ]
    return HEADER + yaml.dump({"groups": groups}, Dumper=_Dumper, sort_keys=False, width=1 << 30)


def _busy(hosts: Iterable[RuleHost]) -> str:
    """`or` takes each host from the first term that has it, and the last has all its CPUs."""
    by_set: dict[CpuSet, list[RuleHost]] = defaultdict(list)
    for host in hosts:
        if host.shared:
            by_set[host.shared].append(host)
    terms = []
    for cpus in sorted(by_set, key=sorted):
        selector = f',cpu=~"{"|".join(map(str, sorted(cpus)))}"'
        terms.append(_named(f"clamp(1 - {_idle(selector)}, 0, 1)", _nodenames(by_set[cpus])))
    return "\nor ".join([*terms, f"1 - {IDLE_NOW}"])


def _alerts(intent: FleetIntent, hosts: Sequence[RuleHost]) -> list[dict[str, Any]]:
    overload = float(intent.prometheus_overload_percent / 100)
    shared_hosts = _nodenames(host for host in hosts if not host.dedicated_only)
    alerts = (
        (
            "NovatuneCpuDataStale",
            # By name, or a host that got another `instance` label would fire under its old one.
            f"time() - max by (nodename) (max_over_time({SAMPLE_TIME}{_nodenames(hosts)}[1d]))"
            " > 600",
            "5m",
            "{{ $labels.nodename }} has sent no CPU data for {{ $value | humanizeDuration }}, "
            "so the scheduler cannot judge its load.",
        ),
        (
            "NovatuneCpuDataAbsent",
            f"absent({BUSY}{_nodenames(hosts)})",
            "15m",
            "No compute host has CPU data, so the scheduler judges none.",
        ),
        (
            "NovatuneSharedCpusOverloaded",
            f"{BUSY}{shared_hosts} > {overload:g}",
            "15m",
            "The shared CPUs of {{ $labels.nodename }} are {{ $value | humanizePercentage }} busy.",
        ),
    )
    return [
        {
            "alert": name,
            "expr": expression,
            "for": duration,
            "labels": {"severity": "warning"},
            "annotations": {"summary": summary},
        }
        for name, expression, duration, summary in alerts
    ]


def _records(expressions: dict[str, str]) -> list[dict[str, str]]:
    return [{"record": name, "expr": expression} for name, expression in expressions.items()]


def _idle(selector: str) -> str:
    """`rate` would count the minutes before an exporter started as minutes without idle time."""
    return f'avg by (instance) (irate(node_cpu_seconds_total{{mode="idle"{selector}}}[5m]))'


def _named(expression: str, selector: str = "") -> str:
    """Kolla's `instance` is an address, so a host is known by the name that its kernel gives."""
    return f"{expression} * on (instance) group_left (nodename) {NODE}{selector}"


def _nodenames(hosts: Iterable[RuleHost]) -> str:
    exact: set[str] = set()
    short: set[str] = set()
    for host in hosts:
        name = host.hostname or host.name.partition(".")[0]
        # A class needs no backslash, which PromQL and YAML would each want doubled.
        labels = (re.sub(r"[^a-z0-9_-]", ".", label) for label in name.lower().split("."))
        pattern = "[.]".join(labels)
        (exact if "." in name else short).add(pattern)
    patterns = [*sorted(exact), *([f"({'|'.join(sorted(short))})([.].*)?"] if short else [])]
    return f'{{nodename=~"(?i){"|".join(patterns)}"}}'


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
