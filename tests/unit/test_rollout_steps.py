import contextlib
import itertools
import random
import re
from dataclasses import replace

import pytest

from plugins.module_utils.host import HostError
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.cloud import mark
from plugins.plugin_utils.cloud.mark import Mark
from plugins.plugin_utils.cloud.nova import Migration, UnansweredError
from plugins.plugin_utils.destinations import cpusets
from plugins.plugin_utils.destinations.members import Offer
from plugins.plugin_utils.host.guests import Census
from tests.support.rollout import IN_SYNC, PLATFORM, TRIAL, Killed, cloud, domain, refusal

GIB = 1 << 20
PAGES = {"pages_mb": {GIB: 200 * 1024}}


@pytest.fixture
def sim():
    return cloud()


@pytest.fixture
def hci():
    return cloud(roles=("ceph",), osds=True)


def changes(sim):
    return [event for event in sim.events if not event.startswith("disable")]


def test_the_order_of_the_steps(hci):
    states = ["active+clean+scrubbing+deep", "active+clean+inconsistent", "active+degraded"]
    hci.after_event = lambda event: event == "deploy" and hci.ceph.update(pgs=states.pop())
    hci.meanwhile = lambda: "deploy" in hci.events and hci.ceph.update(pgs=states.pop())
    assert hci.roll() is None
    assert hci.events[0] == "disable a"
    assert changes(hci) == [
        *("before", "live-migration web b", "set-group", "reboot"),
        *("deploy", "unset-group", "after", "enable a"),
    ]
    assert not states


@pytest.mark.parametrize("cold", [False, True])
def test_a_run_that_is_killed_after_any_change_resumes(cold):
    for count in itertools.count(1):
        sim = cloud(roles=("ceph",), osds=True)
        sim.guest("db", status="SHUTOFF" if cold else "ACTIVE")

        def kill(event, sim=sim, count=count):
            if len(sim.events) == count and event != "enable a":
                raise Killed

        sim.after_event = kill
        try:
            sim.roll(cold_migration=cold)
            break
        except Killed:
            assert "[rollout-running]" in refusal(sim, run="two")
        sim.dead.add("one")
        assert sim.roll("two", cold_migration=cold) is None
        assert (sim.hosts["a"].enabled, sim.ceph["noout"], sim.servers("a")) == (True, False, [])
        assert (sim.events.count("reboot"), len(sim.records)) == (1, 2)
        assert sim.guests["db"].status == ("SHUTOFF" if cold else "ACTIVE")
        assert {"before", "deploy", "after"} <= set(sim.events)
    assert count > 18


@pytest.mark.parametrize("theirs", [{"reason": "mine"}, {"enabled": True, "reason": None}])
@pytest.mark.parametrize("moment", ["before", "live-migration web b", "reboot", "deploy", "after"])
def test_a_host_that_someone_takes_is_left_to_them(sim, moment, theirs):
    sim.after_event = lambda event: event == moment and sim.set("a", **theirs)
    assert sim.roll().code == "rollout-host-taken"
    assert sim.events[-1] == moment


def test_a_host_that_was_disabled_since_the_schedule_is_not_taken(sim):
    sim.set("a", enabled=False, reason="fan")
    assert "now disabled (fan)" in refusal(sim)


def test_two_runs_that_start_together_do_not_both_go_on(sim):
    sim.host("c")
    rival = Mark("before", "two", "0").reason
    sim.after_event = lambda event: sim.set("c", enabled=False, reason=rival)
    tickets, found = sim.begin()
    assert (tickets, found[0].code, sim.hosts["a"].enabled) == ({}, "rollout-running", True)


def test_a_run_elsewhere_is_taken_over_only_by_name_and_then_stops(sim):
    first = sim.passage()
    assert "take_over=one" in refusal(sim, run="two", take_over="other")
    sim.passage("two", take_over="one")
    with pytest.raises(HostError, match="run two"):
        first.before()
    assert "before" not in sim.events


@pytest.mark.parametrize(
    "left", [Mark("drain", "old", "0", failure="no"), Mark("reboot", "one", "0")]
)
def test_no_further_host_goes_while_one_is_left(sim, left):
    sim.host("c")
    sim.set("c", enabled=False, reason=left.reason)
    assert "[rollout-unfinished]" in refusal(sim)
    assert sim.begin(queued=["c"])[0]


