import json
import subprocess

import pytest

from tests.support.cloud import ansible_tool, recap

SCHEDULER = "overlays/nova/nova-scheduler.conf"
PLAN_FILES = ["state/plan.json", "state/report.html"]


def own_play(hosts="compute", **more):
    return [{"hosts": hosts, "gather_facts": False, **more}]


def test_the_example_converges_and_comes_apart_again(cloud):
    original = cloud.files("overlays")
    output = cloud.run("configure")
    assert "pin1, pin2      2 nodes, 96 threads" in output
    assert f"reconfigure -i {cloud.root}/hosts.yml --tags nova --limit ctl1,hci1,pin1," in output
    assert cloud.overlay("pin3").startswith("[libvirt]\nrx_queue_size = 1024\n\n# BEGIN")
    assert "reserved_host_cpus = 4\n" in cloud.overlay("plain1")
    assert (cloud.plan["hosts"]["hci2"]["status"], cloud.overlay("hci2")) == ("staged", None)
    assert cloud.plan["format"] == 1
    assert cloud.plan["hosts"]["pin3"]["kernel_args"][2] == "hugepages=0:209,1:209"

    assert not recap(cloud.run("configure"), "changed")

    for owner in ("compute", "plain", "pinned", "hyperconverged", "nova-scheduler"):
        (cloud.root / f"group_vars/{owner}.yml").unlink()
    (cloud.root / "host_vars/pin3.yml").unlink()
    # As `flavors` saves it, once the intent is gone and no flavor needs the filters.
    census = json.loads(cloud.files()["state/flavors.json"]) | {"stranded": {}}
    cloud.write({"state/flavors.json": json.dumps(census)})
    cloud.run("configure")
    assert cloud.files("overlays") == original


@pytest.mark.one_release
def test_an_audit_needs_no_variable_and_fails_nothing(cloud):
    for group in ("compute", "plain", "pinned", "hyperconverged", "nova-scheduler"):
        (cloud.root / f"group_vars/{group}.yml").unlink()
    (cloud.root / "host_vars/pin3.yml").unlink()
    cloud.write(
        {
            "overlays/nova/pin1/nova.conf": "[compute]\ncpu_shared_set = {{ from_globals }}\n",
            "overlays/nova/pin9/nova.conf": "[DEFAULT]\ntransport_url = hunter2\n",
            "globals.yml": "from_globals: 2-7\nnova_backend: rbd\n",
        }
    )
    output = cloud.run("plan")
    assert "WARNING nova-options-clash (stops Nova): pin1" in output
    assert "days ago" in output
    assert [f["code"] for f in cloud.plan["findings"]] == ["overlay-ignored", "variable-masked"]
    line = {"section": "compute", "key": "cpu_shared_set", "value": "2-7", "line": 2}
    assert line | {"file": "nova/pin1/nova.conf"} in cloud.plan["hosts"]["pin1"]["effective"]
    assert b"nova-options-clash" in cloud.files()["state/report.html"]


@pytest.mark.one_release
def test_plan_writes_only_the_plan(cloud):
    before = cloud.files()
    cloud.run("plan")
    after = cloud.files()
    assert after == before | {name: after[name] for name in PLAN_FILES}


def test_a_dry_run_shows_our_lines_and_none_of_the_operators(cloud):
    cloud.write({"overlays/nova/pin1/nova-compute.conf": "[service_user]\npassword = hunter2\n"})
    before = cloud.files()
    output = cloud.run("configure", "--check", "--diff", "-vvv")
    assert "+cpu_dedicated_set = 1-23,25-47,49-71,73-95" in output
    assert "hunter2" not in output
    assert cloud.files() == before


