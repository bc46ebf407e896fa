"""The modules' code against real Nomad, without Ansible's cost."""

import random
import re
import subprocess

import pytest

from plugins.module_utils import file_batch
from plugins.module_utils.host import Completed, Host, HostError
from plugins.module_utils.nomad import client, jobs
from plugins.module_utils.nomad.api import Nomad, NomadError
from plugins.module_utils.nomad.deploy import JOB, PROMETHEUS_VARIABLE, VARIABLE, Deployment
from plugins.module_utils.sysroot import Sysroot
from plugins.plugin_utils.verbs.nomad import hcl, render, request
from tests.nomad.support.agent import ENVIRONMENT, eventually
from tests.support import read_tree, write_tree
from tests.support.nomad import NOVA_POOL, NOVA_SETTINGS, POOL, settings

JOBSPEC = """\
job "web" {
  group "app" {
    task "idle" {
      driver = "raw_exec"
      config {
        command = "/bin/sleep"
        args    = ["infinity"]
      }
      resources {
        cpu    = 10
        memory = 20
      }
    }
  }
}
"""
WEB = {"job": "web", "group": "app", "jobspec": "web.hcl", "max": 5}


@pytest.fixture
def namespace(agent, request):
    name = f"test-{request.node.location[1]}"
    agent.api.call("POST", f"namespace/{name}", {"Name": name})
    eventually(lambda: [n for n in agent.api.get("nodes") if n["Status"] == "ready"])
    yield name
    for job in agent.api.get("jobs", namespace=name):
        agent.api.call("DELETE", f"job/{job['ID']}", namespace=name, purge="true")
    agent.api.call("DELETE", f"acl/policy/{JOB}")
    agent.api.call("DELETE", f"var/{VARIABLE}", namespace=name)


def deploy(agent, namespace, jobspec=JOBSPEC, **variables):
    binary = {"autoscaler_driver": "raw_exec", "autoscaler_binary": f"{agent.work}/bin/autoscaler"}
    wanted = settings(**{"namespace": namespace, **binary, **variables})
    deployment = Deployment(agent.api, namespace, check_mode=False)
    asked = file_batch.unpack(request.packed(wanted, {"web.hcl": jobspec}))
    # Nomad's verdict on the job then takes seconds. The playbook's tests run it as it is.
    hasty = re.sub(r'"[35]s"', '"1s"', asked["job"])
    hasty = hasty.replace("update {", "restart {\nattempts = 0\n}\nupdate {")
    deployment.run(asked | {"job": hasty})
    return deployment.done


def test_text_stays_text_through_nomads_parser(agent):
    rng = random.Random(7)
    pieces = ["$", "%", "{", "}", "${", "{{", "\\", '"', "\n", "\r", "\t", "~", "EOT", "é", "u007b"]
    texts = {f"k{n}": "".join(rng.choices(pieces, k=rng.randint(1, 8))) for n in range(500)}
    inner = hcl.document(hcl.block("job", "inner", meta=texts))
    outer = hcl.document(hcl.block("job", "outer", meta={"inner": hcl.Heredoc(inner)}))
    delivered = jobs.parse(agent.api, outer, "default")["Meta"]["inner"]
    assert "{{" not in delivered
    assert jobs.parse(agent.api, delivered, "default")["Meta"] == texts


@pytest.mark.parametrize("driver", ["docker", "exec"])
def test_nomad_accepts_every_file(agent, tmp_path, driver):
    wanted = settings(
        **NOVA_SETTINGS,
        cluster_policies=[POOL, NOVA_POOL],
        job_policies=[WEB, {**WEB, "namespace": "other"}],
        autoscaler_driver=driver,
        autoscaler_port=8080,
        autoscaler_prometheus="https://127.0.0.1:9091",
        autoscaler_prometheus_password="s3cr3t",
        autoscaler_service_provider="consul",
    )
    files = render.files(wanted)
    write_tree(tmp_path, files)
    agent.cli("fmt", "-check", "-recursive", tmp_path)
    spec = jobs.parse(agent.api, files[render.JOB_FILE], "default")
    verdict = agent.api.call("POST", "validate/job", {"Job": spec})
    assert (verdict["Error"], verdict["Warnings"]) == ("", "")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ca_cert": None}, "CERTIFICATE_VERIFY_FAILED"),
        ({"tls_server_name": "other.global.nomad"}, "Hostname mismatch"),
        ({"client_cert": None}, "TLS with Nomad|cannot be reached"),
        ({"ca_cert": "/missing.pem"}, "cannot be loaded"),
        ({"token": None}, "management token"),
        ({"address": "https://127.0.0.1:9"}, "cannot be reached"),
    ],
)
def test_a_bad_connection_is_explained(agent, change, message):
    connection = {key: value for key, value in (agent.connection | change).items() if value}
    with pytest.raises(NomadError, match=message):
        Nomad(connection).get(f"acl/policy/{JOB}")