@pytest.mark.parametrize(
    ("about", "words", "moves_cold"),
    [
        ({"status": "SHUTOFF"}, "is shut off", True),
        ({"specs": {"resources:VGPU": "1"}}, "has a GPU", True),
        (
            {"specs": {"hw:tpm_version": "2.0"}, "status": "PAUSED"},
            "is paused and has a TPM",
            False,
        ),
        ({"specs": {"accel:device_profile": "x"}}, "has an accelerator", False),
        ({"status": "ERROR"}, "is in the state ERROR", False),
        ({"status": "SUSPENDED"}, "is in the state SUSPENDED", False),
        ({"task": "image_snapshot"}, "is busy", False),
    ],
)
def test_a_guest_that_cannot_move_live_stops_it_by_name(sim, about, words, moves_cold):
    sim.guest("odd", **about)
    assert f"odd (odd) {words}" in refusal(sim)
    if moves_cold:
        assert sim.roll(cold_migration=True) is None
        assert {"migration odd b", "confirm odd", "live-migration web b"} <= set(sim.events)
    else:
        assert words in refusal(sim, cold_migration=True)


def test_a_guest_that_is_being_deleted_is_waited_for(sim):
    sim.guest("going", task="deleting")
    sim.domains("a", domain("going"))
    sim.meanwhile = lambda: sim.guests.pop("going")
    assert sim.begin()[0]


def test_a_tenants_unconfirmed_resize_is_never_confirmed(sim):
    passage = sim.passage(cold_migration=True)
    sim.guest("grown", "b", status="VERIFY_RESIZE")
    sim.records.append(Migration("9", "grown", "resize", "finished", "a", "b"))
    with pytest.raises(HostError, match="grown awaits the confirmation"):
        passage.drain(sim.known())
    sim.set("a", enabled=True)
    assert "grown awaits the confirmation" in refusal(sim)


def test_a_record_that_was_never_closed_holds_nothing_up(sim):
    sim.records.append(Migration("9", "web", "live-migration", "accepted", "b", "a"))
    assert sim.roll() is None


@pytest.mark.parametrize("census", [Census((domain("ghost"),)), Census(gaps=("docker is silent",))])
def test_libvirt_must_agree_that_the_host_is_empty(sim, census):
    member, census = sim.fleet["a"], replace(census, platform=PLATFORM)
    sim.fleet["a"] = replace(member, census=census)
    assert "libvirt" in refusal(sim)
    sim.fleet["a"] = member
    sim.after_event = lambda _: sim.fleet.update(a=replace(member, census=census))
    assert (sim.roll().code, "reboot" in sim.events) == ("host-not-empty", False)


def test_a_guest_that_arrives_late_is_moved_too_or_stops_the_reboot(sim, hci):
    sim.after_event = lambda event: event == "live-migration web b" and sim.guest("late")
    assert (sim.roll(), sim.guests["late"].host) == (None, "b")
    hci.after_event = lambda event: event == "set-group" and hci.guest("late")
    assert (hci.roll().code, "reboot" in hci.events) == ("host-not-empty", False)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda sim: sim.set("b", up=False), "not in service"),
        (lambda sim: sim.set("b", enabled=False), "not in service"),
        (lambda sim: sim.set("b", zone="far"), "another zone"),
        (lambda sim: sim.host("b", 4095, offer=PAGES), "too little ordinary memory"),
        (lambda sim: sim.guest("full", "b", 62000), "too little ordinary memory"),
        (lambda sim: sim.inventories["b"].pop("VCPU"), "too little VCPU"),
        (lambda sim: sim.guest("web", specs={"hw:mem_page_size": "1GB"}), "too few hugepages"),
        (lambda sim: sim.guest("web", specs={"trait:CUSTOM_X": "required"}), "the trait CUSTOM_X"),
        (lambda sim: sim.fleet.update(b=replace(sim.fleet["b"], offer=None)), "no other host"),
    ],
)
def test_no_room_stops_it_before_the_host_is_disabled(sim, spoil, reason):
    spoil(sim)
    assert f"No host has room for web (web), 4096 MiB ({reason}" in refusal(sim)


def test_guests_on_pages_take_no_ordinary_memory(sim):
    sim.host("b", 4096, offer=PAGES)
    sim.guest("resident", "b", 100 * 1024, specs={"hw:mem_page_size": "large"})
    sim.guest("paged", "a", 100 * 1024, specs={"hw:mem_page_size": "any"})
    assert "paged (paged)" in refusal(sim)
    sim.domains("a", domain("paged", page_kb=GIB))
    assert sim.begin()[0]


def test_overcommit_is_opt_in(sim):
    sim.host("b", 3000)
    assert refusal(sim)
    assert sim.roll(memory_ratio=1.5) is None


