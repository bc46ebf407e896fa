from dataclasses import replace

import pytest

from plugins.plugin_utils.knobs.memory.knob import MEMORY
from tests.support.machines import GIB, NODE, Machine
from tests.support.planning import OUR_FILE, SHARED_FILE, plan

AUTO = [{"size": "1G", "pages": "auto"}]


def pages(planned):
    return [pool.pages for pool in MEMORY.of(planned.tuning).pools]


def gigantic(counts, **more):
    return [{"size": "1G", "pages": counts, **more}]


def test_an_auto_reserve_is_for_a_host_full_of_typical_guests():
    auto = plan(Machine({0: 64, 1: 64}), reserved_memory_mb="auto")
    assert (
        "4096 for the system + 0 OSDs x 5120 + 26 guests of 4096 MiB x 512 overhead = 17408"
        in "".join(auto.tuning.arithmetic)
    )
    assert auto.option("reserved_host_memory_mb") == ["17408"]
    assert not auto.findings


def test_the_cpus_also_bound_the_number_of_guests():
    planned = plan(Machine({0: 512}, 4), reserved_memory_mb="auto", dedicated_percent=100)
    assert MEMORY.of(planned.tuning).reserved_mb == 4096 + 6 * 512


def test_the_memory_of_nodes_without_cpus_covers_no_reserve():
    machine = Machine({0: 16, 250: 64}, 4, cpuless=(250,))
    assert plan(machine, reserved_memory_mb="20G").codes("error") == {"reserved-memory-too-large"}


def test_unknown_memory_refuses_only_a_plan_that_needs_it():
    machine = Machine(extra={f"{NODE}/node1/meminfo": None})
    assert plan(machine, reserved_memory_mb=8192).codes("error") == {"memory-unknown"}
    assert not plan(machine, dedicated_percent=50).refused


def test_auto_pages_follow_each_nodes_dedicated_share():
    # Each node has 125 GiB and keeps 5. Node 0 dedicates 5 of 15 guest cores, and node 1 all.
    planned = plan(
        cpu_dedicated_set="11-15,17-31,43-47,49-63", reserved_memory_mb="10G", hugepages=AUTO
    )
    assert pages(planned) == [{0: 40, 1: 120}]
    assert "node 0: (128000 - 5120 MiB for the host) x 10/30" in "".join(planned.tuning.arithmetic)


def test_a_total_is_divided_like_the_dedicated_cores():
    assert pages(plan(cpu_dedicated_set="11-15,17-31,43-47,49-63", hugepages=gigantic(40))) == [
        {0: 10, 1: 30}
    ]
    assert pages(plan(hugepages=gigantic(41))) == [{0: 20, 1: 21}]


def test_other_sizes_and_host_pages_come_out_of_auto():
    requests = [*gigantic("auto", host_pages={0: 2}), {"size": "2M", "pages": {1: 1024}}]
    planned = plan(dedicated_percent=100, reserved_memory_mb="10G", hugepages=requests)
    assert pages(planned) == [{0: 120, 1: 118}, {1: 1024}]
    assert planned.option("reserved_huge_pages") == ["node:0,size:1048576,count:2"]


def test_an_unmanaged_reserve_is_left_alone_but_still_gets_its_room():
    planned = plan(dedicated_percent=100, hugepages=AUTO)
    assert planned.option("reserved_host_memory_mb") is None
    assert pages(planned) == pages(
        plan(dedicated_percent=100, hugepages=AUTO, reserved_memory_mb="auto")
    )
    theirs = {SHARED_FILE: "[DEFAULT]\nreserved_host_memory_mb = 51200\n"}
    assert pages(plan(None, theirs, dedicated_percent=100, hugepages=AUTO)) == [{0: 100, 1: 100}]


def test_pages_that_a_service_allocates_are_not_ordinary_memory():
    machine = Machine(pools={(0, 2048): 5120})
    planned = plan(machine, dedicated_percent=100, reserved_memory_mb="10G", hugepages=AUTO)
    assert pages(planned) == [{0: 110, 1: 120}]


def test_our_former_pages_do_not_count_against_the_new_ones():
    booted = Machine(cmdline="hugepagesz=2M hugepages=0:51200", pools={(0, 2048): 51200})
    intent = {"dedicated_percent": 100, "hugepages": AUTO}
    survey = booted.survey()
    survey["kernel"] |= {"own_boot_args": booted.cmdline.split(), "foreign_boot_args": []}
    assert plan(survey, **intent).document == plan(**intent).document


