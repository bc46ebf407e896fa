"""Old kernels, hosts with other services, lost memory, and reserves that are usual."""

import json
import re
from dataclasses import replace

import pytest

from plugins.plugin_utils.base import filters
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.refresh import refreshed
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.knobs.memory.knob import MEMORY
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from tests.support.guests import Domain
from tests.support.machines import GIB, NODE, Machine
from tests.support.planning import SHARED_FILE, plan, section

JAMMY, NOBLE = "5.15.0-130-generic", "6.8.0-51-generic"
AUTO = {
    "dedicated_percent": 100,
    "reserved_memory_mb": "auto",
    "hugepages": [{"size": "1G", "pages": "auto"}],
}
TOO_SMALL = "reserved-memory-too-small"


def pages(planned):
    return MEMORY.of(planned.tuning).pools[0].pages


def guests(count, **more):
    return tuple(Domain(number, **more) for number in range(count))


def reserve(mb):
    return {SHARED_FILE: f"[DEFAULT]\nreserved_host_memory_mb = {mb}\n"}


def booted(machine, planned):
    """The survey once the host runs that plan's arguments."""
    args = list(planned.tuning.kernel_args)
    pools = {(node, GIB): count for node, count in pages(planned).items()}
    survey = replace(machine, cmdline=" ".join(args), pools=pools).survey()
    survey["kernel"] |= {"own_boot_args": args, "foreign_boot_args": []}
    return survey


class TestKernelsThatTakeOnlyATotal:
    @pytest.mark.parametrize("gib", [(126, 128), (128, 126), (64, 66, 62, 64)])
    @pytest.mark.parametrize("old", [{"release": JAMMY}, {"processor": "power"}])
    def test_auto_gives_every_node_what_the_smallest_has_room_for(self, gib, old):
        machine = Machine(dict(enumerate(gib)), 4)
        most = pages(plan(machine, **AUTO))
        assert len(set(most.values())) > 1
        planned = plan(replace(machine, **old), **AUTO)
        assert pages(planned) == dict.fromkeys(most, min(most.values()))
        assert planned.tuning.kernel_args[-1] == f"hugepages={min(most.values()) * len(gib)}"
        assert "hugepages-evened" not in planned.codes("note")

    def test_a_large_loss_is_named(self):
        planned = plan(Machine({0: 64, 1: 128}, release=JAMMY), **AUTO)
        assert "pages: {0: " in planned.message("note", "hugepages-evened")

    def test_no_total_spares_a_node(self):
        intent = AUTO | {"dedicated_percent": None, "cpu_dedicated_set": "17-31,49-63"}
        assert plan(Machine(release=JAMMY), **intent).codes("error") == {"kernel-too-old"}

    @pytest.mark.parametrize("asked", [41, {0: 21, 1: 20}])
    def test_the_first_nodes_get_the_rest_of_a_total(self, asked):
        planned = plan(Machine(release=JAMMY), hugepages=[{"size": "1G", "pages": asked}])
        assert (pages(planned), planned.tuning.kernel_args[-1]) == ({0: 21, 1: 20}, "hugepages=41")
        assert planned.host.planned.pages == {(0, GIB): 21, (1, GIB): 20}

    @pytest.mark.parametrize("asked", ["auto", 40, 41, {0: 8, 1: 8}])
    def test_a_newer_kernel_asks_for_no_reboot(self, asked):
        intent = AUTO | {"hugepages": [{"size": "1G", "pages": asked}]}
        machine = Machine({0: 126, 1: 128}, release=JAMMY)
        before = plan(machine, **intent)
        after = plan(booted(replace(machine, release=NOBLE), before), **intent)
        assert after.tuning.kernel_args == before.tuning.kernel_args
        assert (pages(after), after.host.impact.takes) == (pages(before), "restart")

    def test_the_next_change_on_a_newer_kernel_goes_by_node(self):
        machine = Machine({0: 126, 1: 128}, release=JAMMY)
        survey = booted(replace(machine, release=NOBLE), plan(machine, **AUTO))
        changed = plan(survey, **AUTO | {"reserved_memory_mb": "64G"})
        assert changed.tuning.kernel_args[-1].startswith("hugepages=0:")


@pytest.mark.parametrize(
    ("percent", "lost_gib", "kept"), [(50, 2, True), (50, 4, False), (100, 1, False)]
)
def test_auto_pages_stay_if_a_kernel_takes_a_little_more_and_the_reserve_is_whole(
    percent, lost_gib, kept
):
    intent = AUTO | {"dedicated_percent": percent, "reserved_memory_mb": "16G"}
    before, smaller = (
        plan(Machine({0: 128, 1: 128}), **intent),
        Machine({0: 128 - lost_gib, 1: 128}),
    )
    anew = pages(plan(smaller, **intent))
    assert anew[0] < pages(before)[0]
    assert pages(plan(booted(smaller, before), **intent)) == (pages(before) if kept else anew)


