"""The operator's job, from the survey to a pinned guest. Each test goes on where the last ended.

cmp1 and cmp2 keep their guests on Ceph, and cmp3 on its own disk. All have an OSD and a monitor.
"""

import shlex

import pytest

from tests.cloud import deploy
from tests.cloud.nodes import CMP2, CMP3, CTL1
from tests.cloud.repository import Repository
from tests.cloud.servers import Server, create_image

# The most that two CPUs allow.
SHARED, DEDICATED = "0", "1"
CHANGE = {"novatune_cpu_shared_set": SHARED, "novatune_cpu_dedicated_set": DEDICATED}
PINNED = {"name": "pinned", "vcpus": 1, "ram": 128, "disk": 1, "page_size": "small"}
PINNED |= {"id": "p1", "cpu_policy": "dedicated", "emulator_threads": "share"}
# openstacksdk misreads the first two, and Glance takes nothing but text.
PROPERTIES = {"hw_vif_multiqueue_enabled": True, "hw_boot_menu": False, "hw_pmu": False}
SOON = "--extra-vars=novatune_rollout_ceph_timeout=20s"
VCPU = "CPU 0/TCG"


@pytest.fixture(scope="module")
def repository(api, tmp_path_factory):
    return Repository.create(tmp_path_factory.mktemp("job"))


@pytest.fixture(scope="module")
def image(api):
    return create_image(api, "tiny", os_distro="none", hw_vif_multiqueue_enabled="false")


@pytest.fixture(scope="module")
def flavor(api):
    small = {"name": "small", "vcpus": 1, "ram": 128, "disk": 1}
    return api("compute", "/flavors", {"flavor": small})["flavor"]["id"]


@pytest.fixture(scope="module")
def guests(api, image, flavor):
    hosts = {"web": "cmp1", "db": "cmp2", "scratch": "cmp3"}
    servers = [Server(api, name, image, flavor, host=host) for name, host in hosts.items()]
    return {server.name: server.wait_until_booted() for server in servers}


def services(api):
    return {s["host"]: s for s in api("compute", "/os-services?binary=nova-compute")["services"]}


def disabled(api):
    found = services(api).items()
    return {host: s["disabled_reason"] for host, s in found if s["status"] == "disabled"}


def set_service(api, host, reason=None):
    body = {"status": "disabled", "disabled_reason": reason} if reason else {"status": "enabled"}
    api("compute", f"/os-services/{services(api)[host]['id']}", body, "PUT")


def inventories(api, host):
    (provider,) = api("placement", f"/resource_providers?name={host}")["resource_providers"]
    return api("placement", f"/resource_providers/{provider['uuid']}/inventories")["inventories"]


def statuses(repository, host):
    checks = repository.state("verify.json")["hosts"][host]["checks"]
    return {check["name"]: check["status"] for check in checks}


def test_survey_sees_the_guests(repository, guests):
    repository.run("survey")
    for server in guests.values():
        census = repository.state(f"guests/{server.host}.json")
        seen = [(guest["uuid"], guest["title"], guest["running"]) for guest in census["guests"]]
        assert (seen, census["gaps"]) == ([(server.id, server.name, True)], [])
    assert repository.state("survey/cmp1.json")["ceph_osds"] == 1


def test_capacity_drains_no_host_whose_guests_have_no_like_storage(api, repository):
    repository.run("capacity")
    (pool,) = repository.state("capacity.json")["aggregates"].values()
    assert (pool["action"], pool["drain"]) == ("in", ["cmp1"])
    memory = inventories(api, "cmp1")["MEMORY_MB"]
    assert pool["resources"]["MEMORY_MB"]["capacity"] == 3 * (memory["total"] - memory["reserved"])
    assert [pool["resources"][name]["used"] for name in ("VCPU", "MEMORY_MB")] == [3, 384]

    repository.run("capacity", "--extra-vars", "{novatune_capacity_keep: [cmp1, cmp2]}")
    (pool,) = repository.state("capacity.json")["aggregates"].values()
    assert pool["drain"] == []
    assert "a guest fits on no other host" in " ".join(pool["notes"])


