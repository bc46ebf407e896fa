import random
from collections import Counter
from dataclasses import replace

import pytest

from plugins.module_utils.api import ApiError
from plugins.module_utils.host import HostError
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.cloud.mark import Mark
from plugins.plugin_utils.destinations.members import members
from plugins.plugin_utils.glue import runs
from plugins.plugin_utils.host.platform import InstanceStorage
from plugins.plugin_utils.verbs.rebalance import metrics, settings
from plugins.plugin_utils.verbs.rebalance.rule import Load, Rule
from plugins.plugin_utils.verbs.rebalance.run import StopError
from plugins.plugin_utils.verbs.rebalance.settings import Settings
from tests.released import names
from tests.support.machines import Machine
from tests.support.planning import HOST, plan
from tests.support.rebalance import Loaded
from tests.support.rollout import Killed, domain

DAY = 24 * 60


@pytest.fixture
def sim():
    """`big` is to go from `a` to `c`."""
    sim = Loaded(a=90, b=40, c=20)
    sim.busy_guest("big", 20)
    sim.busy_guest("small", 10)
    return sim


@pytest.fixture
def two_hot(sim):
    sim.loaded_host("d", 80)
    sim.busy_guest("other", 10, "d")
    return sim


def change(sim, guest, **changes):
    sim.guests[guest] = replace(sim.guests[guest], **changes)


def test_the_busiest_guest_goes_to_the_coolest_host(sim):
    line = "big (big) 20.0 a 90% -> 70% c 20% -> 40%"
    assert line in sim.rebalance(dry=True)
    assert sim.events == []
    assert line in sim.rebalance()
    assert sim.moves == ["big c"]


def test_a_second_run_does_not_act_on_the_same_load(sim):
    sim.rebalance()
    assert "a stays at 90%. A guest has just come or gone" in sim.rebalance()
    assert sim.moves == ["big c"]


def test_a_cool_cloud_is_left_alone(sim):
    assert "No host is above 95%. The hottest is a, at 90%." in sim.rebalance(hot_percent=95)
    assert sim.moves == []


def test_a_guest_that_would_make_any_host_hot_stays(sim):
    sim.busy_guest("huge", 51)
    sim.rebalance()
    assert sim.moves == ["big c"]


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"specs": {"hw:cpu_policy": "dedicated"}}, "pinned"),
        ({"specs": {"hw:cpu_policy": "mixed"}}, "pinned"),
        ({"metadata": {"novatune_rebalance": "False"}}, "opted out"),
        ({"metadata": {"novatune_rebalance": "never"}}, "opted out"),
        ({"locked": True}, "locked"),
        ({"status": "VERIFY_RESIZE"}, "cannot move live"),
        ({"specs": {"pci_passthrough:alias": "gpu:1"}}, "cannot move live"),
        ({"task": "image_snapshot"}, "cannot move live"),
        ({"status": "PAUSED"}, "too idle to help"),
        ({"domain": "instance-new"}, "load unknown"),
    ],
)
def test_guests_that_stay(sim, changes, why):
    change(sim, "big", **changes)
    sim.busy_guest("small", 1, metadata={"novatune_rebalance": "yes"})
    reasons = Counter([why, "too idle to help"])
    output = sim.rebalance()
    assert all(f"{reason}: {count}" in output for reason, count in reasons.items()), output
    assert sim.moves == []


@pytest.mark.parametrize("seen", [(), (domain("big", devices=("0000:3b:02.0",)),)])
def test_only_the_survey_shows_that_a_guest_has_no_device(sim, seen):
    sim.domains("a", domain("small"), *seen)
    sim.rebalance()
    assert sim.moves == ["small c"]


@pytest.mark.parametrize("soft", ["", "soft-"])
@pytest.mark.parametrize(
    ("policy", "host", "move"), [("affinity", "a", "small c"), ("anti-affinity", "c", "big b")]
)
def test_no_move_breaks_a_server_group(sim, soft, policy, host, move):
    sim.groups["g"] = soft + policy
    change(sim, "big", groups=("g",))
    sim.guest("twin", host, groups=("g",))
    sim.rebalance()
    assert sim.moves == [move]