def test_overcommit_ends_where_the_guard_would_refuse(sim):
    sim.host("b", 3000, offer={"guarded": True})
    sim.ratios["MEMORY_MB"] = 1.0
    assert "too little ordinary memory" in refusal(sim, memory_ratio=1.5)


def test_an_aggregate_counts_only_where_the_source_is_in_it(sim):
    sim.guest("web", specs={"aggregate_instance_extra_specs:ssd": "true"})
    sim.metadata["a"] = {("ssd", "true")}
    assert "another aggregate" in refusal(sim)
    sim.metadata.clear()
    assert sim.begin()[0]


@pytest.mark.parametrize("policy", ["affinity", "anti-affinity"])
def test_server_groups(sim, policy):
    sim.groups["g"] = policy
    sim.guest("web", groups=("g",))
    sim.guest("twin", "a" if policy == "affinity" else "b", groups=("g",))
    assert policy in refusal(sim)
    sim.groups["g"] = f"soft-{policy}"
    assert sim.begin()[0]


def test_the_hosts_of_a_batch_share_the_room_and_offer_none(sim):
    sim.host("b", 6000)
    sim.host("c")
    sim.guest("db", "c")
    assert "c: No host has room for db" in refusal(sim, "a", "c")


def test_guests_are_packed_tightly_where_spreading_fails(sim):
    sim.host("b", 6000)
    sim.host("c", 4096)
    for name in ("x", "y"):
        sim.guest(name, memory_mb=3000)
    assert sim.roll() is None
    assert [server.id for server in sim.servers("c")] == ["web"]


def test_finished_hosts_are_filled_first_and_those_that_wait_for_a_reboot_last(sim):
    sim.host("b", 5000)
    sim.host("staged", 6000, takes="reboot", staged=True)
    sim.host("waiting", takes="reboot")
    sim.refusing = {"b", "staged"}
    assert sim.roll() is None
    assert [record.destination for record in sim.records] == ["b", "staged", "waiting"]


@pytest.mark.parametrize("seed", range(40))
def test_no_destination_ever_gets_more_than_its_ordinary_memory(seed):
    rng, sim = random.Random(seed), cloud()
    for name in "bcd":
        sim.host(name, rng.randrange(16, 40) * 1024, offer=rng.choice([None, PAGES]))
    for number in range(rng.randrange(10)):
        sim.guest(f"g{number}", memory_mb=rng.choice([1, 2, 4, 8]) * 1024)

    def spare(host):
        return sim.fleet[host].offer.ordinary_mb - sum(s.memory_mb for s in sim.servers(host))

    def tenant_boots(event):
        host = rng.choice("bcd")
        if event.startswith("live") and not event.endswith(host):
            sim.guest(f"new{len(sim.events)}", host, rng.randrange(spare(host) + 1))

    sim.after_event = tenant_boots
    error = sim.roll()
    assert min(map(spare, "bcd")) >= 0
    assert error.code == "guest-has-no-room" if sim.servers("a") else error is None


@pytest.mark.parametrize(
    ("trouble", "code", "tries"),
    [
        ({"failing": {"web"}}, "migration-failed", 1),
        ({"stuck": True}, "migration-failed", 1),
        ({"refusing": {"b", "c"}}, "guest-has-no-room", 2),
    ],
)
def test_a_drain_that_fails_leaves_the_host_disabled_with_the_cause(sim, trouble, code, tries):
    sim.host("c")
    vars(sim).update(trouble)
    assert (sim.roll().code, len(sim.records), sim.guests["web"].host) == (code, tries, "a")
    left = mark.read(sim.hosts["a"].reason)
    assert (left.step, "web (web)" in left.failure) == ("drain", True)


def test_a_failed_command_is_shown_by_its_output_and_tried_again(sim):
    assert sim.roll(deploy_command="false hunter2").code == "rollout-command-failed"
    assert "it said this" in sim.said[-1]
    assert "hunter2" not in f"{sim.said}{sim.hosts}"
    sim.events.clear()
    assert (sim.roll("two"), changes(sim)) == (None, ["deploy", "after", "enable a"])


def test_ceph_is_asked_before_the_drain_and_again_before_the_reboot(hci):
    hci.ceph["stoppable"] = False
    assert "8 PGs would be offline" in refusal(hci)
    hci.ceph |= {"stoppable": True, "mons": ["A.example.org"]}
    hci.after_event = lambda event: hci.ceph.update(stoppable=False)
    assert (hci.roll().code, hci.ceph["noout"], hci.booted) == ("ceph-not-ready", False, set())
    assert "mon ok-to-stop A.example.org" in hci.ceph["calls"]


