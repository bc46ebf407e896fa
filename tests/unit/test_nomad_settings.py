import pytest
import yaml

from plugins.module_utils import file_batch
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.verbs.nomad import authority, render, request, review
from tests.support import CHECKOUT
from tests.support.nomad import NOVA_POOL, NOVA_SETTINGS, POOL, parsed, settings

WEB = {"job": "web", "group": "app", "max": 4}
CHECK = {"name": "own", "query": "percentage-allocated_cpu", "target": 50}
LOGIN = {"autoscaler_prometheus": "http://p:9091", "autoscaler_prometheus_password": " s3cr3t"}


def flat(text):
    return " ".join(text.split())


def pool_file(**keys):
    files = render.files(settings(cluster_policies=[POOL | keys], **NOVA_SETTINGS))
    return flat(files[f"policies/{(POOL | keys)['name']}.hcl"])


def test_without_policies_there_is_nothing_to_deploy():
    assert render.files(settings(address="https://nomad.invalid", cluster_policies=[])) == {}


def test_the_example_has_both_policies():
    example = yaml.safe_load((CHECKOUT / "inventory-example/group_vars/nomad.yml").read_text())
    files = render.files(
        settings(**{k.removeprefix("novatune_nomad_"): v for k, v in example.items()})
    )
    pool = flat(files["policies/cluster_policy.hcl"])
    assert (
        'enabled = true min = 3 max = 10 policy { cooldown = "5m" evaluation_interval = "3m"'
        in pool
    )
    assert 'node_class = "autoscaler" node_drain_deadline = "5m" node_purge = "true"' in pool
    for resource in ("cpu", "memory"):
        query = f'query = "percentage-allocated_{resource}" query_window = "5m"'
        assert query + ' strategy "target-value" { target = 70 }' in pool
    assert "min = 1 max = 2" in flat(files["jobs/default/stress/worker.hcl"])
    assert 'image = "hashicorp/nomad-autoscaler:0.5.0"' in files[render.JOB_FILE]


def test_a_pool_is_a_dry_run_until_told_otherwise():
    assert 'dry-run = "true"' in pool_file()
    assert 'dry-run = "true"' in pool_file(dry_run=None)
    assert 'dry-run = "false"' in pool_file(dry_run="no")


def test_values_are_taken_as_people_type_them():
    typed = pool_file(min="3", max=" 10", cpu="62.5%", purge="yes", cooldown="1H 30m")
    assert typed == pool_file(min=3, cpu=62.5, purge=True, cooldown="1h30m")
    assert "target = 62.5" in typed
    assert settings(job_policies="[{job: web, group: app, max: 4}]") == settings(job_policies=[WEB])


def test_a_check_goes_only_when_it_is_switched_off():
    assert "allocated_memory" in pool_file(cpu=50)
    assert "allocated_memory" not in pool_file(memory=False)
    own = pool_file(checks=[CHECK | {"threshold": "5%", "max_scale_down": 1}])
    assert "target = 50 threshold = 0.05 max_scale_down = 1" in own


def test_the_quirks_of_os_nova_are_met():
    config = {"stop_first": "false", "force_delete": True, "availability_zones": ["a", "b"]}
    text = pool_file(
        **NOVA_POOL | {"config": NOVA_POOL["config"] | config | {"metadata": {"k": 1}}}
    )
    assert "stop_first" not in text
    for line in ('force_delete = "true"', 'availavility_zones = "a,b"', 'metadata = "k=1"'):
        assert line in text


def test_the_agent_loads_the_plugins_that_are_used():
    targets = {"aws-asg": {"aws_region": "eu-west-1"}, "os-nova": {"region_name": "north"}}
    variables = {"autoscaler_targets": targets, **NOVA_SETTINGS}
    agent = flat(render.files(settings(cluster_policies=[POOL], **variables))["agent.hcl"])
    assert ("os-nova" in agent, "prometheus" in agent, "eu-west-1" in agent) == (False, False, True)
    both = settings(
        cluster_policies=[POOL, NOVA_POOL], autoscaler_prometheus="http://p:9090", **variables
    )
    agent = flat(render.files(both)["agent.hcl"])
    for text in ('plugin_dir = "/plugins"', 'region_name = "north"', 'address = "http://p:9090"'):
        assert text in agent