def test_a_guest_that_is_locked_at_the_last_moment_stays(sim):
    services = sim.services
    run, sim.services = sim.new_run(), lambda: change(sim, "big", locked=True) or services()
    with pytest.raises(StopError, match="has changed since the run began"):
        run.carry_out()
    assert sim.moves == []


@pytest.mark.parametrize("status", ["completed", "error"])
@pytest.mark.parametrize(("minutes", "move"), [(DAY - 1, "small c"), (DAY + 1, "big c")])
def test_a_guest_rests_for_a_day(sim, status, minutes, move):
    sim.earlier("big", "b", "a", minutes, status)
    sim.rebalance()
    assert sim.moves == [move]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda sim: sim.set("c", enabled=False),
        lambda sim: sim.set("c", up=False),
        lambda sim: sim.set("c", zone="far"),
        lambda sim: sim.loaded_host("c", 20, ordinary_mb=1024),
        lambda sim: sim.loaded_host("c", 20, on={"storage": InstanceStorage("qcow2", None)}),
        lambda sim: sim.loaded_host("c", 20, takes="reboot"),
        lambda sim: sim.surveyed("c", minutes_ago=16),
        lambda sim: sim.reading.loads.pop("c"),
        lambda sim: sim.earlier("gone", "elsewhere", "c", 2),
        lambda sim: sim.earlier("gone", "elsewhere", "c", 60, "error"),
    ],
)
def test_a_doubtful_host_gets_no_guest(sim, spoil):
    spoil(sim)
    sim.rebalance()
    assert sim.moves == ["big b"]


def test_a_host_that_is_still_to_be_drained_takes_a_guest_if_no_other_can(sim):
    sim.set("b", enabled=False)
    sim.loaded_host("c", 20, takes="drain", staged=True)
    sim.rebalance()
    assert sim.moves == ["big c"]


def test_a_disabled_host_gives_no_guest(sim):
    sim.set("a", enabled=False)
    sim.rebalance()
    assert sim.moves == []


def test_an_old_nova_moves_no_guest_to_another_cpu_set(sim):
    sim.new_nova = False
    for name, percent, cpus in (("b", 40, {1}), ("c", 20, {2})):
        sim.loaded_host(name, percent, offer={"floating": frozenset(cpus), "confines": True})
    assert "another set of shared CPUs" in sim.rebalance()
    assert sim.moves == []


def test_the_one_fit_host_is_found_among_many_cooler_ones(sim):
    sim.set("c", enabled=False)
    for number in range(50):
        sim.loaded_host(f"full{number}", 1, ordinary_mb=0)
    sim.rebalance()
    assert sim.moves == ["big b"]


def test_both_hosts_need_consent(two_hot):
    output = two_hot.rebalance(consenting=["a", "b"])
    assert "d stays at 80%. novatune_allow_migration is not true for it." in output
    assert two_hot.moves == ["big b"]


def test_limit_chooses_the_hosts_that_give(two_hot):
    assert "a stays" not in two_hot.rebalance(sources=["d"])
    assert two_hot.moves == ["other c"]


def test_the_budget_goes_to_the_hottest(two_hot):
    assert "d stays at 80%. The run's budget is used up" in two_hot.rebalance(max_moves=1)
    assert two_hot.moves == ["big c"]


@pytest.mark.parametrize("dry", [True, False])
def test_a_move_counts_for_the_next(two_hot, dry):
    two_hot.loaded_host("c", 0, ordinary_mb=6000)
    assert "d 80% -> 70% b 40% -> 50%" in two_hot.rebalance(dry)


def test_a_host_that_nova_refuses_is_not_tried_again(two_hot):
    two_hot.refusing.add("c")
    two_hot.rebalance()
    assert two_hot.moves == ["big c", "big b", "other b"]