def test_an_osd_that_stays_down_keeps_noout_and_stops_the_rollout(hci):
    hci.ceph["down"] = [0, 4]
    assert str(hci.roll()).endswith(
        ": osd.4 is down. See `ceph status`, and run again once Ceph has recovered."
    )
    assert (hci.ceph["noout"], mark.read(hci.hosts["a"].reason).noout) == (True, True)
    hci.ceph["down"] = [0]
    assert (hci.roll("two"), hci.ceph["noout"]) == (None, False)


CEPH_FAULTS = [
    ({"down": ["mgr"]}, "there is no active manager"),
    ({"mgr_hangs": True}, "gave no answer in 120 s"),
    ({"mons": ["a", "b", "c"], "down": ["c"]}, "mon.c is out of quorum"),
    ({"pg_ready": False}, "the figures are stale"),
]


@pytest.mark.parametrize("takes", ["drain", "reboot"])
@pytest.mark.parametrize(("fault", "words"), CEPH_FAULTS)
def test_a_ceph_that_is_not_whole_keeps_the_host_in_service(hci, fault, words, takes):
    hci.fleet["a"] = replace(hci.fleet["a"], takes=takes)
    hci.ceph |= fault
    assert re.search(rf"{words}.* \[ceph-not-ready\]", refusal(hci))


@pytest.mark.parametrize(("fault", "words"), CEPH_FAULTS)
def test_clean_figures_do_not_count_while_ceph_is_not_whole(hci, fault, words):
    hci.after_event = lambda event: event == "reboot" and hci.ceph.update(fault)
    error = hci.roll()
    assert (error.code, words in str(error)) == ("ceph-not-ready", True)
    assert (hci.ceph["noout"], hci.hosts["a"].enabled) == (True, False)


def test_a_manager_that_fails_over_is_waited_for(hci):
    hci.ceph["mgr_hangs"] = True
    hci.meanwhile = lambda: hci.ceph.update(mgr_hangs=False)
    assert hci.roll() is None


@pytest.mark.parametrize(
    ("moment", "last"),
    [
        ("disable a", "before"),
        ("live-migration db b", "live-migration db b"),
        ("live-migration web b", "live-migration web b"),
        ("reboot", "reboot"),
    ],
)
def test_a_stop_waits_for_what_is_under_way_and_the_next_run_resumes(sim, moment, last):
    sim.guest("db")
    sim.after_event = lambda event: event == moment and setattr(sim, "stop_asked", True)
    assert (sim.roll().code, changes(sim)[-1]) == ("rollout-stopped", last)
    assert not any(server.task for server in sim.guests.values())
    with pytest.raises(HostError, match=r"rollout\.stop asks for a stop"):
        sim.begin(run="two")
    sim.stop_asked, sim.after_event = False, lambda event: None
    assert (sim.roll("two"), sim.events.count("reboot")) == (None, 1)


def test_a_host_that_is_deployed_is_finished_before_the_stop(sim):
    sim.after_event = lambda event: event == "deploy" and setattr(sim, "stop_asked", True)
    assert (sim.roll(), sim.hosts["a"].enabled) == (None, True)


def test_the_commands_are_tried_while_the_host_is_in_service(sim):
    assert "check_command exited 1" in refusal(sim, check_command="false")
    said = refusal(sim, deploy_command="true\nif hunter2; fi")
    assert ("deploy_command has a syntax error in line 2" in said, "hunter2" in said) == (
        True,
        False,
    )
    sim.events.clear()
    assert (sim.roll(check_command="check"), sim.events[:2]) == (None, ["check", "disable a"])


@pytest.mark.parametrize("arrives", [True, False])
def test_a_migration_that_got_no_answer_is_not_asked_for_again(sim, arrives):
    sent, migrate = [], sim.migrate

    def unanswered(*arguments, live):
        sent.append(arguments)
        if arrives:
            migrate(*arguments, live=live)
        raise UnansweredError("compute answered 504")

    sim.migrate = unanswered
    with contextlib.nullcontext() if arrives else pytest.raises(UnansweredError):
        assert sim.roll() is None
    assert (len(sent), sim.guests["web"].host) == (1, "b" if arrives else "a")


@pytest.mark.parametrize("arrives", [True, False])
def test_nor_is_a_confirmation(sim, arrives):
    sent, confirm = [], sim.confirm

    def unanswered(uuid):
        sent.append(uuid)
        if arrives:
            confirm(uuid)
        raise UnansweredError("compute answered 504")

    sim.confirm = unanswered
    sim.guest("web", status="SHUTOFF")
    error = sim.roll(cold_migration=True)
    assert (sent, error and error.code) == (["web"], None if arrives else "migration-failed")


