"""plan.json."""

import json
from typing import Any

from ..base import catalogue
from ..base.findings import SEVERITIES, Findings
from ..fleet.plan import FleetPlan
from ..host.outcome import HostPlan, Impact
from ..knobs.order import KNOBS
from . import flavors
from .settings import effective_lines

FORMAT = 1


def plan_json(plan: FleetPlan) -> str:
    document = {
        "format": FORMAT,
        "hosts": {
            name: describe_host(host) | _situation(host) | flavors.describe_host(plan.flavors, name)
            for name, host in plan.hosts.items()
        },
        "flavors": flavors.describe_flavors(plan.flavors),
        "scheduler": {
            "status": "ok" if plan.scheduler else "refused",
            "added_filters": plan.scheduler.filters if plan.scheduler else [],
            "external_version": plan.scheduler.version if plan.scheduler else None,
            "guards_ordinary_memory": bool(plan.scheduler and plan.scheduler.guards),
        },
        "api": {
            "status": "ok" if plan.api else "refused",
            "aliases": plan.api.ours if plan.api else [],
        },
        "findings": _describe_findings(plan.findings),
    }
    return json.dumps(document, indent=2) + "\n"


def describe_host(host: HostPlan) -> dict[str, Any]:
    """It holds nothing of the running state, so that a reboot into the plan does not change it."""
    outline: dict[str, Any] = {"status": host.status, "findings": _describe_findings(host.findings)}
    tuning = host.tuning
    if tuning is None:
        return outline | {"kernel_args": []}
    nova: dict[str, dict[str, list[str]]] = {}
    for option, values in tuning.options.items():
        nova.setdefault(option.section, {})[option.name] = values
    outline["kernel_args"] = list(tuning.kernel_args)
    for knob in KNOBS:
        outline |= knob.describe(knob.of(tuning))
    return outline | {"nova_options": nova, "arithmetic": list(tuning.arithmetic)}


def _situation(host: HostPlan) -> dict[str, Any]:
    lines = effective_lines(host.effective.merged) if host.effective else []
    return {
        "effective": [line._asdict() for line in lines],
        "impact": _describe_impact(host.impact) if host.impact else None,
        "guests": {
            "names": [guest.name for guest in host.census.guests],
            "complete": not host.census.gaps,
        },
    }


def _describe_impact(impact: Impact) -> dict[str, Any]:
    return {
        "takes": impact.takes,
        "changes": [change._asdict() for change in impact.changes],
        "before": impact.before._asdict(),
        "after": impact.after._asdict(),
    }


def _describe_findings(findings: Findings) -> list[dict[str, str | None]]:
    return [
        {
            "severity": finding.severity,
            "code": finding.code,
            "message": finding.message,
            "effect": catalogue.effect(finding.code),
        }
        for finding in sorted(findings.items, key=lambda item: SEVERITIES.index(item.severity))
    ]
