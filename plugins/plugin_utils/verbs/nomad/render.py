"""The Autoscaler's job, its configuration, its policies and its rights, as HCL."""

from ....module_utils.nomad.deploy import GROUP, JOB, PROMETHEUS_VARIABLE, VARIABLE
from .hcl import Block, Heredoc, Runtime, block, document
from .policies import NOMAD_APM, PROMETHEUS, STRATEGY, Check, ClusterPolicy, JobPolicy, Policy
from .settings import DOCKER, Settings

HEADER = "# Written by novatune.compute.nomad_autoscaler. Change its variables instead.\n"
JOB_FILE = "autoscaler.nomad.hcl"
ACL_FILE = "acl-policy.hcl"

_AGENT_FILE = "agent.hcl"
_CREDENTIALS = f"""\
{{{{ with nomadVar "{VARIABLE}" }}}}{{{{ range .Tuples }}}}
{{{{ .K }}}}={{{{ .V | toJSON }}}}
{{{{ end }}}}{{{{ end }}}}
"""
_CA_FILE = "prometheus-ca.pem"
_CA_PATH = "{{ env `NOMAD_TASK_DIR` }}/" + _CA_FILE
# Unlike the plugin's basic_auth_password, base64 has nothing that HCL would interpret or quote in
# an error.
_LOGIN = (
    "Basic {{ with nomadVar `" + PROMETHEUS_VARIABLE + "` }}"
    "{{ printf `%s:%s` .prometheus_username .prometheus_password | base64Encode }}{{ end }}"
)
_TO_SCALE_JOBS = (
    "list-scaling-policies",
    "read-job",
    "read-job-scaling",
    "read-scaling-policy",
    "scale-job",
)


def files(settings: Settings) -> dict[str, str]:
    """All that there is to review, by its name under nomad/ in the state folder."""
    if not settings.wanted:
        return {}
    texts = {JOB_FILE: job(settings), ACL_FILE: acl_policy(settings), **_task_files(settings)}
    for policy in settings.job_policies:
        texts[scaling_file(policy)] = scaling_block(policy)
    return {name: HEADER + text for name, text in texts.items()}


def scaling_file(policy: JobPolicy) -> str:
    return f"jobs/{policy.namespace}/{policy.job}/{policy.group}.hcl"


def scaling_block(policy: JobPolicy) -> str:
    return document(_scaling(policy, None))


def job(settings: Settings) -> str:
    docker = settings.autoscaler_driver == DOCKER
    service = block(
        "service",
        None,
        block("check", type="http", path="/v1/health", interval="5s", timeout="3s"),
        name="nomad-autoscaler",
        port="http",
        provider=settings.autoscaler_service_provider,
    )
    # Without a progress deadline, the first unhealthy allocation ends the deployment.
    update = block(
        "update",
        min_healthy_time="5s",
        healthy_deadline="5m",
        progress_deadline="0s",
        auto_revert=True,
    )
    network = block("network", None, block("port", "http", static=settings.autoscaler_port))
    group = block("group", GROUP, network, service, update, _task(settings, docker), count=1)
    return document(
        block(
            "job",
            JOB,
            group,
            namespace=settings.namespace,
            datacenters=settings.autoscaler_datacenters or ("*",),
        )
    )


def acl_policy(settings: Settings) -> str:
    rules = [block("namespace", n, capabilities=_TO_SCALE_JOBS) for n in settings.job_namespaces]
    if settings.cluster_policies:
        acts = any(policy.enabled and not policy.dry_run for policy in settings.cluster_policies)
        # Nomad hides the allocations that a token may not read, and the pool would look idle.
        rules.append(block("namespace", "*", capabilities=["read-job"]))
        rules.append(block("node", policy="write" if acts else "read"))
    return document(*rules)