def test_it_gives_up_after_eight_refusals(sim):
    for number in range(10):
        sim.loaded_host(f"x{number}", 1)
    sim.refusing.update(sim.fleet)
    assert "Nova has refused 8 hosts" in sim.rebalance()
    assert len(sim.moves) == 8


def test_it_stops_at_the_first_failed_move(two_hot):
    two_hot.failing.add("big")
    with pytest.raises(HostError, match=r"migration of big .* ended as error"):
        two_hot.rebalance()
    assert two_hot.moves == ["big c"]


@pytest.mark.parametrize(
    ("mark", "moves"),
    [
        (Mark("reboot", "far-1", "0"), []),
        (Mark("reboot", "dead-1", "0"), ["big c"]),
        (Mark("reboot", "far-1", "0", failure="It failed."), ["big c"]),
    ],
)
def test_it_does_nothing_while_a_rollout_runs(sim, mark, moves):
    sim.dead.add("dead-1")
    sim.set("b", enabled=False, reason=mark.reason)
    assert ("A rollout has b at the step reboot" in sim.rebalance()) == (not moves)
    assert sim.moves == moves


@pytest.mark.parametrize(
    ("meanwhile", "why"),
    [
        (lambda s: s.set("b", enabled=False, reason=Mark("drain", "r", "0").reason), "A rollout"),
        (lambda s: s.earlier("theirs", "b", "e", 0), "Someone else has just asked"),
        (lambda s: s.set("d", enabled=False), "or its host has changed"),
        (lambda s: change(s, "other", task="rebooting"), None),
        (lambda s: s.dead.add("one"), "The playbook was ended"),
        (lambda s: setattr(s, "clock", 601), "The load was read over ten minutes ago"),
    ],
)
def test_it_looks_again_before_each_move(two_hot, meanwhile, why):
    two_hot.after_event = lambda _: meanwhile(two_hot)
    output = two_hot.rebalance()
    assert (why or "cannot move live: 1") in output
    assert two_hot.moves == ["big c"]


def test_of_two_runs_that_ask_for_one_guest_the_second_stops(two_hot):
    def too_late(server, host, *, live):
        change(two_hot, server.id, task="migrating")
        raise ApiError("compute answered 409")

    two_hot.migrate = too_late
    assert "Someone else has just begun to work on big" in two_hot.rebalance()


def test_after_a_kill_nova_ends_the_move_and_the_next_run_waits_for_it(two_hot):
    def kill(_):
        raise Killed

    two_hot.after_event, services = kill, dict(two_hot.hosts)
    with pytest.raises(Killed):
        two_hot.rebalance()
    two_hot.after_event = lambda _: None
    assert "No guest is moved. Nova is moving big (big)." in two_hot.rebalance()
    two_hot.world().sleep(1)
    two_hot.rebalance()
    assert (two_hot.moves, two_hot.hosts) == (["big c", "other b"], services)


def test_a_record_that_stayed_open_holds_nothing_up(sim):
    sim.earlier("small", "b", "a", 60, "queued")
    sim.rebalance()
    assert sim.moves == ["big c"]


def test_one_controller_runs_one_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def is_free(work="one cloud"):
        with runs.alone(work, keep_out=True) as is_alone:
            return is_alone

    with runs.alone("one cloud", keep_out=False):
        assert is_free()
    with runs.alone("one cloud", keep_out=True):
        assert (is_free(), is_free("another cloud")) == (False, True)
    assert is_free()


def test_only_runs_that_are_known_to_live_hold_it_up():
    place = runs.this_run().partition("-")[0]
    noted = {f"{place}-1-": "alive", f"{place}-99999999-1": "dead", "far-1-1": "unknown"}
    assert runs.others_here(noted | {f"{runs.this_run()}-1": "ours"}) == ["alive"]


def test_only_the_hosts_that_matter_are_surveyed(sim):
    for number in range(50):
        sim.loaded_host(f"x{number:02}", 45)
    run = sim.new_run()
    assert (run.to_survey(), run.hot(), run.rule.loads) == ([], ["a"], sim.reading.loads)
    for name in sim.fleet:
        sim.surveyed(name, minutes_ago=6)
    assert sim.new_run().to_survey() == ["a", "b", "c", "x00"]
    assert sim.new_run(hot_percent=95).to_survey() == []
    assert sim.events == []