def test_the_login_to_prometheus_goes_into_a_variable_alone():
    wanted = settings(job_policies=[WEB], **LOGIN)
    asked = file_batch.unpack(request.packed(wanted, {}))
    login = {"prometheus_username": "admin", "prometheus_password": " s3cr3t"}
    assert asked.pop("variables") == {"nomad/jobs/novatune-autoscaler/autoscaler": login}
    assert "s3cr3t" not in repr([asked, render.files(wanted), wanted])
    assert 'destination = "secrets/agent.hcl"' in asked["job"]
    assert "sent unencrypted" in request.reminders(wanted)[-1]
    secure = settings(job_policies=[WEB], **LOGIN | {"autoscaler_prometheus": "https://p"})
    assert "unencrypted" not in str(request.reminders(secure))


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (None, None, "/ca.pem is missing"),
        (None, "Permission denied", "/ca.pem cannot be read: Permission denied"),
        ("s3cr3t", None, "holds no certificate"),
        ("-----BEGIN CERTIFICATE-----\nEOT\n-----END CERTIFICATE-----", None, "a damaged one"),
    ],
)
def test_a_bad_ca_file_is_explained(text, error, message):
    wanted = settings(autoscaler_prometheus="https://p", autoscaler_prometheus_ca_file="/ca.pem")
    findings = Findings("nomad1")
    assert authority.trusting(wanted, text, error, findings) == wanted
    (finding,) = findings.errors
    assert message in finding.text
    assert "s3cr3t" not in finding.text


def test_the_rights_follow_the_policies():
    def rights(**variables):
        return flat(render.acl_policy(settings(**variables)))

    reads = 'namespace "*" { capabilities = ["read-job"] } node { policy = "read" }'
    assert rights(cluster_policies=[POOL]) == reads
    assert rights(cluster_policies=[POOL | {"dry_run": False, "enabled": False}]) == reads
    assert rights(cluster_policies=[POOL | {"dry_run": False}]) == reads.replace(
        '"read"', '"write"'
    )
    jobs_only = rights(job_policies=[WEB | {"namespace": "shop"}])
    assert jobs_only.startswith('namespace "shop"')
    assert (jobs_only.count("namespace"), "node" in jobs_only) == (1, False)


def test_only_our_own_files_for_review_are_replaced_or_removed():
    wanted = settings(job_policies=[WEB])
    written = review.updates(wanted, "nomad/", {"nomad/": None})
    assert written == {f"nomad/{name}": text for name, text in render.files(wanted).items()}
    found = written | {"nomad/": "", "nomad/notes.txt": "theirs"}
    assert review.updates(wanted, "nomad/", found) == {}
    assert review.updates(settings(), "nomad/", found) == dict.fromkeys(written)
    for theirs in ("theirs", ""):
        with pytest.raises(review.InTheWayError, match=r"^nomad/agent\.hcl$"):
            review.updates(wanted, "nomad/", found | {"nomad/agent.hcl": theirs})