def _task(settings: Settings, docker: bool) -> Block:
    # Nomad's API shows local/ to whoever may read a task's files, but never secrets/.
    secret_agent = bool(settings.autoscaler_prometheus_password)
    agent_folder = "${NOMAD_SECRETS_DIR}" if secret_agent else "${NOMAD_TASK_DIR}"
    arguments = [
        "agent",
        f"-config={agent_folder}/{_AGENT_FILE}",
        *(["-policy-dir=${NOMAD_TASK_DIR}/policies"] if settings.cluster_policies else []),
        "-http-bind-address=" + ("0.0.0.0" if docker else "${NOMAD_IP_http}"),
        "-http-bind-port=${NOMAD_PORT_http}",
        # The Task API's socket needs no certificate, and takes the workload identity.
        "-nomad-address=unix://${NOMAD_SECRETS_DIR}/api.sock",
        "-nomad-region=${NOMAD_REGION}",
    ]
    program: dict[str, object] = (
        {"image": f"{settings.autoscaler_image}:{settings.autoscaler_version}", "ports": ["http"]}
        if docker
        else {"command": settings.autoscaler_binary}
    )
    folders = {_AGENT_FILE: "secrets"} if secret_agent else {}
    templates = [
        block("template", destination=f"{folders.get(name, 'local')}/{name}", data=Heredoc(text))
        for name, text in _task_files(settings).items()
    ]
    if settings.autoscaler_credentials:
        secret = {"destination": "secrets/cloud.env", "perms": "0600", "env": True}
        templates.append(block("template", **secret, data=Heredoc(_CREDENTIALS)))
    return block(
        "task",
        "autoscaler",
        block("config", **program, args=list(map(Runtime, arguments))),
        block("identity", env=True),
        block("resources", cpu=100, memory=256),
        *templates,
        driver=settings.autoscaler_driver,
    )


def _task_files(settings: Settings) -> dict[str, str]:
    policies = {f"policies/{p.name}.hcl": _cluster_policy(p) for p in settings.cluster_policies}
    ca = {_CA_FILE: settings.prometheus_ca} if settings.prometheus_ca else {}
    return {_AGENT_FILE: _agent(settings), **ca, **policies}


def _agent(settings: Settings) -> str:
    def plugin(kind: str, name: str, config: object = None) -> Block:
        return block(kind, name, driver=name, config=config or None)

    namespaces = settings.job_namespaces or [settings.namespace]
    prometheus = {
        "address": settings.autoscaler_prometheus,
        "ca_cert": Runtime(_CA_PATH) if settings.prometheus_ca else None,
        "header_Authorization": Runtime(_LOGIN)
        if settings.autoscaler_prometheus_password
        else None,
    }
    return document(
        block("nomad", namespace=namespaces[0] if len(namespaces) == 1 else namespaces),
        block(
            "policy",
            None,
            block("source", "file", enabled=bool(settings.cluster_policies)),
            block("source", "nomad", enabled=bool(settings.job_policies)),
        ),
        plugin("apm", NOMAD_APM),
        *([plugin("apm", PROMETHEUS, prometheus)] if settings.autoscaler_prometheus else []),
        plugin("strategy", STRATEGY),
        *(plugin("target", name, config) for name, config in settings.autoscaler_targets.items()),
        plugin_dir=settings.autoscaler_plugin_dir,
    )


def _cluster_policy(policy: ClusterPolicy) -> str:
    config = {
        "dry-run": str(policy.dry_run).lower(),
        **policy.config,
        "node_class": policy.node_class,
        "node_drain_deadline": policy.drain_deadline,
        "node_purge": str(policy.purge).lower(),
    }
    return document(_scaling(policy, policy.name, Block("target", policy.target, config)))


def _scaling(policy: Policy, label: str | None, *target: Block) -> Block:
    body = block(
        "policy",
        None,
        *map(_check, policy.checks),
        *target,
        cooldown=policy.cooldown,
        evaluation_interval=policy.interval,
    )
    return block("scaling", label, body, enabled=policy.enabled, min=policy.min, max=policy.max)


def _check(check: Check) -> Block:
    strategy = block(
        "strategy",
        check.strategy,
        target=check.target,
        threshold=check.threshold,
        max_scale_up=check.max_scale_up,
        max_scale_down=check.max_scale_down,
    )
    query = {"source": check.source, "query": check.query, "query_window": check.window}
    return block("check", check.name, strategy, **query)
