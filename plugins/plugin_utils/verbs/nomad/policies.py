"""Check scaling policies. Nomad takes any policy body, and the Autoscaler only logs a bad one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from ...base.findings import Findings
from ...variables import declared, fields, values
from . import scalars, targets

NOMAD_APM, PROMETHEUS, STRATEGY = "nomad-apm", "prometheus", "target-value"
DEFAULT_TARGET = 70

_Name = Annotated[str, scalars.name]
_Duration = Annotated[str, scalars.duration]
_Switch = Annotated[bool, values.boolean]


@dataclass(frozen=True, kw_only=True)
class Check:
    name: _Name
    source: Annotated[str, scalars.one_of(NOMAD_APM, PROMETHEUS)] = NOMAD_APM
    query: Annotated[str, scalars.stripped]
    window: Annotated[str | None, scalars.duration] = None
    strategy: Annotated[str, scalars.one_of(STRATEGY)] = STRATEGY
    target: Annotated[float, scalars.number]
    threshold: Annotated[float | None, scalars.threshold] = None
    max_scale_up: Annotated[int | None, scalars.positive] = None
    max_scale_down: Annotated[int | None, scalars.positive] = None


@dataclass(frozen=True, kw_only=True)
class Policy:
    min: Annotated[int, values.count] = 1
    max: Annotated[int, scalars.positive]
    enabled: _Switch = True
    cooldown: _Duration
    interval: _Duration
    checks: Annotated[tuple[Check, ...], fields.mappings]


@dataclass(frozen=True, kw_only=True)
class ClusterPolicy(Policy):
    name: _Name
    node_class: _Name
    target: Annotated[str, scalars.one_of(*targets.TARGETS)]
    config: Annotated[Mapping[str, str], fields.mapping] = field(default_factory=dict)
    cooldown: _Duration = "5m"
    interval: _Duration = "3m"
    drain_deadline: _Duration = "15m"
    purge: _Switch = False
    dry_run: _Switch = True


@dataclass(frozen=True, kw_only=True)
class JobPolicy(Policy):
    job: _Name
    group: _Name
    namespace: _Name
    jobspec: Annotated[str | None, values.path] = None
    cooldown: _Duration = "3m"
    interval: _Duration = "1m"


@dataclass(frozen=True)
class _Queries:
    """What the Nomad APM can be asked for one kind of policy."""

    standard: Mapping[str, tuple[str, str]]
    """The name and query of the check that the key `cpu` or `memory` sets."""
    valid: tuple[str, ...]


_POOL = _Queries(
    {r: (f"{r}_allocated_percentage", f"percentage-allocated_{r}") for r in ("cpu", "memory")},
    ("percentage-allocated_cpu", "percentage-allocated_memory"),
)
_TASK_GROUP = _Queries(
    {r: (f"avg_{r}", f"avg_{r}-allocated") for r in ("cpu", "memory")},
    tuple(
        f"{operation}_{metric}"
        for operation in ("avg", "sum", "min", "max")
        for metric in ("cpu", "memory", "cpu-allocated", "memory-allocated")
    ),
)

# A policy's keys that become checks.
_SHORTHANDS: fields.Converters = {
    "cpu": scalars.percent_or_off,
    "memory": scalars.percent_or_off,
    "window": scalars.duration,
}
CHECK_KEYS = declared.converters(Check)
CLUSTER_KEYS = {**declared.converters(ClusterPolicy), **_SHORTHANDS}
JOB_KEYS = {**declared.converters(JobPolicy), **_SHORTHANDS}

_P = TypeVar("_P", bound=Policy)


def cluster_policy(
    entry: Mapping[str, object], findings: Findings, place: str
) -> ClusterPolicy | None:
    own = Findings(findings.subject)
    required = ("name", "max", "node_class", "target")
    keys = fields.read_keys(entry, CLUSTER_KEYS, own, place=place, required=required)
    if "target" in keys:
        config = keys.get("config", {})
        keys["config"] = targets.policy_config(keys["target"], config, own, f"{place}: config")
    policy = _policy(ClusterPolicy, keys, _POOL, own, place)
    findings.items.extend(own.items)
    return policy


def job_policy(
    entry: Mapping[str, object], namespace: str, findings: Findings, place: str
) -> JobPolicy | None:
    own = Findings(findings.subject)
    keys = fields.read_keys(entry, JOB_KEYS, own, place=place, required=("job", "group", "max"))
    policy = _policy(JobPolicy, {"namespace": namespace, **keys}, _TASK_GROUP, own, place)
    findings.items.extend(own.items)
    return policy


def _policy(
    kind: type[_P], keys: dict[str, Any], queries: _Queries, findings: Findings, place: str
) -> _P | None:
    window = keys.pop("window", None)
    checks = [
        Check(name=name, query=query, target=target, window=window)
        for key, (name, query) in queries.standard.items()
        if (target := keys.pop(key, DEFAULT_TARGET))
    ]
    for number, entry in enumerate(keys.pop("checks", ()), 1):
        check = _check({"window": window, **entry}, queries, findings, f"{place}: check {number}")
        checks += [check] if check else []
    fields.refuse_repeats((f"the check {check.name}" for check in checks), findings, place=place)
    fields.refuse_crossed_bounds(keys.get("min", 1), keys.get("max"), findings, place=place)
    if not checks and not findings.errors:
        findings.error("variable-invalid", f"{place} has no check. Set cpu, memory or checks.")
    if keys.get("min") == 0 and any(check.source == NOMAD_APM for check in checks):
        findings.error(
            "variable-invalid",
            f"{place}: min is 0, where the Nomad APM has nothing to measure, so the count would "
            "never rise again. Set min to 1, or use Prometheus checks alone.",
        )
    return None if findings.errors else kind(**keys, checks=tuple(checks))


def _check(
    entry: Mapping[str, object], queries: _Queries, findings: Findings, place: str
) -> Check | None:
    required = ("name", "query", "target")
    keys = fields.read_keys(entry, CHECK_KEYS, findings, place=place, required=required)
    if not keys.keys() >= set(required):
        return None
    check = Check(**keys)
    if check.source == PROMETHEUS:
        return check
    if check.query not in queries.valid:
        findings.error(
            "variable-invalid",
            f"{place}: query is {check.query!r:.200}, but here the Nomad APM knows only "
            f"{', '.join(queries.valid)}. For PromQL, set source to prometheus.",
        )
    elif check.target == 0 or (queries is _POOL and not 1 <= check.target <= 100):
        wanted = "a percentage from 1 to 100" if queries is _POOL else "a number above 0"
        findings.error("variable-invalid", f"{place}: target is {check.target}: write {wanted}.")
    return check