@pytest.mark.parametrize(
    ("machine", "intent", "code", "words"),
    [
        (
            Machine({0: 32, 1: 32}),
            {"hugepages": gigantic({0: 24, 1: 32})},
            "hugepages-do-not-fit",
            "at most 28 pages of 1G",
        ),
        (
            Machine({0: 3, 1: 3}),
            {"hugepages": gigantic({0: 1, 1: 1})},
            "hugepages-do-not-fit",
            "Node 0",
        ),
        (
            Machine({0: 64, 1: 0}),
            {"hugepages": gigantic({1: 1})},
            "hugepages-do-not-fit",
            "has 0 MiB",
        ),
        (None, {"hugepages": gigantic({0: 1, 2: 1})}, "node-missing", "nodes 0, 1"),
        (None, {"hugepages": gigantic(2, host_pages={2: 1})}, "node-missing", "node 2"),
        (None, {"hugepages": gigantic(2, host_pages={0: 2})}, "host-pages-exceed-pool", "gets 1"),
        (
            None,
            {"hugepages": gigantic(240), "reserved_memory_mb": "16G"},
            "ordinary-memory-short",
            "6144 MiB less",
        ),
        (None, {"hugepages": AUTO}, "no-dedicated-cpus", "novatune_dedicated_percent"),
        (
            Machine(page_sizes_kb=(2048,)),
            {"hugepages": gigantic(2)},
            "page-size-missing",
            "from 2M",
        ),
        (Machine(page_sizes_kb=()), {"hugepages": gigantic(2)}, "page-size-unknown", "hugetlbfs"),
        (
            Machine(extra={"/etc/sysctl.d/80-dpdk.conf": "vm.nr_hugepages = 4096"}),
            {"hugepages": gigantic(2)},
            "hugepages-set-elsewhere",
            "/etc/sysctl.d/80-dpdk.conf",
        ),
    ],
)
def test_refusals(machine, intent, code, words):
    planned = plan(machine, **intent)
    assert planned.refused
    assert words in planned.message("error", code)


def test_the_most_that_a_refusal_names_does_fit():
    assert not plan(Machine({0: 32, 1: 32}), hugepages=gigantic({0: 24, 1: 28})).refused
    assert plan(Machine({0: 32, 1: 32}), hugepages=gigantic({0: 24, 1: 29})).refused


def test_ordinary_guests_could_be_placed_on_the_pages():
    planned = plan(hugepages=gigantic(200), reserved_memory_mb="32G")
    message = planned.message("warning", "ordinary-guests-on-hugepages")
    assert "offers 223232 MiB" in message
    assert "only 18432 MiB" in message
    assert "novatune_guard_ordinary_memory" in message


def test_pages_and_cores_on_different_nodes():
    planned = plan(dedicated_percent=50, hugepages=gigantic({0: 8}))
    assert "Node 1 has 14 dedicated threads" in planned.message("warning", "hugepages-mismatch")


def test_like_hosts_get_one_plan():
    intent = {"dedicated_percent": 75, "reserved_memory_mb": "auto", "hugepages": AUTO}
    round_size = {f"{NODE}/node0/meminfo": f"MemTotal: {64 * GIB} kB"}
    a_little_less = {f"{NODE}/node0/meminfo": f"MemTotal: {64 * GIB - 4096} kB"}
    first, second = (replace(Machine(), extra=extra) for extra in (round_size, a_little_less))
    assert plan(first, **intent).document == plan(second, **intent).document


class TestTheOperatorsReservations:
    lines = (
        "[DEFAULT]\nreserved_huge_pages = node:1,size:1GB,count:9\n"
        "reserved_huge_pages = node:0,size:4,count:1000\n"
    )
    ours = gigantic(20, host_pages={0: 2})

    def test_those_of_other_sizes_outlive_our_lines_replacing_an_earlier_files(self):
        assert plan(None, {SHARED_FILE: self.lines}, hugepages=self.ours).option(
            "reserved_huge_pages"
        ) == [
            "node:0,size:4,count:1000",
            "node:0,size:1048576,count:2",
            "node:1,size:1048576,count:0",
        ]

    def test_a_stale_line_in_the_same_file_is_overridden_with_zero(self):
        planned = plan(None, {OUR_FILE: self.lines}, hugepages=self.ours)
        assert planned.option("reserved_huge_pages")[-1] == "node:1,size:1048576,count:0"

    def test_without_host_pages_they_stay(self):
        planned = plan(None, {SHARED_FILE: self.lines}, hugepages=gigantic(20))
        assert planned.option("reserved_huge_pages") is None

    def test_a_fatal_line_refuses_unless_ours_replace_it(self):
        fatal = "[DEFAULT]\nreserved_huge_pages = node:0,size:1G,count:1\n"
        assert plan(None, {OUR_FILE: fatal}, hugepages=self.ours).codes("error") == {
            "nova-option-invalid"
        }
        assert plan(None, {SHARED_FILE: fatal}, hugepages=gigantic(20)).refused
        assert not plan(None, {SHARED_FILE: fatal}, hugepages=self.ours).refused


def test_without_a_reserve_pages_still_leave_the_osds_their_memory():
    planned = plan(Machine(osds=12), hugepages=gigantic(240))
    assert "the 65536 that the host must keep" in planned.message("error", "ordinary-memory-short")


def test_pages_that_another_file_asks_for_count_before_they_are_there():
    def waiting(pages):
        entry = f"menuentry L {{\nlinux /k hugepagesz=1G hugepages={pages}\n}}"
        return plan(Machine(extra={"/boot/grub/grub.cfg": entry}), reserved_memory_mb="auto")

    assert waiting(240).codes("error") == {"ordinary-memory-short"}
    assert waiting("0:100,1:100").codes("warning") == {"ordinary-guests-on-hugepages"}


def test_a_reservation_of_the_operators_that_takes_all_our_pages():
    theirs = {SHARED_FILE: "[DEFAULT]\nreserved_huge_pages = node:0,size:1GB,count:64\n"}
    assert "gets 8" in plan(None, theirs, hugepages=gigantic(16)).message(
        "warning", "host-pages-exceed-pool"
    )