def test_a_policy_without_a_jobspec_says_what_is_left_to_do():
    (reminder,) = request.reminders(settings(job_policies=[WEB]))
    assert "nomad/jobs/default/web/app.hcl" in reminder
    assert "-preserve-counts" in reminder


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"max": None}, "workers lacks max"),
        ({"max": 0}, "max is 0"),
        ({"min": 11}, "min is 11, above max, which is 10"),
        ({"min": 0}, "never rise again"),
        ({"cooldown": 300}, "cooldown is 300: write a duration"),
        ({"interval": "1d"}, "write a duration"),
        ({"drain_deadline": "0s"}, "above 0"),
        ({"cpu": 0.7}, "percentage from 1 to 100"),
        ({"cpu": 0}, "percentage from 1 to 100"),
        ({"memory": 101}, "percentage from 1 to 100"),
        ({"cpu": False, "memory": "off"}, "has no check"),
        ({"name": "../x"}, "begin with a letter"),
        ({"node_class": "a/b"}, "begin with a letter"),
        ({"dry-run": False}, "Did you mean dry_run?"),
        ({"dry_run": "maybe"}, "write true or false"),
        ({"target": "senlin"}, "write aws-asg or os-nova"),
        ({"config": {}}, "needs aws_asg_name"),
        ({"config": POOL["config"] | {"dry-run": "false"}}, "own key dry_run"),
        ({"config": POOL["config"] | {"pool_name": "x"}}, "unknown key pool_name"),
        ({"config": POOL["config"] | {"node_selector_strategy": "idle"}}, "write least_busy"),
        (
            NOVA_POOL | {"config": NOVA_POOL["config"] | {"image_id": "x"}},
            "exactly one of image_id",
        ),
        (NOVA_POOL | {"config": NOVA_POOL["config"] | {"tags": ["a,b"]}}, "has a comma"),
        ({"checks": ["cpu"]}, "write a list of mappings"),
        ({"checks": [CHECK | {"query": "avg_cpu"}]}, "knows only percentage-allocated_cpu"),
        ({"checks": [CHECK | {"target": 150}]}, "percentage from 1 to 100"),
        ({"checks": [CHECK | {"target": "nan"}]}, "write a number"),
        ({"checks": [CHECK | {"strategy": "target_value"}]}, "write target-value"),
        ({"checks": [CHECK | {"threshold": 5}]}, "below 1"),
        (
            {"checks": [CHECK | {"source": "prometheus"}]},
            "Set novatune_nomad_autoscaler_prometheus",
        ),
        ({"checks": [CHECK, CHECK]}, "the check own twice"),
    ],
)
def test_a_bad_cluster_policy_is_explained(keys, message):
    (error,) = parsed(cluster_policies=[POOL | keys], **NOVA_SETTINGS)[1]
    assert message in error


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"job_policies": [WEB | {"checks": [CHECK]}]}, "knows only avg_cpu"),
        ({"job_policies": [WEB, WEB]}, "the group app of default/web twice"),
        ({"job_policies": [WEB, WEB | {"group": "b", "jobspec": "x"}]}, "differ on the jobspec"),
        ({"job_policies": "web"}, "write a list of mappings"),
        ({"cluster_policies": [POOL, POOL | {"name": "b"}]}, "aws_asg_name nomad-client twice"),
        ({"cluster_policies": [NOVA_POOL]}, "Set novatune_nomad_autoscaler_plugin_dir"),
        ({"autoscaler_version": "0.4.8"}, "use 0.4.9 or later"),
        ({"autoscaler_version": "latest"}, "write a release"),
        ({"autoscaler_image": "hashicorp/nomad-autoscaler:0.5.0"}, "without its tag"),
        ({"autoscaler_binary": "/opt/${x}"}, "absolute path"),
        ({"autoscaler_prometheus_password": "x"}, "a password for Prometheus, but no address"),
        (LOGIN | {"autoscaler_prometheus_password": 123}, "as text in quotes"),
        (LOGIN | {"autoscaler_prometheus_ca_file": "/ca.pem"}, "no https:// address"),
        ({"autoscaler_prometheus_ca_file": "ca.pem"}, "absolute path"),
        ({"autoscaler_prometheus_username": "me"}, "Set novatune_nomad_autoscaler_prometheus_pass"),
        ({"autoscaler_port": 70000}, "write a port"),
        ({"autoscaler_targets": {"aws": {}}}, "Did you mean aws-asg?"),
        ({"autoscaler_targets": {"os-nova": {"insecure_skip_verify": False}}}, "turns off TLS"),
        (
            {"job_policies": [WEB, WEB | {"namespace": "b"}], "autoscaler_version": "0.4.9"},
            "need release 0.5.0",
        ),
    ],
)
def test_bad_variables_are_explained(variables, message):
    assert message in parsed(**variables)[1][0]


@pytest.mark.parametrize(
    "variables",
    [
        {"token": "s3cr3t token"},
        {"address": "https://me:s3cr3t@nomad.invalid"},
        {"autoscaler_prometheus": "http://me:s3cr3t@p.invalid"},
        {"autoscaler_prometheus_username": "me:s3cr3t"},
        {"autoscaler_prometheus_password": "s3cr3t"},
        LOGIN | {"autoscaler_prometheus_password": "s3cr3t\n"},
        LOGIN | {"autoscaler_prometheus_password": ["s3cr3t"]},
        {"autoscaler_credentials": "s3cr3t"},
        {"autoscaler_credentials": {"s3cr3t": "x"}},
        {"autoscaler_credentials": {"OS_PASSWORD": ["s3cr3t"]}},
        {"autoscaler_targets": {"os-nova": {"password": "s3cr3t"}}},
        {"autoscaler_targets": {"os-nova": {"pasword": "s3cr3t"}}},
        {"autoscaler_targets": {"os-nova": {"auth_url": "https://me:s3cr3t@id.invalid"}}},
        {"autoscaler_targets": "{os-nova: {password: s3cr3t}"},
        {"autoscaler_targets": [{"os-nova": {"password": "s3cr3t"}}]},
        {"cluster_policies": [POOL | {"config": {"aws_secret_access_key": "s3cr3t"}}]},
    ],
)
def test_no_error_shows_a_secret(variables):
    result, errors = parsed(**variables)
    assert errors
    assert "s3cr3t" not in repr([errors, result])
