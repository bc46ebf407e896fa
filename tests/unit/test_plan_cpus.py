from dataclasses import replace

import pytest

from plugins.plugin_utils.knobs.cpus.knob import CPUS
from tests.support.machines import CPU, NODE, Machine
from tests.support.planning import OUR_FILE, SHARED_FILE, plan

SMALL = Machine(cores_per_node=4)  # node 0 has 0-3,8-11


def sets(planned):
    cpus = planned.document["cpus"]
    return cpus["host"], cpus["shared"], cpus["dedicated"]


def test_no_intent_changes_nothing_whatever_the_host_and_the_overlays():
    planned = plan(Machine(extra={"/sys": None}), {SHARED_FILE: "not ini"})
    assert not planned.findings
    assert not planned.tuning.kernel_args
    assert set(planned.written.values()) == {None}


@pytest.mark.parametrize(
    ("intent", "expected"),
    [
        ({"dedicated_percent": 100}, ("0,4,8,12", "", "1-3,5-7,9-11,13-15")),
        ({"dedicated_percent": 0}, ("0,4,8,12", "1-3,5-7,9-11,13-15", "")),
        ({"dedicated_percent": 99}, ("0,4,8,12", "1,5,9,13", "2-3,6-7,10-11,14-15")),
        (
            {"dedicated_percent": 50, "reserved_spread": False},
            ("0-1,8-9", "2,4-5,10,12-13", "3,6-7,11,14-15"),
        ),
        (
            {"dedicated_percent": 100, "ceph_osds": 2},
            ("0-1,4-5,8-9,12-13", "", "2-3,6-7,10-11,14-15"),
        ),
        ({"dedicated_percent": 100, "reserved_cpus": 0}, ("0,8", "", "1-7,9-15")),
        ({"cpu_dedicated_set": "3,11"}, ("0,4,8,12", "1-2,5-7,9-10,13-15", "3,11")),
        ({"cpu_dedicated_set": "3,11", "cpu_shared_set": []}, ("0-2,4-10,12-15", "", "3,11")),
        (
            {"cpu_dedicated_set": "3,11", "dedicated_percent": 50},
            ("0,4,8,12", "1-2,5-7,9-10,13-15", "3,11"),
        ),
        (
            {"cpu_shared_set": "1,9", "dedicated_percent": 50},
            ("0,4,8,12", "1,9", "2-3,5-7,10-11,13-15"),
        ),
        ({"cpu_shared_set": "1,9"}, ("0,2-8,10-15", "1,9", "")),
    ],
)
def test_sets(intent, expected):
    assert sets(plan(SMALL, **intent)) == expected


def test_surveyed_osds_count_unless_a_number_is_given():
    machine = replace(SMALL, osds=2)
    assert len(CPUS.of(plan(machine, dedicated_percent=0).tuning).host) == 8
    assert len(CPUS.of(plan(machine, dedicated_percent=0, ceph_osds=0).tuning).host) == 4


def test_without_sets_the_reserve_is_a_count():
    assert plan(SMALL, reserved_cpus=3).option("reserved_host_cpus") == ["3"]
    assert plan(SMALL, reserved_cpus="auto", ceph_osds=1).option("reserved_host_cpus") == ["6"]
    assert plan(SMALL, reserved_cpus=3).option("cpu_shared_set") is None


def test_a_pin_set_that_leaves_half_a_core_to_the_host():
    message = plan(Machine(), cpu_dedicated_set="1-63").message("warning", "core-split")
    assert "host CPU 0 shares a core with dedicated CPU 32" in message
    assert "1-31,33-63" in message
    derived = plan(Machine(), dedicated_percent=100, reserved_cpus=1)
    assert derived.option("cpu_dedicated_set") == ["1-31,33-63"]


def test_a_node_without_memory_gets_no_dedicated_cores():
    machine = Machine({0: 64, 1: 0}, 4)
    assert sets(plan(machine, dedicated_percent=100))[1:] == ("5-7,13-15", "1-3,9-11")
    assert "node-without-memory" in plan(machine, cpu_dedicated_set="7,15").codes("warning")


