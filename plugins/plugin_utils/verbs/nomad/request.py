"""What the module nomad_deploy is asked for, and what stays for the operator to do."""

from collections.abc import Mapping
from typing import Any

from ....module_utils import file_batch
from ....module_utils.nomad.api import ENVIRONMENT
from ....module_utils.nomad.deploy import PROMETHEUS_VARIABLE, VARIABLE
from . import render
from .settings import Settings


def packed(settings: Settings, jobspecs: Mapping[str, str]) -> str:
    """`jobspecs` are the texts by their paths."""
    jobs: dict[tuple[str, str], dict[str, Any]] = {}
    for policy in settings.job_policies:
        if policy.jobspec:
            job = jobs.setdefault(
                (policy.namespace, policy.job),
                {
                    "id": policy.job,
                    "namespace": policy.namespace,
                    "path": policy.jobspec,
                    "source": jobspecs[policy.jobspec],
                    "scaling": {},
                },
            )
            job["scaling"][policy.group] = render.scaling_block(policy)
    files = render.files(settings)
    return file_batch.pack(
        {
            "connection": {key: getattr(settings, key) for key in ENVIRONMENT},
            "namespace": settings.namespace,
            "job": files.get(render.JOB_FILE),
            "acl_policy": files.get(render.ACL_FILE),
            "variables": _variables(settings) if settings.wanted else {},
            "jobs": list(jobs.values()),
        }
    )


def _variables(settings: Settings) -> dict[str, Mapping[str, str]]:
    """The secrets, by the paths of their Nomad Variables."""
    variables: dict[str, Mapping[str, str]] = {}
    if settings.autoscaler_credentials:
        variables[VARIABLE] = dict(settings.autoscaler_credentials)
    if settings.autoscaler_prometheus_password:
        variables[PROMETHEUS_VARIABLE] = {
            "prometheus_username": settings.autoscaler_prometheus_username,
            "prometheus_password": settings.autoscaler_prometheus_password,
        }
    return variables


def reminders(settings: Settings) -> list[str]:
    lines = [
        f"{policy.name} is a dry run: it only logs. Set its dry_run to false to let it scale."
        for policy in settings.cluster_policies
        if policy.enabled and policy.dry_run
    ]
    lines += [
        f"{policy.job} has no jobspec here: put nomad/{render.scaling_file(policy)} into its "
        f"group {policy.group}, and deploy with `nomad job run -preserve-counts`."
        for policy in settings.job_policies
        if not policy.jobspec
    ]
    if (
        settings.wanted
        and settings.autoscaler_prometheus_password
        and not settings.prometheus_has_tls
    ):
        lines.append("Prometheus's address is plain HTTP, so its password is sent unencrypted.")
    return lines