def test_a_change_under_guests_is_staged(repository):
    repository.set("group_vars/compute", **CHANGE)
    repository.set("group_vars/nova-scheduler", novatune_flavors=[PINNED])
    output = repository.run("site")
    assert "0 planned, 3 staged" in output
    assert list(repository.files("overlays")) == ["nova/nova-scheduler.conf"]

    deploy.deploy(CTL1, repository.overlays)
    repository.run("verify", status=2)
    assert statuses(repository, "ctl1") == {"scheduler-filters": "in-sync"}
    for check in ("nova-conf", "guests", "placement"):
        assert statuses(repository, "cmp1")[check] == "waiting-for-deploy"


def test_a_guest_on_a_local_disk_is_not_moved_to_ceph(api, repository, guests):
    output = repository.run("rollout", "--limit", "cmp3", status=2)
    assert "[guest-has-no-room]" in output
    assert "another kind of guest storage: 2" in output
    assert (disabled(api), guests["scratch"].moves) == ({}, [])


def test_a_guest_on_ceph_is_not_moved_to_a_local_disk(api, repository, guests):
    set_service(api, "cmp2", "repairs")
    try:
        output = repository.run("rollout", "--limit", "cmp1", status=2)
        assert "[guest-has-no-room]" in output
        assert "another kind of guest storage: 1" in output
        assert (disabled(api), guests["web"].moves) == ({"cmp2": "repairs"}, [])
    finally:
        set_service(api, "cmp2")


def test_a_dead_manager_stops_the_rollout(api, repository, guests):
    """`ceph status` goes on showing clean placement groups, and at first an active manager."""
    CTL1.run("stop", "ceph-mgr", "KILL")
    try:
        output = repository.run("rollout", "--limit", "cmp1", SOON, status=2)
    finally:
        CTL1.run("start", "ceph-mgr")
    assert "[ceph-not-ready]" in output
    assert "no active manager" in output
    assert (disabled(api), guests["web"].moves) == ({}, [])


def test_rollout_drains_to_the_like_host_and_restarts_nova(api, repository, guests):
    # With no change ahead of it, cmp3 would be the first choice.
    repository.set("host_vars/cmp3", **dict.fromkeys(CHANGE))
    repository.run("rollout", "--limit", "cmp1")
    assert guests["web"].moves == [("live-migration", "cmp1", "cmp2", "completed")]
    assert guests["web"].settled()["status"] == "ACTIVE"
    assert disabled(api) == {}
    assert f"cpu_dedicated_set = {DEDICATED}" in repository.overlay("cmp1")
    assert [inventories(api, "cmp1")[name]["total"] for name in ("VCPU", "PCPU")] == [1, 1]


def test_a_monitor_that_stays_down_stops_the_rollout(api, repository):
    stop = shlex.join([*CMP2.prefix, "stop", "ceph-mon", "KILL"])
    in_quorum = shlex.join([*CTL1.prefix, "sh", "-c", "ceph mon stat | grep 'quorum.*cmp2'"])
    hook = f"{stop}; while {in_quorum}; do sleep 2; done"
    repository.set("host_vars/cmp2", novatune_rollout_before_command=hook)
    try:
        output = repository.run("rollout", SOON, status=2, ANSIBLE_STRATEGY="free")
    finally:
        CMP2.run("start", "ceph-mon")
    assert "[ceph-not-ready]" in output
    assert "mon.cmp2 is out of quorum" in output
    assert "FAILED at after" in disabled(api)["cmp2"]


def test_the_rollout_resumes_once_the_monitor_is_back(api, repository):
    repository.run("rollout", ANSIBLE_STRATEGY="free")
    assert disabled(api) == {}