@pytest.mark.parametrize(
    ("query", "value", "why"),
    [
        ("host age", "181", "node_cpu_seconds_total is stale, with no sample in 180 s"),
        ("host age", None, "node_cpu_seconds_total is missing or stale"),
        ("0-3", "NaN", "too few samples"),
        ("guest age", "181", "cpu_time_seconds_total is stale"),
        ("guest age", None, "cpu_time_seconds_total is missing or stale"),
        ("guest age", "180", None),
    ],
)
def test_it_does_nothing_on_missing_or_stale_metrics(query, value, why):
    sim = Loaded()
    for name in "ab":
        sim.loaded_host(name, 0, offer={"floating": frozenset(range(4))}, aliases=(name,))
    sim.busy_guest("web", 0)
    answers = {
        "host age": {"a.example.test": "30", "b": "30"},
        "guest age": {"a.example.test": "30"},
        "guest load": {"a.example.test instance-web": "1.5", "b instance-web": "0"},
        "0-3": {"a.example.test": "0.9", "b": "0.1"},
    }
    assert answers.keys() == metrics.queries(sim.fleet.values(), Settings()).keys()
    answers[query].pop("a.example.test")
    answers[query] |= {"a.example.test": value} if value else {}
    sim.reading = metrics.read(sim.fleet.values(), answers, Settings())
    assert (why or "1.5 a 90% -> 52% b 10% -> 48%") in sim.rebalance()
    assert sim.moves == ([] if why else ["web b"])


def test_a_host_gets_the_load_of_its_hostname_before_that_of_its_name_in_the_inventory():
    fleet = members(plan(Machine().survey() | {"hostname": "node7"}).fleet, {}, []).values()
    answers = {query: {"node7": "0.1", HOST: "0.9"} for query in metrics.queries(fleet, Settings())}
    assert metrics.read(fleet, answers, Settings()).loads[HOST].percent == 10


@pytest.mark.parametrize("seed", range(30))
def test_no_move_makes_a_host_hot(seed):
    rng = random.Random(seed)
    loads = {f"h{n}": Load(rng.uniform(30, 100), rng.choice((8, 64, 256))) for n in range(12)}
    guests = {host: {f"{host}-{n}": rng.uniform(0, 8) for n in range(5)} for host in loads}
    rule = Rule(dict(loads), [], Settings(max_moves=rng.randrange(1, 6)))
    made = rule.run(loads, guests.get, lambda _: rng.random() < 0.7)
    assert 0 < len(made) == len({move.source for move in made}) <= rule.settings.max_moves
    for move in made:
        arrived = sum(other.busy_cpus for other in made if other.destination == move.destination)
        before = loads[move.destination]
        assert before.percent + 100 * arrived / before.cpus <= 70 < 75 < loads[move.source].percent


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("hot_percent", 0.75, "a percentage from 1 to 100"),
        ("hot_percent", 60, "Lower the ceiling"),
        ("max_moves", -1, "a whole number"),
        ("window", "5m]) or vector(1", "s, m, h or d"),
        ("prometheus_url", "http://admin:secret@host", "is wrong: write a URL"),
    ],
)
def test_bad_settings(key, value, words):
    findings = Findings("")
    settings.parse({settings.PREFIX + key: value}, findings)
    (error,) = findings.errors
    assert words in error.text


def test_the_role_specifies_the_settings_with_their_defaults():
    specs, findings = names.variables("rebalance"), Findings("")
    assert specs.keys() == {settings.CONSENT, *(settings.PREFIX + k for k in settings.CONVERTERS)}
    defaults = {name: spec.get("default") for name, spec in specs.items()}
    assert (settings.parse(defaults, findings), findings.items) == (Settings(), [])
    assert not settings.consents(defaults, findings)