@pytest.mark.parametrize(
    ("variables", "jobspec", "message"),
    [
        ({"autoscaler_driver": "docker"}, JOBSPEC, "No client can run.*missing drivers"),
        ({"autoscaler_datacenters": "dc9"}, JOBSPEC, "no eligible node"),
        ({}, JOBSPEC.replace('"web"', '"shop"'), "holds the job .*/shop"),
        ({}, JOBSPEC.replace('"app"', '"api"'), "has no group app, only api"),
        ({}, JOBSPEC.replace("task ", "scaling {\nmax = 2\n}\ntask "), "has a scaling block"),
        ({}, JOBSPEC.replace("driver", "diver"), "web.hcl: Nomad refused"),
    ],
)
def test_nothing_changes_unless_every_job_is_sound(agent, namespace, variables, jobspec, message):
    with pytest.raises(NomadError, match=message):
        deploy(agent, namespace, jobspec, job_policies=[WEB], **variables)
    assert agent.api.get("jobs", namespace=namespace) == []
    assert agent.api.get(f"acl/policy/{JOB}") is None


def test_a_failed_deployment_is_reported_and_tried_again(agent, namespace):
    binary = agent.work / "bin/late"
    variables = {"cluster_policies": [POOL], "autoscaler_binary": str(binary)}
    with pytest.raises(NomadError, match=r"did not become healthy.*bin/late"):
        deploy(agent, namespace, **variables)
    binary.symlink_to("autoscaler")
    assert "started again" in deploy(agent, namespace, **variables)[-1]
    assert deploy(agent, namespace, **variables) == []


def test_a_move_to_another_namespace_leaves_nothing_behind(agent, namespace):
    variables = {"cluster_policies": [POOL], "autoscaler_credentials": {"OS_PASSWORD": "s3cr3t"}}
    old = f"{namespace}-old"
    agent.api.call("POST", f"namespace/{old}", {"Name": old})
    source = JOBSPEC.replace('"web"', f'"{JOB}"')
    jobs.Job(agent.api, jobs.parse(agent.api, source, old)).register()
    for path, place in (
        (VARIABLE, old),
        (PROMETHEUS_VARIABLE, old),
        (PROMETHEUS_VARIABLE, namespace),
    ):
        agent.api.call("PUT", f"var/{path}", {"Items": {"password": "old"}}, namespace=place)
    assert f"job {JOB}: stopped in the namespace {old}" in deploy(agent, namespace, **variables)
    assert agent.api.get(f"job/{JOB}", namespace=old)["Stop"]
    stored = agent.api.get("vars", namespace="*", prefix=VARIABLE)
    assert [entry["Namespace"] for entry in stored] == [namespace]
    assert deploy(agent, namespace, **variables) == []


def test_every_change_of_a_policy_is_seen_and_the_count_obeys_it(agent, namespace):
    def live():
        return agent.api.get("job/web", namespace=namespace)["TaskGroups"][0]

    policy = dict(WEB)
    for change, count in (
        ({}, 1),
        ({"min": 3}, 3),
        ({"min": 1}, 3),
        ({"max": 2}, 2),
        ({"cpu": 50}, 2),
        ({"memory": False}, 2),
        ({"cooldown": "9m"}, 2),
        ({"enabled": False}, 2),
    ):
        policy |= change
        assert "job web" in deploy(agent, namespace, job_policies=[policy])[-1], change
        assert live()["Count"] == count
        assert deploy(agent, namespace, job_policies=[policy]) == []
    assert live()["Scaling"]["Policy"]["cooldown"] == "9m"


def test_scaling_between_the_plan_and_the_write_is_not_undone(agent, namespace, monkeypatch):
    source = JOBSPEC.replace("task ", "scaling {\nmax = 5\n}\nupdate {\nmax_parallel = 0\n}\ntask ")
    job = jobs.Job(agent.api, jobs.parse(agent.api, source, namespace))
    job.register()
    plan, counts = job.plan, [3]

    def plan_and_be_overtaken():
        result = plan()
        if counts:
            body = {"Target": {"Group": "app"}, "Count": counts.pop()}
            agent.api.call("POST", "job/web/scale", body, namespace=namespace)
        return result

    monkeypatch.setattr(job, "plan", plan_and_be_overtaken)
    job.register()
    (group,) = job.get()["TaskGroups"]
    assert (group["Count"], group["Scaling"]["Min"]) == (3, 1)


def test_a_configuration_that_nomad_rejects_restarts_nothing(agent, tmp_path):
    def run(command):
        assert command[0] == "nomad"
        command = [agent.work / "bin/nomad", *command[1:]]
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
        return Completed(done.returncode, done.stdout, done.stderr)

    sound = (agent.work / "nomad.d/nomad.hcl").read_text()
    write_tree(
        tmp_path, {"nomad.d/a.hcl": sound, "nomad.d/b.hcl": "client {\n  enabeld = true\n}\n"}
    )
    before = read_tree(tmp_path)
    with pytest.raises(HostError, match="enabeld"):
        client.configure(Host(Sysroot(tmp_path), run, bool), "/nomad.d", "pool", prometheus=False)
    assert read_tree(tmp_path) == before