class TestOtherServices:
    ALL_IN_ONE = {"group_names": ["compute", "control", "network"]}  # noqa: RUF012

    @pytest.mark.parametrize(
        "group", ["control", "network", "monitoring", "ceph-control", "ceph_mon", "mgrs"]
    )
    def test_an_auto_reserve_stays_and_gets_a_warning(self, group):
        planned = plan(None, None, {"group_names": ["compute", group]}, audited=True, **AUTO)
        assert planned.codes("warning") - {"host-cpus-too-few"} == {"services-unreserved"}
        alone = plan(None, None, {"group_names": ["compute"]}, audited=True, **AUTO)
        assert (planned.tuning.edit, pages(planned)) == (alone.tuning.edit, pages(alone))
        assert not alone.codes("warning")

    @pytest.mark.parametrize(("given", "added"), [("auto", 26624), ("8G", 8192), (0, 0)])
    def test_their_share_comes_on_request(self, given, added):
        machine = Machine({0: 512}, 4)
        planned = plan(
            machine, None, self.ALL_IN_ONE, audited=True, service_memory_mb=given, **AUTO
        )
        assert MEMORY.of(planned.tuning).reserved_mb == 4096 + 6 * 512 + added
        assert planned.codes("warning") == {"host-cpus-too-few"}

    def test_a_reserve_by_hand_must_cover_them(self):
        short = plan(None, reserve(8192), self.ALL_IN_ONE, audited=True)
        assert "26624 for control services, network" in short.message("warning", TOO_SMALL)
        assert not plan(None, reserve(32768), self.ALL_IN_ONE, audited=True).findings

    def test_they_need_cpus_too(self):
        intent = {"dedicated_percent": 100}
        message = plan(None, None, self.ALL_IN_ONE, **intent).message(
            "warning", "host-cpus-too-few"
        )
        assert "novatune_reserved_cpus to 10" in message
        assert not plan(None, None, self.ALL_IN_ONE, reserved_cpus=10, **intent).codes("warning")


class TestLostMemory:
    WHOLE, LESS = Machine(), Machine({0: 128, 1: 112})

    def surveyed(self, *machines):
        text = None
        for machine in machines:
            text = refreshed(machine.survey(), text)
        return json.loads(text)

    def test_auto_pages_do_not_follow_it_however_often_it_is_surveyed(self):
        planned = plan(self.surveyed(self.WHOLE, self.LESS, self.LESS), **AUTO)
        assert planned.refused
        assert (
            "236 GiB of memory (126 on node 0, 110 on node 1), and an earlier survey found 252"
            in (planned.message("error", "memory-lost"))
        )

    @pytest.mark.parametrize("intent", [{}, {"reserved_memory_mb": "auto"}])
    def test_any_other_host_is_named(self, intent):
        planned = plan(self.surveyed(self.WHOLE, self.LESS), reserve(8192), audited=True, **intent)
        assert [f.code for f in planned.findings if f.severity != "note"] == ["memory-lost"]
        assert not planned.refused

    def test_a_repair_ends_it(self):
        assert self.surveyed(self.WHOLE, self.LESS, self.WHOLE) == self.WHOLE.survey()

    def test_a_survey_that_cannot_read_memory_forgets_nothing(self):
        blind = replace(self.LESS, extra={f"{NODE}/node1/meminfo": None})
        assert "former_memory_kb" in self.surveyed(self.WHOLE, self.LESS, blind, self.LESS)

    @pytest.mark.parametrize("size", ["236G", "240G"])
    def test_the_smaller_host_may_be_meant_but_not_a_still_smaller(self, size):
        survey = self.surveyed(self.WHOLE, self.LESS)
        assert pages(plan(survey, expected_memory_mb=size, **AUTO)) == pages(
            plan(self.LESS, **AUTO)
        )
        assert plan(Machine({0: 112, 1: 112}), expected_memory_mb=size, **AUTO).refused

    def test_a_low_expectation_hides_no_loss(self):
        assert plan(self.surveyed(self.WHOLE, self.LESS), expected_memory_mb="128G", **AUTO).refused

    @pytest.mark.parametrize(
        ("before", "after", "lost"),
        [
            (WHOLE, replace(WHOLE, drift_kb=-2 * GIB), False),  # a crash kernel
            (Machine({0: 1024}, drift_kb=16 * GIB), Machine({0: 1024}), False),  # no more pages
            (WHOLE, Machine(dict.fromkeys(range(4), 64), 8), False),  # sub-NUMA clustering
            (Machine({0: 64, 1: 16}, cpuless=(1,)), Machine({0: 64}), False),  # a GPU
            (Machine({0: 768, 1: 768}), Machine({0: 768, 1: 736}), True),
            (WHOLE, Machine({0: 128, 1: 0}), True),
        ],
    )
    def test_what_counts_as_a_loss(self, before, after, lost):
        assert ("former_memory_kb" in self.surveyed(before, after)) == lost

    @pytest.mark.parametrize(
        ("machine", "settings", "named"),
        [
            (LESS, {}, True),
            (Machine({0: 128, 1: 16}), {}, True),
            (Machine({0: 64, 1: 64}), {}, False),
            (LESS, {"novatune_expected_memory_mb": "236G"}, False),
        ],
    )
    def test_against_its_twins(self, machine, settings, named):
        surveys = {"a": dump(self.WHOLE.survey()), "b": dump(machine.survey())}
        hosts = [InventoryHost("a", {}), InventoryHost("b", settings)]
        repository = Repository(surveys, OverlayTree(reserve(8192)))
        fleet = plan_fleet(hosts, [], repository)
        audit_fleet(fleet, hosts, [], list(surveys), repository)
        assert [f.code for f in fleet.hosts["b"].findings.items] == ["host-differs"] * named