def test_an_operators_own_noout_stays(hci):
    hci.ceph["noout"] = True
    assert (hci.roll(), hci.ceph["noout"]) == (None, True)


def test_osds_that_crush_does_not_know_stop_it(hci):
    hci.ceph["host"] = "z"
    assert "[ceph-unusable]" in refusal(hci)


def test_the_reboot_and_its_trial(sim):
    sim.guests.clear()
    passage, impossible = sim.passage(), TRIAL | {"possible": False, "reason": "it is on RAID"}
    assert passage.prepare_boot(new_args=False, pending=False, trial=TRIAL) == (False, False)
    assert passage.prepare_boot(new_args=False, pending=True, trial=impossible) == (True, False)
    assert passage.prepare_boot(new_args=True, pending=False, trial=TRIAL) == (True, True)
    armed = TRIAL | {"phase": "armed"}
    assert passage.prepare_boot(new_args=False, pending=False, trial=armed) == (True, True)
    with pytest.raises(HostError, match=r"on RAID.*allow_no_trial"):
        passage.prepare_boot(new_args=True, pending=False, trial=impossible)
    with pytest.raises(HostError, match="old kernel arguments"):
        passage.prepare_boot(new_args=True, pending=False, trial=TRIAL | {"phase": "fell-back"})
    assert passage.trial_wanted == "required"
    passage.settings = replace(passage.settings, allow_no_trial=True)
    assert passage.trial_wanted == "if_possible"
    assert passage.prepare_boot(new_args=True, pending=False, trial=impossible) == (True, False)


@pytest.mark.parametrize(
    "status", ["unknown", "drifted", "waiting-for-deploy", "waiting-for-reboot"]
)
def test_only_a_host_in_sync_passes(sim, status):
    passage = sim.passage()
    check = {"name": "hugepages", "status": status, "planned": "8", "live": "7"}
    assert not passage.judge({"status": status, "checks": []}, last_try=False)
    with pytest.raises(HostError, match=rf"hugepages is {status} \(planned 8, live 7\)"):
        passage.judge({"status": status, "checks": [check]}, last_try=True)
    sim.set("a", up=False)
    assert not passage.judge(IN_SYNC, last_try=False)


@pytest.mark.parametrize("status", ["unknown", "drifted"])
def test_a_switch_that_polls_elsewhere_stops_no_rollout(sim, status):
    check = {"name": "pmd-cpus", "status": status, "planned": "7", "live": "1"}
    passage, other = sim.passage(), check | {"name": "ksm"}
    assert not passage.judge({"status": status, "checks": [check, other]}, last_try=False)
    assert passage.judge({"status": status, "checks": [check]}, last_try=True)


def shared(*cpus):
    return {"floating": frozenset(cpus), "confines": True}


@pytest.mark.parametrize("new_nova", [False, True])
def test_shared_sets_that_differ_are_warned_of_where_nova_keeps_the_old(new_nova):
    sim = cloud(offer=shared(0, 1))
    sim.host("b", offer=shared(2, 3))
    sim.guest("fitted", specs={"hw:numa_nodes": "1"})
    sim.new_nova = new_nova
    texts = [finding.text for finding in sim.begin()[1]]
    assert len(texts) == (not new_nova)
    assert all("on CPUs 0-1 here and on CPUs 2-3 on b" in text for text in texts)
    assert all(text.endswith("reboot: web (web).") for text in texts)

    sim.host("alike", 5000, offer=shared(0, 1))
    del sim.guests["fitted"]
    sim.roll()
    assert sim.guests["web"].host == ("b" if new_nova else "alike")


@pytest.mark.parametrize(
    ("guest", "confines", "codes"),
    [
        (domain("web", {0, 1}), True, ["guest-cpuset-stale"]),
        (domain("web"), True, ["guest-cpuset-stale"]),
        (domain("web", {2}), False, ["guest-cpuset-stale"]),
        (domain("web", {2, 3}), True, []),
        (domain("web", {2}, node=0), True, []),
        (domain("web"), False, []),
        (domain("other"), True, ["guest-cpuset-unknown"]),
    ],
)
def test_a_moved_guests_cpus_are_compared_with_its_new_host(guest, confines, codes):
    findings = Findings("b")
    offer = Offer(0, floating=frozenset({2, 3}), confines=confines)
    cpusets.compare_after(["web"], Census((guest,)), offer, findings)
    assert [finding.code for finding in findings.items] == codes