def test_moved_guests_run_on_the_shared_cpus_and_still_have_their_disks(guests):
    for server in (guests["web"], guests["db"]):
        assert server.moves[-1] == ("live-migration", "cmp2", "cmp1", "completed")
        assert server.threads()[VCPU] == {SHARED}
    guests["web"].boot_again()


def test_flavors_makes_what_is_declared_once(api, repository, image, flavor):
    declared = {"name": "tiny", "properties": PROPERTIES}
    repository.set("group_vars/all", novatune_images=[declared], novatune_tag_existing_flavors=True)

    output = repository.run("flavors", "--check", "--diff")
    assert "+hw:emulator_threads_policy: share" in output
    assert api("compute", "/os-aggregates")["aggregates"] == []

    repository.run("flavors")
    aggregates = api("compute", "/os-aggregates")["aggregates"]
    assert {entry["name"]: sorted(entry["hosts"]) for entry in aggregates} == {
        "novatune-pinned": ["cmp1", "cmp2"],
        "novatune-unpinned": ["cmp1", "cmp2", "cmp3"],
    }
    specs = api("compute", f"/flavors/{flavor}/os-extra_specs")["extra_specs"]
    assert specs == {"aggregate_instance_extra_specs:pinned": "false"}
    wanted = {"os_distro": "none"} | {key: str(value).lower() for key, value in PROPERTIES.items()}
    assert wanted.items() <= api("image", f"/v2/images/{image}").items()

    assert "changed: [" not in repository.run("flavors")

    # The aggregates' filter has waited for that look at the flavors.
    repository.run("configure")
    written = repository.files("overlays")["nova/nova-scheduler.conf"]
    assert b"AggregateInstanceExtraSpecsFilter" in written
    deploy.deploy(CTL1, repository.overlays)


def test_a_pinned_guest_runs_on_the_planned_cpus(api, repository, image):
    threads = Server(api, "pinned", image, PINNED["id"]).wait_until_booted().threads()
    assert threads.pop(VCPU) == {DEDICATED}
    assert set().union(*threads.values()) == {SHARED}

    assert "Hosts: 4 in-sync" in repository.run("verify")
    assert {"nova-conf", "libvirt", "guests", "placement"} <= statuses(repository, "cmp1").keys()


def test_capacity_enables_a_spare(api, repository):
    wanted = [{"name": "novatune-unpinned", "min": 3}, "novatune-pinned"]
    repository.set("group_vars/all", novatune_capacity_aggregates=wanted)
    set_service(api, "cmp3", "spare")
    try:
        output = repository.run("capacity", "--limit", "cmp3")
    finally:
        set_service(api, "cmp3")
    assert "novatune-unpinned 2 of 3" in output
    assert "novatune-pinned" not in output
    pools = repository.state("capacity.json")["aggregates"]
    assert pools["novatune-unpinned"]["enable"] == ["cmp3"]
    pinned = pools["novatune-pinned"]["resources"]["PCPU"]
    assert (pinned["used"], pinned["capacity"]) == (1, 2)


def test_verify_sees_a_nova_that_was_not_restarted(repository):
    repository.set("host_vars/cmp3", novatune_reserved_memory_mb=1024)
    repository.run("configure")
    assert deploy.write_conf(CMP3, "nova-compute", repository.overlays)
    repository.run("verify", "--limit", "cmp3", status=2)
    found = statuses(repository, "cmp3")
    assert (found["nova-conf"], found["placement"]) == ("in-sync", "drifted")


def test_storage_is_unknown_while_nova_runs_on_another_than_its_file_says(repository):
    def storage():
        repository.run("survey", "--limit", "cmp3")
        return repository.state("guests/cmp3.json")["platform"]["storage"]

    assert storage() == {"backend": "qcow2", "pool": None}
    repository.write({"overlays/nova/nova-compute.conf": "[libvirt]\nimages_type = raw\n"})
    assert deploy.write_conf(CMP3, "nova-compute", repository.overlays)
    assert storage() is None
