"""The playbook against real Nomad. The tests are one story, and run in this order."""

import json
import os
import re
from base64 import b64encode
from pathlib import Path

import pytest
import yaml

from plugins.module_utils.nomad.deploy import JOB, PROMETHEUS_VARIABLE
from plugins.plugin_utils.verbs.nomad.render import HEADER
from tests.nomad.support import prometheus
from tests.nomad.support.agent import eventually
from tests.support import read_tree
from tests.support.cloud import Cloud, recap

SECRET = "s3cr3t \"q\" 'a' \\n ${NOMAD_TASK_DIR} $HOME {{ env }} #<&> é\nsecond line"
LOGIN = b64encode(f"autoscaler:{prometheus.PASSWORD}".encode()).decode()
QUERY = 'sum(x{a="${b}",c=~"%{d}\\\\.$"}) # {{ env "NOMAD_TOKEN" }}\nEOT\n'


class Unsafe(str):
    pass


yaml.SafeDumper.add_representer(
    Unsafe, lambda dumper, text: dumper.represent_scalar("!unsafe", str(text))
)


class Cluster(Cloud):
    def configure(self, agent):
        self.write({"hosts.yml": "nomad: {hosts: {nomad1: }}"})
        jobspec = self.root / "jobs/stress.nomad.hcl"
        jobspec.write_text(jobspec.read_text().replace('"exec"', '"raw_exec"'))
        self.variables = yaml.safe_load((self.root / "group_vars/nomad.yml").read_text())
        (self.pool,) = self.variables["novatune_nomad_cluster_policies"]
        (self.group,) = self.variables["novatune_nomad_job_policies"]
        check = {"name": "queue", "source": "prometheus", "query": Unsafe(QUERY), "target": 5}
        self.pool["checks"] = [check]
        self.variables["ansible_become"] = False
        bundle = ("global-cli-nomad-key.pem", "nomad-agent-ca.pem")
        self.write({"ca.pem": "".join((agent.work / name).read_text() for name in bundle)})
        self.update(
            **agent.connection,
            config_dir=str(agent.work / "nomad.d"),
            autoscaler_driver="raw_exec",
            autoscaler_binary=str(agent.work / "bin/autoscaler"),
            autoscaler_prometheus=f"https://{prometheus.ADDRESS}",
            autoscaler_prometheus_username="autoscaler",
            autoscaler_prometheus_password=Unsafe(prometheus.PASSWORD),
            autoscaler_prometheus_ca_file=str(self.root / "ca.pem"),
            autoscaler_credentials={"AWS_SECRET_ACCESS_KEY": Unsafe(SECRET)},
        )

    def update(self, **variables):
        self.variables |= {f"novatune_nomad_{name}": value for name, value in variables.items()}
        self.write({"group_vars/nomad.yml": yaml.safe_dump(self.variables)})

    def deploy(self, *options, status=0):
        output = self.run("nomad_autoscaler", "--diff", "-vvvv", *options, status=status)
        for secret in ("s3cr3t", LOGIN, "PRIVATE KEY", self.variables["novatune_nomad_token"]):
            assert secret not in output
            assert secret.encode() not in b"".join(self.files("state").values())
        return output