def test_a_refused_host_stays_as_it_is_and_the_others_go_on(cloud):
    cloud.run("configure")
    before = cloud.overlay("plain1"), cloud.overlay("pin1")
    cloud.set("group_vars/compute", novatune_reserved_memory_mb="64G")
    cloud.set("host_vars/plain1", novatune_reserved_cpu=8)
    cloud.set("host_vars/pin1", novatune_cpu_dedicated_set="{{ nowhere }}")
    (cloud.root / "state/survey/hci2.json").unlink()

    output = cloud.run("configure", status=2)
    assert recap(output, "failed") == {"plain1", "pin1", "hci2"}
    assert "Did you mean novatune_reserved_cpus?" in output
    assert "novatune_cpu_dedicated_set cannot be rendered" in output
    assert (cloud.overlay("plain1"), cloud.overlay("pin1")) == before
    assert "reserved_host_memory_mb = 65536" in cloud.overlay("plain2")
    assert cloud.plan["hosts"]["hci2"]["status"] == "refused"
    assert cloud.plan["hosts"]["hci2"]["findings"][0]["code"] == "survey-missing"


@pytest.mark.one_release
@pytest.mark.parametrize("limit", ["plain1", "ctl1"])
def test_under_a_limit_the_scheduler_still_serves_the_whole_fleet(cloud, limit):
    cloud.set("host_vars/hci1", novatune_dedicated_percent=500)
    output = cloud.run("configure", "--limit", limit)
    assert [host for host in ("plain1", "plain2", "pin1") if cloud.overlay(host)] == [limit] * (
        limit != "ctl1"
    )
    assert b"NUMATopologyFilter" in cloud.files()[SCHEDULER]
    assert "Not changed, since they are outside" in output
    assert len(cloud.plan["hosts"]) == 7


@pytest.mark.one_release
@pytest.mark.parametrize(("options", "blamed"), [([], "ctl1"), (["--limit", "pin1"], "pin1")])
def test_a_refused_scheduler_fails_the_run(cloud, options, blamed):
    cloud.write({SCHEDULER: "[filter_scheduler]\nenabled_filters = RamFilter\n"})
    assert recap(cloud.run("configure", *options, status=2), "failed") == {blamed}
    assert cloud.plan["findings"][0]["code"] == "filter-removed"
    assert cloud.overlay("pin1")


@pytest.mark.one_release
def test_a_file_that_cannot_be_written_fails_its_host_alone(cloud):
    (cloud.root / "overlays/nova/pin1").symlink_to("/proc/novatune")
    assert recap(cloud.run("configure", status=2), "failed") == {"pin1"}
    assert cloud.overlay("pin2")


def test_values_from_templates_vault_and_the_command_line(cloud):
    cloud.write({"password": "secret"})
    encrypt = [ansible_tool("ansible-vault"), "encrypt_string", "--vault-password-file", "password"]
    vaulted = subprocess.run(
        [*encrypt, "--name", "novatune_reserved_cpus", "6"],
        cwd=cloud.root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    ).stdout
    cloud.write({"host_vars/plain1.yml": vaulted})
    pages = [{"size": "1G", "pages": {0: "{{ half + 1 }}", 1: "{{ half }}"}}]
    cloud.set("host_vars/pin1", half=8, novatune_hugepages=pages)
    cloud.run(
        "configure", "--vault-password-file=password", "-e", "novatune_reserved_memory_mb=48G"
    )
    assert "= 49152\nreserved_host_cpus = 6\n" in cloud.overlay("plain1")
    assert "hugepages=0:9,1:8" in cloud.plan["hosts"]["pin1"]["kernel_args"]


