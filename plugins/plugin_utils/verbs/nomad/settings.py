"""Turn the `novatune_nomad_*` variables into what is to run in Nomad."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from ...base.findings import Findings
from ...variables import declared, fields, values
from ...variables.declared import SECRET
from . import policies, scalars, targets
from .policies import ClusterPolicy, JobPolicy

PREFIX = "novatune_nomad_"
DOCKER = "docker"
Texts = Mapping[str, str]


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.partition("-")[0].split(".")))


def _version(value: object) -> str:
    version = str(value).strip().removeprefix("v")
    if not re.fullmatch(r"\d+\.\d+\.\d+(-[\w.]+)?", version, re.ASCII):
        raise ValueError("write a release, such as 0.5.0")
    if _release(version) < (0, 4, 9):
        raise ValueError(
            "use 0.4.9 or later, since 0.4.8 sends requests that change nothing, and earlier "
            "releases scale in while a check fails"
        )
    return version


def _credentials(value: object) -> dict[str, str]:
    credentials = fields.mapping(value)
    if not all(re.fullmatch(r"(AWS|OS)_[A-Z0-9_]+", name) for name in credentials):
        raise ValueError("name each entry as its environment variable, AWS_* or OS_*")
    for name, secret in credentials.items():
        # YAML would have turned 0123 into 83, and yes into True.
        if not isinstance(secret, str) or not secret or "\0" in secret:
            raise ValueError(f"write {name} as text in quotes, and not empty")
    return {name: str(secret) for name, secret in credentials.items()}


def _password(value: object) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise ValueError("write it as text in quotes, without a line break or control character")
    return str(value)


def _datacenters(value: object) -> tuple[str, ...]:
    name = scalars.matching(r"[\w.*-]+", "write names of datacenters, with * as a wildcard")
    return tuple(map(name, fields.items(value)))


_token = scalars.matching(r"[!-~]+", "write the token's secret ID")
_image = scalars.matching(
    r"([\w.-]+:\d+/)?[\w./-]+", f"write an image without its tag, {PREFIX}autoscaler_version"
)
_user = scalars.matching(r"[^:\x00-\x1f\x7f]+", "write the user's name alone, without a colon")


@dataclass(frozen=True, repr=False)
class Settings:
    """A URL or a user may hold a password, and a key may be given in place of a path."""

    address: Annotated[str | None, scalars.url, SECRET] = None
    token: Annotated[str | None, _token, SECRET] = None
    ca_cert: Annotated[str | None, values.path] = None
    client_cert: Annotated[str | None, values.path] = None
    client_key: Annotated[str | None, values.path, SECRET] = None
    tls_server_name: Annotated[str | None, scalars.name] = None
    namespace: Annotated[str, scalars.name] = "default"
    cluster_policies: Annotated[tuple[ClusterPolicy, ...], fields.mappings] = ()
    job_policies: Annotated[tuple[JobPolicy, ...], fields.mappings] = ()
    autoscaler_version: Annotated[str, _version] = "0.5.0"
    autoscaler_driver: Annotated[str, scalars.one_of(DOCKER, "exec", "raw_exec")] = DOCKER
    autoscaler_image: Annotated[str, _image] = "hashicorp/nomad-autoscaler"
    autoscaler_binary: Annotated[str, scalars.absolute_path] = "/usr/bin/nomad-autoscaler"
    autoscaler_plugin_dir: Annotated[str | None, scalars.absolute_path] = None
    autoscaler_datacenters: Annotated[tuple[str, ...], _datacenters] = ()
    autoscaler_port: Annotated[int | None, scalars.port] = None
    autoscaler_service_provider: Annotated[str, scalars.one_of("nomad", "consul")] = "nomad"
    autoscaler_prometheus: Annotated[str | None, scalars.url, SECRET] = None
    autoscaler_prometheus_username: Annotated[str, _user, SECRET] = "admin"
    autoscaler_prometheus_password: Annotated[str | None, _password, SECRET] = None
    autoscaler_prometheus_ca_file: Annotated[str | None, scalars.absolute_path, SECRET] = None
    autoscaler_targets: Annotated[dict[str, Texts], fields.mapping] = field(default_factory=dict)
    autoscaler_credentials: Annotated[Texts, _credentials, SECRET] = field(default_factory=dict)
    prometheus_ca: str | None = None
    """The certificates of the CA file, once that has been read."""

    @property
    def prometheus_has_tls(self) -> bool:
        return (self.autoscaler_prometheus or "").startswith("https:")

    @property
    def wanted(self) -> bool:
        return bool(self.cluster_policies or self.job_policies)

    @property
    def job_namespaces(self) -> list[str]:
        return sorted({policy.namespace for policy in self.job_policies})


CONVERTERS, _SECRETS = declared.converters(Settings), declared.secrets(Settings)
# The module on each client reads these.
HOST_KEYS = ("node_class", "config_dir")


def parse(variables: Mapping[str, object], findings: Findings) -> Settings:
    """Report every bad variable at once. The result is of use only if there was none."""
    keys = fields.read_variables(variables, CONVERTERS, findings, prefix=PREFIX, secrets=_SECRETS)
    namespace = keys.get("namespace", Settings.namespace)
    cluster = [
        policies.cluster_policy(entry, findings, place)
        for entry, place in _entries(keys, "cluster_policies", "name")
    ]
    jobs = [
        policies.job_policy(entry, namespace, findings, place)
        for entry, place in _entries(keys, "job_policies", "job")
    ]
    keys["cluster_policies"] = tuple(filter(None, cluster))
    keys["job_policies"] = tuple(filter(None, jobs))
    keys["autoscaler_targets"] = _agent_targets(keys, findings)
    settings = Settings(**keys)
    if not findings.errors:
        _refuse_clashes(settings, findings)
        _refuse_gaps(settings, findings)
    return settings


def _entries(keys: Mapping[str, Any], key: str, label: str) -> list[tuple[dict[str, object], str]]:
    return [
        (entry, f"{PREFIX}{key}, {entry.get(label) or f'entry {number}'}")
        for number, entry in enumerate(keys.get(key, ()), 1)
    ]


def _agent_targets(keys: Mapping[str, Any], findings: Findings) -> dict[str, dict[str, str]]:
    """Only those that a policy uses: a plugin that cannot start takes the agent with it."""
    place = f"{PREFIX}autoscaler_targets"
    kinds = dict.fromkeys(targets.TARGETS, fields.mapping)
    given = fields.read_keys(keys.get("autoscaler_targets", {}), kinds, findings, place=place)
    configs = {
        name: targets.agent_config(name, given.get(name, {}), findings, f"{place}, {name}")
        for name in targets.TARGETS
    }
    used = {policy.target for policy in keys["cluster_policies"]}
    return {name: config for name, config in configs.items() if name in used}


def _refuse_clashes(settings: Settings, findings: Findings) -> None:
    cluster, jobs = settings.cluster_policies, settings.job_policies
    names = [f"the name {policy.name}" for policy in cluster]
    # Two policies for one pool would undo each other's work.
    pools = [
        f"the {key} {policy.config[key]}"
        for policy in cluster
        for key in ("aws_asg_name", "pool_name")
        if policy.enabled and key in policy.config
    ]
    fields.refuse_repeats([*names, *pools], findings, place=f"{PREFIX}cluster_policies")
    groups = (f"the group {policy.group} of {policy.namespace}/{policy.job}" for policy in jobs)
    fields.refuse_repeats(groups, findings, place=f"{PREFIX}job_policies")
    jobspecs: dict[tuple[str, str], str | None] = {}
    for policy in jobs:
        if jobspecs.setdefault((policy.namespace, policy.job), policy.jobspec) != policy.jobspec:
            findings.error(
                "variables-conflict",
                f"{PREFIX}job_policies differ on the jobspec of {policy.job}. Give all its groups "
                "the same.",
            )


def _refuse_gaps(settings: Settings, findings: Findings) -> None:
    def need(key: str, why: str) -> None:
        findings.error("variables-conflict", f"{why}. Set {PREFIX}{key}.")

    every = (*settings.cluster_policies, *settings.job_policies)
    sources = {check.source for policy in every for check in policy.checks}
    if policies.PROMETHEUS in sources and not settings.autoscaler_prometheus:
        need("autoscaler_prometheus", "A check asks Prometheus, whose address is unknown")
    elif settings.autoscaler_prometheus_password and not settings.autoscaler_prometheus:
        need("autoscaler_prometheus", "There is a password for Prometheus, but no address")
    elif settings.autoscaler_prometheus_ca_file and not settings.prometheus_has_tls:
        need("autoscaler_prometheus", "There is a CA file for Prometheus, but no https:// address")
    has_user = settings.autoscaler_prometheus_username != Settings.autoscaler_prometheus_username
    if has_user and not settings.autoscaler_prometheus_password:
        need("autoscaler_prometheus_password", "There is a user for Prometheus, but no password")
    if targets.NOVA in settings.autoscaler_targets:
        if not settings.autoscaler_plugin_dir:
            need("autoscaler_plugin_dir", "os-nova is no part of the Autoscaler")
        if not any(name.startswith("OS_") for name in settings.autoscaler_credentials):
            need("autoscaler_credentials", "os-nova has no OS_* variables to log in with")
    if settings.client_key and not settings.client_cert:
        need("client_cert", "There is a client key without its certificate")
    if len(settings.job_namespaces) > 1 and _release(settings.autoscaler_version) < (0, 5):
        need("autoscaler_version", "Policies in several namespaces need release 0.5.0")
