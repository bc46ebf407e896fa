"""The steps of docs/guides/kolla-ansible.md, on a cloud that Kolla-Ansible really deploys."""

import configparser
import json
import re
import shlex

import pytest

from tests.kolla import beside, manual
from tests.kolla.deploy_host import ETC_KOLLA, sh
from tests.kolla.hosts import CMP1, CTL1
from tests.support import CHECKOUT, write_tree

pytestmark = pytest.mark.usefixtures("cloud")

STEPS = manual.steps()
# All that is not run as it is printed. This cloud has no Neutron.
SUBSTITUTIONS = {
    "VIP": CTL1.address,
    "IMAGE": "empty",
    "--network NETWORK": "--no-network",
    "{size: 1G, pages: auto}": "{size: 1G, pages: auto}, {size: 2M, pages: 64}",
}
# Each command has a shell of its own, so each gets what the manual exports.
EXPORTS = [c for step in STEPS.values() for c in manual.commands(step) if c.startswith("export ")]
GIB_IN_KIB = 1 << 20


def substituted(text):
    for printed, ours in SUBSTITUTIONS.items():
        text = text.replace(printed, ours)
    return text


def run(command, **options):
    return sh("\n".join([*EXPORTS, substituted(command)]), **options)


def follow(step):
    """Return the output of each of its commands."""
    return [run(command) for command in manual.commands(STEPS[step]) if command not in EXPORTS]


def state(name):
    return json.loads((ETC_KOLLA / "novatune" / name).read_text())


def planned_cpus(kind):
    options = configparser.ConfigParser(strict=False)
    options.read(ETC_KOLLA / "config/nova/cmp1/nova-compute.conf")
    return cpus(options["compute"][f"cpu_{kind}_set"])


def cpus(text):
    ranges = (part.split("-") for part in text.strip().split(","))
    return {cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)}


def verdicts():
    hosts = state("verify.json")["hosts"]
    return {name: {c["name"]: c["status"] for c in host["checks"]} for name, host in hosts.items()}


def openstack(words):
    return json.loads(run(f"openstack {words} --format json 2>/dev/null"))


def service_status():
    (service,) = openstack("compute service list --service nova-compute")
    return service["Status"]


def process_of(server):
    return "/proc/" + CMP1.run(f"pgrep --full '[-]uuid {server['id']}'").strip()


def pages_of(server, size_kb):
    maps = CMP1.run(f"cat {process_of(server)}/numa_maps")
    return sum(map(int, re.findall(rf"(?m)N0=(\d+) kernelpagesize_kB={size_kb}$", maps)))


def scheduler_log():
    return CTL1.run("docker exec nova_scheduler cat /var/log/kolla/nova/nova-scheduler.log")


@pytest.fixture(scope="module")
def said():
    """What earlier steps printed."""
    return {}


def test_the_manual_has_no_step_that_is_left_out_here():
    assert list(STEPS) == [1, 2, 3, 4, 5, 6, 7, 8]


def test_1_the_collection_installs_from_a_clone():
    (install,) = manual.commands(STEPS[1])
    run(f"cd {shlex.quote(str(CHECKOUT))}; {install}")
    assert "novatune.compute" in run("ansible-galaxy collection list novatune.compute")


def test_2_the_survey_sees_an_empty_host_and_changes_no_overlay():
    follow(2)
    assert state("survey/cmp1.json")["cpus"]["online"] == "0-3"
    guests = state("guests/cmp1.json")
    assert (guests["guests"], guests["gaps"]) == ([], [])
    platform = guests["platform"]
    assert platform["storage"] == {"backend": "qcow2", "pool": None}
    assert platform["cpu"]["flags"]
    assert len(platform["cell"]) == 1
    assert state("plan.json")["hosts"]["cmp1"]["status"] == "ok"
    assert (ETC_KOLLA / "novatune/report.html").exists()
    run('git diff --exit-code; test -z "$(git status --porcelain config)"')


def test_3_and_4_the_intent_is_stated_and_the_host_disabled():
    write_tree(ETC_KOLLA, {n: substituted(text) for n, text in manual.files(STEPS[3]).items()})
    follow(4)
    assert service_status() == "disabled"


def test_5_site_shows_the_change_and_then_makes_it(said):
    check, apply = manual.commands(STEPS[5])
    assert "+cpu_dedicated_set = 2-3" in run(check)
    run('test -z "$(git status --porcelain config)"')
    CMP1.run("! grep hugepages /boot/grub/grub.cfg")

    said["site"] = run(apply)
    assert "cmp1: PENDING" in said["site"]
    assert (planned_cpus("shared"), planned_cpus("dedicated")) == ({1}, {2, 3})


def test_verify_says_what_is_still_to_do():
    run(manual.commands(STEPS[7])[0], status=2)
    found = verdicts()
    assert found["cmp1"]["hugepages"] == "waiting-for-reboot"
    assert found["cmp1"]["nova-conf"] == "waiting-for-deploy"
    assert found["ctl1"]["scheduler-filters"] == "waiting-for-deploy"