@pytest.fixture(scope="module")
def cluster(agent, tmp_path_factory):
    cluster = Cluster.example(tmp_path_factory.mktemp("cloud"))
    cluster.configure(agent)
    with (
        prometheus.serving(tmp_path_factory.mktemp("prometheus"), agent),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("PATH", f"{agent.work}/bin:{os.environ['PATH']}")
        yield cluster


def node(agent):
    (entry,) = agent.api.get("nodes")
    return entry


def scale(agent, count):
    body = {"Target": {"Group": "worker"}, "Count": count}
    # Nomad refuses while a deployment is under way.
    eventually(lambda: agent.as_the_autoscaler("POST", "job/stress/scale", body)[0] == 200)


def count(agent):
    return agent.api.get("job/stress")["TaskGroups"][0]["Count"]


def test_the_client_gets_its_class_and_telemetry(agent, cluster):
    cluster.deploy("--tags", "clients")
    eventually(lambda: (node(agent)["NodeClass"], node(agent)["Status"]) == ("autoscaler", "ready"))
    telemetry = agent.api.get("agent/self")["config"]["Telemetry"]
    assert telemetry["PublishAllocationMetrics"]
    assert telemetry["PublishNodeMetrics"]
    assert telemetry["PrometheusMetrics"]
    assert agent.api.get("jobs") == []


def test_check_mode_names_the_changes_and_makes_none(agent, cluster):
    output = cluster.deploy("--check", "-e", "novatune_nomad_node_class=other")
    for line in ('+  node_class = "other"', f"job {JOB}: new job", "job stress: new job"):
        assert line in output
    assert "other" not in (agent.work / "nomad.d/zz-novatune.hcl").read_text()
    assert [agent.api.get(path) for path in ("jobs", "vars", "acl/policies")] == [[], [], []]


def test_the_files_and_the_credentials_arrive(agent, cluster):
    assert "cluster_policy is a dry run" in cluster.deploy()
    given = agent.autoscaler("/given")
    reviewed = {name: text.decode() for name, text in cluster.files("state/nomad").items()}
    filled_in = re.sub(r"{{ with .* end }}", LOGIN, reviewed["agent.hcl"])
    filled_in = re.sub(r"{{ env .* }}", given["environment"]["NOMAD_TASK_DIR"], filled_in)
    assert HEADER + given["agent"] == filled_in
    (policy,) = given["policies"].values()
    assert HEADER + policy == reviewed["policies/cluster_policy.hcl"]
    assert json.loads(re.findall(r'query += (".*")', policy)[-1]) == QUERY.strip()
    assert given["environment"]["AWS_SECRET_ACCESS_KEY"] == SECRET
    assert "-nomad-region=global" in given["arguments"]
    assert given["environment"]["NOMAD_TOKEN"] != agent.connection["token"]
    stored = [agent.api.get(f"job/{JOB}"), agent.api.get(f"job/{JOB}/submission", version="0")]
    assert stored[1]["Source"] == reviewed["autoscaler.nomad.hcl"]
    assert "s3cr3t" not in json.dumps(stored)


def test_the_autoscaler_logs_in_to_prometheus_and_the_password_stays_hidden(agent):
    assert agent.autoscaler("/prometheus") == 200
    environment = agent.autoscaler("/given")["environment"]
    allocation = environment["NOMAD_ALLOC_ID"]
    local = Path(environment["NOMAD_TASK_DIR"])
    elsewhere = [
        json.dumps([environment, agent.api.get(f"allocation/{allocation}")]),
        (agent.work / "log").read_text(),
        *(text.decode() for text in read_tree(local).values()),
    ]
    assert not re.search(f"{{{{ z }}}}|{re.escape(LOGIN)}", "".join(elsewhere))


def test_the_autoscaler_is_shown_the_application_policy(agent):
    (listed,) = json.loads(agent.as_the_autoscaler("GET", "scaling/policies")[1])
    assert listed["Target"] == {"Namespace": "default", "Job": "stress", "Group": "worker"}
    policy = json.loads(agent.as_the_autoscaler("GET", f"scaling/policy/{listed['ID']}")[1])
    assert (policy["Min"], policy["Max"], policy["Enabled"]) == (1, 2, True)
    checks = [
        {
            f"avg_{resource}": [
                {
                    "source": "nomad-apm",
                    "query": f"avg_{resource}-allocated",
                    "query_window": "3m",
                    "strategy": [{"target-value": [{"target": 70}]}],
                }
            ]
        }
        for resource in ("cpu", "memory")
    ]
    assert policy["Policy"] == {"cooldown": "3m", "evaluation_interval": "1m", "check": checks}


def test_the_autoscaler_may_do_no_more_than_it_needs(agent):
    node_id = node(agent)["ID"]
    status, allocations = agent.as_the_autoscaler("GET", f"node/{node_id}/allocations")
    assert (status, {a["JobID"] for a in json.loads(allocations)}) == (200, {JOB, "stress"})
    agent.api.call("PUT", "var/other", {"Items": {"a": "b"}})
    for request in (
        ("POST", f"node/{node_id}/eligibility", {"Eligibility": "eligible"}),
        ("POST", "jobs", {"Job": agent.api.get("job/stress")}),
        ("GET", "var/other"),
        ("GET", "acl/tokens"),
    ):
        assert agent.as_the_autoscaler(*request)[0] == 403, request


def test_a_second_run_changes_nothing_even_after_scaling(agent, cluster):
    scale(agent, 2)
    before = (
        [job["JobModifyIndex"] for job in agent.api.get("jobs")],
        (agent.work / "pid").read_text(),
    )
    assert not recap(cluster.deploy(), "changed")
    after = (
        [job["JobModifyIndex"] for job in agent.api.get("jobs")],
        (agent.work / "pid").read_text(),
    )
    assert after == before


def test_a_redeployed_job_keeps_its_scaled_count(agent, cluster):
    jobspec = cluster.root / "jobs/stress.nomad.hcl"
    jobspec.write_text(jobspec.read_text().replace("memory = 300", "memory = 200"))
    cluster.group["cpu"] = 60
    cluster.pool["dry_run"] = False
    cluster.update(autoscaler_credentials={"AWS_SECRET_ACCESS_KEY": "s3cr3t, the second"})
    output = cluster.deploy("--tags", "deploy")
    assert "worker/idle/Resources/MemoryMB edited" in output
    assert count(agent) == 2
    given = agent.autoscaler("/given")
    assert given["environment"]["AWS_SECRET_ACCESS_KEY"] == "s3cr3t, the second"
    assert re.search(r'dry-run += "false"', given["policies"]["cluster_policy.hcl"])
    eligibility = f"node/{node(agent)['ID']}/eligibility"
    assert agent.as_the_autoscaler("POST", eligibility, {"Eligibility": "eligible"})[0] == 200
    assert not recap(cluster.deploy("--tags", "deploy"), "changed")


def test_new_credentials_alone_reach_the_running_task(agent, cluster):
    version = agent.api.get(f"job/{JOB}")["Version"]
    cluster.update(
        autoscaler_credentials={"OS_PASSWORD": "s3cr3t, the third"},
        autoscaler_prometheus_password="s3cr3t, but wrong",
    )
    output = cluster.deploy("--tags", "deploy")
    assert "changed AWS_SECRET_ACCESS_KEY, OS_PASSWORD" in output
    assert f"{PROMETHEUS_VARIABLE}: changed prometheus_password" in output
    eventually(
        lambda: (
            agent.api.get("service/nomad-autoscaler")
            and "OS_PASSWORD" in agent.autoscaler("/given")["environment"]
            and agent.autoscaler("/prometheus") == 401
        )
    )
    assert agent.api.get(f"job/{JOB}")["Version"] == version


def test_taking_the_policies_away_withdraws_the_autoscaler(agent, cluster):
    cluster.update(cluster_policies=[], job_policies=None)
    cluster.deploy("--tags", "deploy")
    assert agent.api.get(f"job/{JOB}")["Stop"]
    assert agent.api.get("vars", prefix="nomad/") == []
    assert agent.api.get("acl/policies") == []
    assert cluster.files("state/nomad") == {}
    assert (agent.api.get("job/stress")["Stop"], count(agent)) == (False, 2)
    assert not recap(cluster.deploy("--tags", "deploy"), "changed")
