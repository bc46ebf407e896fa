"""The little of a plan that goes back to Ansible, where a result is copied to every host."""

import json
from collections.abc import Sequence
from typing import Any

from ...module_utils.cpuset import to_text
from ..base.findings import Findings
from ..host.outcome import Tuning
from ..knobs.memory.knob import MEMORY
from ..knobs.order import KNOBS
from .plan import FleetPlan


def host_jobs(plan: FleetPlan, hosts: Sequence[str]) -> dict[str, Any]:
    """Return the distinct jobs, and for each host that may be tuned the index of its own."""
    indexes: dict[str, int] = {}
    job_of = {}
    for name in hosts:
        host = plan.hosts[name]
        if tuning := host.approved_for("tune"):
            job = _job(tuning) | {"surveyed_empty": host.census.empty}
            job_of[name] = indexes.setdefault(json.dumps(job), len(indexes))
    return {"jobs": [json.loads(job) for job in indexes], "job_of": job_of}


def scheduler_jobs(plan: FleetPlan, hosts: Sequence[str]) -> dict[str, list[str]]:
    """Return, for each host whose code we look after, the versions that must stay."""
    in_use = plan.scheduler.versions_in_use if plan.scheduler else {}
    return {name: in_use[name] for name in hosts if name in in_use}


def host_refusals(plan: FleetPlan, hosts: Sequence[str]) -> dict[str, str]:
    return {
        name: refusal(plan.hosts[name].findings) for name in hosts if not plan.hosts[name].tuning
    }


def refusal(findings: Findings) -> str:
    return " ".join(f"{error.message} [{error.code}]" for error in findings.errors)


def knob_jobs(tuning: Tuning) -> dict[str, Any]:
    # Before ansible-core 2.19, a null turns into an empty string on its way to a module.
    parts = (part for knob in KNOBS for part in knob.job(knob.of(tuning)).items())
    return {name: value for name, value in parts if value is not None}


def _job(tuning: Tuning) -> dict[str, Any]:
    survey, memory = tuning.survey, MEMORY.of(tuning)
    paged_nodes = sorted({node for pool in memory.pools for node in pool.pages})
    job = knob_jobs(tuning) | {
        "kernel_args": tuning.kernel_args,
        "surveyed_args": survey.kernel.own_boot_args,
        "node_memory_mb": {node: memory.node_mb[node] for node in paged_nodes},
    }
    if any(arg.startswith("isolcpus=") for arg in tuning.kernel_args):
        job["cpus"] = to_text(survey.present)
    return job