class TestTheReserve:
    TIB = Machine({0: 512, 1: 512}, 32)

    @pytest.mark.parametrize(("mb", "count"), [(4096, 0), (8192, 15), (16384, 40), (32768, 90)])
    def test_a_usual_one_gets_no_warning(self, mb, count):
        machine = replace(self.TIB, guests=guests(count, mb=8192))
        assert not plan(machine, reserve(mb), audited=True).findings

    def test_novas_default_is_too_little_for_any_host(self):
        assert "to 4096." in plan(self.TIB, audited=True).message("warning", TOO_SMALL)

    @pytest.mark.parametrize(
        ("machine", "intent", "words"),
        [
            (replace(TIB, guests=guests(60)), {}, "its 60 guests"),
            (TIB, {"flavors": [{"name": "m", "vcpus": 4, "ram": "8G"}]}, "guests of flavor m"),
            (
                Machine({0: 64}, guests=guests(50, mb=512)),
                {"reserved_memory_mb": "auto"},
                "novatune_reserved_memory_mb: auto",
            ),
        ],
    )
    def test_guests_or_flavors_need_more_and_the_advice_is_enough(self, machine, intent, words):
        message = plan(machine, reserve(8192), audited=True, **intent).message("warning", TOO_SMALL)
        assert words in message
        advised = {"reserved_memory_mb": re.search(r"_mb to (\d+)\.$", message)[1]}
        after = plan(machine, reserve(8192), audited=True, **intent | advised)
        assert not after.refused
        assert TOO_SMALL not in after.codes("warning")

    def test_one_tiny_flavor_does_not_speak_for_all(self):
        flavors = [{"name": f"m{n}", "vcpus": n, "ram": f"{n * 4}G"} for n in (1, 8, 16)]
        planned = plan(self.TIB, reserve(16384), audited=True, flavors=flavors)
        assert not planned.host.findings.items

    @pytest.mark.parametrize("more", [{"dedicated_percent": 100}, {"cpu_dedicated_set": "999"}])
    def test_a_staged_or_refused_host_is_not_told_to_set_what_it_has_set(self, more):
        planned = plan(Machine(guests=guests(2)), audited=True, reserved_memory_mb="auto", **more)
        assert planned.host.status != "ok"
        assert TOO_SMALL not in planned.codes("warning")


class TestUsualHandTuning:
    NUMA = section(f"enabled_filters = {','.join(filters.DEFAULT)},NUMATopologyFilter")
    PAGED = Machine(pools={(0, GIB): 100, (1, GIB): 100})

    def warnings(self, machine, overlay):
        overlays = reserve(8192) | {"nova.conf": overlay}
        return plan(machine, overlays, audited=True).codes("warning")

    @pytest.mark.parametrize(
        ("machine", "overlay"),
        [
            (None, "[DEFAULT]\nvcpu_pin_set = 4-63\n[libvirt]\nlive_migration_flag = x\n"),
            (None, f"{NUMA}[compute]\ncpu_shared_set = 0,32\ncpu_dedicated_set = 1-31,33-63\n"),
            (None, NUMA.replace("ComputeCapabilitiesFilter,", "")),
            (Machine(pools={(0, 2048): 128}), ""),
            (replace(PAGED, guests=guests(3, node=0, page_kb=GIB)), NUMA),
        ],
    )
    def test_what_does_no_harm_gets_no_warning(self, machine, overlay):
        assert not self.warnings(machine, overlay)

    def test_what_does_harm_keeps_it(self):
        mixed = replace(self.PAGED, guests=(Domain(1, node=0, page_kb=GIB), Domain(2)))
        assert self.warnings(mixed, self.NUMA) == {"ordinary-guests-on-hugepages"}
        split = f"{self.NUMA}[compute]\ncpu_dedicated_set = 4-63\n"
        assert self.warnings(None, split) == {"core-split"}
        assert self.warnings(None, self.NUMA.replace("ComputeFilter,", "")) == {"filter-missing"}