@pytest.mark.parametrize(
    ("intent", "code", "words"),
    [
        (
            {"cpu_dedicated_set": "4-12,^8,15", "cpu_shared_set": "4-12,^8,15"},
            "cpu-sets-overlap",
            "4-7,9-12,15",
        ),
        ({"cpu_dedicated_set": "2-30"}, "cpu-missing", "16-30"),
        ({"cpu_shared_set": "1,16"}, "cpu-missing", "has 0-15"),
        ({"cpu_dedicated_set": "0-3,8-11"}, "cpu-zero-taken", "Take CPUs 0,8 out"),
        ({"cpu_dedicated_set": [], "cpu_shared_set": []}, "variables-conflict", "empty"),
        (
            {"cpu_dedicated_set": "1-7,9-15", "reserved_cpus": 4},
            "host-cpus-too-few",
            "host only 2 threads",
        ),
        ({"dedicated_percent": 50, "reserved_cpus": 15}, "reserved-cpus-too-many", "all 16"),
        ({"reserved_cpus": 16}, "reserved-cpus-too-many", "16 of 16"),
        ({"dedicated_percent": 10}, "no-dedicated-cpus", "10%"),
    ],
)
def test_refusals(intent, code, words):
    planned = plan(SMALL, **intent)
    assert planned.refused
    assert words in planned.message("error", code)


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ({f"{NODE}/node1/cpulist": "0-15"}, "more than one node"),
        ({f"{NODE}/node1/cpulist": "4-6,12-14"}, "7,15 are online but in no node"),
        ({f"{NODE}/node0/cpulist": "0-7", f"{NODE}/node1/cpulist": "8-15"}, "no single node"),
        ({f"{CPU}/cpu1/topology/thread_siblings_list": "1-2"}, "more than one core"),
    ],
)
def test_a_contradictory_description_refuses_only_a_plan_that_needs_it(extra, words):
    machine = replace(SMALL, extra=extra)
    assert words in plan(machine, dedicated_percent=50).message("error", "numa-contradictory")
    assert not plan(machine, nested=True, reserved_memory_mb="auto").refused


class TestOfflineCores:
    asleep = Machine(cores_per_node=8, offline=frozenset(range(32)) - {0, 1, 16, 17})
    managed = {SHARED_FILE: "[libvirt]\ncpu_power_management = true\n"}  # noqa: RUF012
    explicit = {"cpu_dedicated_set": "2-15,18-31", "cpu_shared_set": "1,17"}  # noqa: RUF012

    def test_sets_are_not_derived_from_the_online_cpus(self):
        planned = plan(self.asleep, self.managed, dedicated_percent=100)
        assert "2-15,18-31 are offline" in planned.message("error", "topology-incomplete")

    def test_explicit_sets_still_work(self):
        assert not plan(self.asleep, self.managed, **self.explicit).refused

    @pytest.mark.parametrize(
        "options",
        [
            "",
            "cpu_power_management = true\ncpu_power_management_strategy = governor",
            "cpu_power_management = {{ power }}",
        ],
    )
    def test_nova_takes_offline_dedicated_cpus_only_if_it_manages_their_state(self, options):
        planned = plan(self.asleep, {SHARED_FILE: f"[libvirt]\n{options}\n"}, **self.explicit)
        assert planned.codes("error") == {"cpu-offline"}

    def test_shared_cpus_must_be_online(self):
        planned = plan(self.asleep, self.managed, cpu_dedicated_set="3,19", cpu_shared_set="2,18")
        assert "2,18 are for shared guests" in planned.message("error", "cpu-offline")

    def test_dedicated_cpus_need_one_governor(self):
        names = {3: "performance", 7: "powersave"}
        extra = {f"{CPU}/cpu{cpu}/cpufreq/scaling_governor": name for cpu, name in names.items()}
        machine = replace(SMALL, extra=extra)
        assert plan(machine, self.managed, dedicated_percent=50).codes("error") == {
            "governors-differ"
        }
        assert not plan(machine, dedicated_percent=50).refused


class TestTheOperatorsSets:
    theirs = {SHARED_FILE: "[compute]\ncpu_dedicated_set = '6-7,14-15'\n"}  # noqa: RUF012

    def test_one_explicit_set_leaves_the_other_to_the_operator(self):
        planned = plan(SMALL, self.theirs, cpu_shared_set="1,9")
        assert sets(planned)[1:] == ("1,9", "6-7,14-15")
        assert "cpu_dedicated_set" not in planned.written[OUR_FILE]
        assert plan(SMALL, self.theirs, cpu_shared_set="6,14").codes("error") == {
            "cpu-sets-overlap"
        }

    def test_a_percentage_replaces_both(self):
        planned = plan(SMALL, self.theirs, dedicated_percent=0)
        assert "cpu_dedicated_set =\n" in planned.written[OUR_FILE]
        assert f"{SHARED_FILE}:2" in planned.message("note", "overlay-overridden")

    def test_isolation_follows_them(self):
        assert (
            "nohz_full=6-7,14-15" in plan(SMALL, self.theirs, isolate_cpus=True).tuning.kernel_args
        )

    @pytest.mark.parametrize("value", ["6-7", "2-{{ ansible_facts.processor_nproc - 1 }}"])
    def test_a_reserved_count_beside_them_would_stop_nova(self, value):
        overlays = {SHARED_FILE: f"[compute]\ncpu_dedicated_set = {value}\n"}
        assert f"{SHARED_FILE}:2" in plan(SMALL, overlays, reserved_cpus=2).message(
            "error", "nova-options-clash"
        )


def test_a_reserved_count_comes_out_of_the_operators_pin_set():
    theirs = {SHARED_FILE: "[DEFAULT]\nvcpu_pin_set = 4-7\n"}
    assert plan(SMALL, theirs, reserved_cpus=8).codes("error") == {"reserved-cpus-too-many"}
    assert (
        "VCPUs: 4 threads - 1 reserved = 3"
        in plan(SMALL, theirs, reserved_cpus=1).tuning.arithmetic
    )