def test_overlays_are_read_with_their_includes_and_the_hosts_variables(cloud):
    cloud.set("host_vars/plain1", novatune_reserved_cpus=None, own_set="2-{{ 3 }}")
    cloud.set("host_vars/plain2", novatune_reserved_cpus=None, own_set="2-999")
    lookup = "{{ lookup('pipe', 'touch " + str(cloud.root / "ran") + "') }}"
    inner = f"[compute]\nx = {lookup}\ncpu_shared_set = {{{{ own_set }}}}\n"
    cloud.write(
        {
            "overlays/nova/nova-compute.conf": "{% include 'parts/outer' %}\n",
            "overlays/nova/parts/outer": "{% include 'parts/inner' %}\n",
            "overlays/nova/parts/inner": inner,
        }
    )
    output = cloud.run("plan", status=2)
    assert recap(output, "failed") == {"plain2"}
    assert "CPUs 64-999 are in cpu_shared_set (nova/parts/inner:3)" in output
    assert cloud.plan["hosts"]["plain1"]["findings"][0]["code"] == "overlay-value-unknown"
    assert not (cloud.root / "ran").exists()


def test_ansible_renders_the_operators_repeated_template(cloud):
    cloud.write(
        {SCHEDULER: "[filter_scheduler]\nenabled_filters = A,{% if gpu %}B,{% endif %} C\n"}
    )
    cloud.set("group_vars/all", novatune_aggregates=False)
    cloud.run("configure")
    render = {"ansible.builtin.template": {"src": SCHEDULER, "dest": "rendered", "mode": "0644"}}
    cloud.run(own_play("ctl1", vars={"gpu": True}, tasks=[render]))
    assert b"\nenabled_filters = A,B,C,NUMATopologyFilter\n# END" in cloud.files()["rendered"]


@pytest.mark.parametrize(
    ("role", "written"),
    [
        ("plan", PLAN_FILES),
        ("nova_scheduler", [SCHEDULER]),
        ("nova_compute", ["overlays/nova/pin2/nova-compute.conf"]),
    ],
)
def test_a_role_works_alone(cloud, role, written):
    cloud.set("host_vars/pin1", novatune_nested="maybe")
    before = cloud.files()
    concerns_hosts = role != "nova_scheduler"
    play = own_play("pin1:pin2", roles=[f"novatune.compute.{role}"])
    output = cloud.run(play, status=2 if concerns_hosts else 0)
    assert recap(output, "failed") == ({"pin1"} if concerns_hosts else set())
    assert {name for name, data in cloud.files().items() if before.get(name) != data} == {
        *written,
        "own.yml",
    }


@pytest.mark.parametrize(
    "placement",
    [
        {"vars": {"novatune_nested": True}, "roles": ["novatune.compute.nova_compute"]},
        {"roles": [{"role": "novatune.compute.nova_compute", "vars": {"novatune_nested": False}}]},
    ],
)
def test_intent_on_a_play_or_role_is_an_error(cloud, placement):
    output = cloud.run(own_play("plain", **placement), status=2)
    assert "novatune_nested: set on a play, role or task" in output
    assert not cloud.overlay("plain1")


def test_folders_may_be_set_on_a_play_and_are_relative_to_where_it_is_run(cloud):
    variables = {"novatune_config_dir": "elsewhere"}
    assert "does not exist" in " ".join(
        cloud.run("plan", "-e", "novatune_config_dir=nowhere").split()
    )
    cloud.run(own_play("plain1", vars=variables, roles=["novatune.compute.nova_compute"]))
    assert list(cloud.files("elsewhere")) == ["nova/plain1/nova-compute.conf"]


def test_the_files_go_through_the_config_host(cloud):
    wrapper = cloud.root / "manager-python"
    wrapper.write_text(
        f'#!/bin/sh\necho >> {cloud.root}/calls\nexec {ansible_tool("python")} "$@"\n'
    )
    wrapper.chmod(0o755)
    cloud.set("hosts", manager={"hosts": {"mgr": {"ansible_python_interpreter": str(wrapper)}}})
    cloud.set("group_vars/compute", novatune_config_host="mgr")
    assert "Set it once" in cloud.run("configure", "--limit", "ctl1", status=2)
    cloud.run("configure")
    assert cloud.overlay("pin1")
    assert len(cloud.files()["calls"]) == 4