def test_6_the_host_reboots_and_kolla_deploys_what_site_printed(said):
    named, printed = re.search(r"(?s)Next, commit:(.*)Then run:(.*)", said["site"]).groups()
    deploys = re.findall(r"kolla-ansible .*", printed.replace("/etc/kolla/multinode", "multinode"))
    reboot, *in_manual = manual.commands(STEPS[6])
    assert in_manual == deploys

    run(reboot)
    run(f"git add {' '.join(named.split())}; git commit -m 'Tune cmp1'")
    run('test -z "$(git status --porcelain config novatune)"')
    for command in deploys:
        run(command)
    assert "hugepagesz=1G" in CMP1.run("cat /proc/cmdline")


def test_7_verify_finds_all_in_sync():
    verify, enable = manual.commands(STEPS[7])
    # As the manual says, the restarted services may not have reported yet.
    run(f"for try in 1 2 3 4 5; do {verify} && exit; sleep 20; done; exit 1")
    run(enable)
    found = verdicts()
    assert state("verify.json")["skipped"] == []
    assert {status for checks in found.values() for status in checks.values()} == {"in-sync"}
    assert {"hugepages", "libvirt", "nova-conf", "placement", "prometheus"} <= set(found["cmp1"])
    assert found["cmp1"]["hugetlbfs"] == "in-sync"
    assert {"scheduler-code", "scheduler-filters"} <= set(found["ctl1"])
    assert service_status() == "enabled"


def test_8_the_server_runs_on_the_planned_cpus_and_on_hugepages():
    beside.add_image(SUBSTITUTIONS["IMAGE"])
    follow(8)
    server = openstack("server show first")
    assert (server["status"], server["OS-EXT-SRV-ATTR:host"]) == ("ACTIVE", "cmp1")

    # By the kernel's account, and not by Nova's or libvirt's.
    process = process_of(server)
    threads = CMP1.run(f"grep -hE '^(Name|Cpus_allowed_list):' {process}/task/*/status")
    allowed = re.findall(r"Name:\s+(.*)\nCpus_allowed_list:\s+(.*)", threads)
    vcpus = sorted(sorted(cpus(text)) for name, text in allowed if name.startswith("CPU "))
    assert vcpus == [[cpu] for cpu in sorted(planned_cpus("dedicated"))], threads
    assert all(cpus(text) <= planned_cpus("dedicated") for _, text in allowed), threads
    assert pages_of(server, GIB_IN_KIB) == 2


def test_a_server_runs_on_the_second_page_size_through_our_mount():
    run("openstack flavor create 2m --vcpus 1 --ram 128 --disk 1 --property hw:mem_page_size=2MB")
    run("openstack server create --flavor 2m --image IMAGE --network NETWORK --wait second")
    server = openstack("server show second")
    assert server["status"] == "ACTIVE"
    assert pages_of(server, 2048) == 64
    assert "/dev/novatune_hugepages2M/libvirt/qemu/" in CMP1.run(f"cat {process_of(server)}/maps")


def test_the_plugin_judged_that_server_inside_the_container():
    version = state("plan.json")["scheduler"]["external_version"]
    mounts = CTL1.run("docker inspect --format '{{json .Mounts}}' nova_scheduler")
    assert any(version in mount["Source"] for mount in json.loads(mounts))

    log = scheduler_log()
    server = openstack("server show first")
    request = re.search(rf"(req-\S+) .*Starting to schedule for instances: .*{server['id']}", log)[
        1
    ]
    for name in ("NUMATopologyFilter", "ExternalFilter"):
        assert re.search(rf"{request} .*Filter {name} returned 1 host", log)


def test_the_plugin_refuses_a_host_by_what_kollas_prometheus_has_measured():
    """The filter `pages` of our overlay passes a host without data, whatever its minimum."""
    pages = int(CMP1.run("cat /sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages"))
    minimum = "--property external_scheduler_filter_pages_minimum"
    create = manual.commands(STEPS[8])[-1].removesuffix("first")
    run("openstack server delete --wait first second")
    run(f"openstack aggregate create {minimum}={pages + 1} all")
    run("openstack aggregate add host all cmp1")

    run(create + "refused", status=1)
    assert "pages refuses 1 of 1 hosts" in scheduler_log()

    run(f"openstack aggregate set {minimum}={pages} all")
    run(create + "admitted")


def test_the_commands_of_the_rollouts_page_deploy_a_change():
    """As `rollout` runs them: under `sh -e`, with no virtual environment active."""
    commands = manual.rollout_commands()
    intent = ETC_KOLLA / "host_vars/cmp1.yml"
    intent.write_text(intent.read_text().replace("memory_mb: auto", "memory_mb: 4864"))
    run("ansible-playbook -i multinode novatune.compute.configure")
    for name in ("check", "deploy"):
        script = commands[f"novatune_rollout_{name}_command"]
        sh(f"export NOVATUNE_HOST=cmp1\n{script}", activated=False)

    assert run("git log -1 --stat").count("config/nova/cmp1/nova-compute.conf") == 1
    in_container = CMP1.run("docker exec nova_compute cat /etc/nova/nova.conf")
    assert "reserved_host_memory_mb = 4864" in in_container
