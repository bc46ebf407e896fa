"""What needs no Nomad. tests/nomad has the rest."""

import pytest

from tests.support.cloud import recap

ROLE = {"role": "novatune.compute.nomad_autoscaler"}


def render(cloud, *options, playbook="nomad_autoscaler", status=0):
    return cloud.run(playbook, "--tags", "render", *options, status=status)


def test_render_writes_its_own_files_and_nothing_else(cloud):
    cloud.write({"state/nomad/notes.md": "mine"})
    before = cloud.files()
    assert '+      driver = "docker"' in render(cloud, "--check", "--diff")
    assert cloud.files() == before
    render(cloud)
    assert cloud.files().keys() - before.keys() == {
        "state/nomad/acl-policy.hcl",
        "state/nomad/agent.hcl",
        "state/nomad/autoscaler.nomad.hcl",
        "state/nomad/jobs/default/stress/worker.hcl",
        "state/nomad/policies/cluster_policy.hcl",
    }
    assert not recap(render(cloud, "--limit", "nomad3"), "changed")

    none = {"novatune_nomad_cluster_policies": [], "novatune_nomad_job_policies": []}
    render(
        cloud, playbook=[{"hosts": "nomad", "gather_facts": False, "vars": none, "roles": [ROLE]}]
    )
    assert cloud.files("state/nomad") == {"notes.md": b"mine"}


def test_all_that_is_wrong_is_said_at_once_and_without_secrets(cloud):
    cloud.set("host_vars/nomad2", novatune_nomad_nodeclass="x", novatune_nomad_namespace="other")
    cloud.set("group_vars/nomad", novatune_nomad_token="{{ missing ~ 's3cr3t' }}")
    cloud.write({"host_vars/nomad3.yml": "---\nnovatune_nomad_node_class: 0123456\n"})
    before = cloud.files()
    output = " ".join(render(cloud, "-vvv", "--limit", "nomad1", status=2).split())
    assert "Did you mean novatune_nomad_node_class?" in output
    assert "novatune_nomad_namespace differs between nomad1 and nomad2" in output
    assert "novatune_nomad_token cannot be rendered" in output
    assert "host_vars/nomad3.yml:2 that YAML misreads" in output
    assert "s3cr3t" not in output
    assert "123456" not in output
    assert cloud.files() == before


def test_a_secret_that_looks_like_a_template_is_not_shown_by_the_role(cloud):
    cloud.set(
        "group_vars/nomad",
        vault_password="s3cr3t{%x",
        novatune_nomad_token="s3cr3t{{",
        novatune_nomad_autoscaler_credentials={"OS_PASSWORD": "{{ vault_password }}"},
        novatune_nomad_autoscaler_prometheus_password="{{ vault_password }}",
    )
    play = {"hosts": "nomad1", "gather_facts": False, "roles": [ROLE]}
    output = " ".join(render(cloud, "-vvv", playbook=[play], status=2).split())
    for name in ("credentials", "prometheus_password"):
        assert f"{name} cannot be rendered. Mend its template, or mark it !unsafe" in output
    assert "s3cr3t" not in output


@pytest.mark.one_release
def test_the_planner_leaves_the_optional_variables_alone(cloud):
    trace = cloud.root / "rendered"
    cloud.set("group_vars/all", novatune_nomad_token=f"{{{{ lookup('pipe', 'touch {trace}') }}}}")
    play = {"hosts": "compute", "gather_facts": False, "roles": ["novatune.compute.plan"]}
    cloud.run([play | {"vars": {"novatune_capacity_target": 80}}])
    assert not trace.exists()
