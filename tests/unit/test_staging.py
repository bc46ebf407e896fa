import json
from dataclasses import replace
from datetime import timedelta

import pytest

from plugins.module_utils.boot.record import PATH as RECORD
from plugins.module_utils.hardware.deployed import PATH as DEPLOYED
from plugins.module_utils.kvm import options as kvm
from plugins.plugin_utils.fleet import work
from plugins.plugin_utils.knobs.memory.knob import MEMORY
from tests.support.guests import READ_AT, Domain
from tests.support.machines import GIB, Machine
from tests.support.planning import HOST, plan
from tests.support.storage import mounted

# Node 0 has CPUs 0-3 and 8-11, and node 1 the rest.
SMALL = Machine({0: 32, 1: 32}, 4)
MIXED = {"cpu_shared_set": "1-3,9-11", "cpu_dedicated_set": "5-7,13-15"}
PAGES = {"hugepages": [{"size": "1G", "pages": {0: 8, 1: 8}}]}
FLOATING = Domain(1, "anywhere")
SHARED = Domain(2, "shared", cpuset="1-3,9-11")
PINNED = Domain(3, "pinned", pins=("7", "15"), emulator="7,15", node=1)
PAGED = replace(SHARED, number=4, title="paged", mb=6144, node=0, page_kb=GIB)
UNKNOWN = {"guests": {}}


def tuned(intent, guests=()):
    """Return the host and its overlays after `site`, a deploy and a reboot."""
    first = plan(SMALL, **intent)
    args = first.tuning.kernel_args
    pools = {
        (n, p.size_kb): count for p in MEMORY.of(first.tuning).pools for n, count in p.pages.items()
    }
    files = {RECORD: json.dumps({"args": args, "replacing": None})}
    files[DEPLOYED] = first.tuning.edit.new_body
    machine = replace(SMALL, cmdline=" ".join(args), pools=pools, extra=files, guests=guests)
    return machine, first.written


def change(old, new, *guests, **options):
    return plan(*tuned(old, guests), **options, **new)


STAGED = {
    "dedicated only": (MIXED, {"dedicated_percent": 100}, SHARED, "pinned guests only"),
    "shut off": (MIXED, {"dedicated_percent": 100}, replace(SHARED, running=False), "shut off)"),
    "pins outside": (MIXED, MIXED | {"cpu_dedicated_set": "5-6,13-14"}, PINNED, "CPUs 7,15,"),
    "no dedicated set": (MIXED, {"cpu_shared_set": "1-3,9-11"}, PINNED, "CPUs 7,15,"),
    "intent removed": (MIXED, {}, PINNED, "CPUs 7,15,"),
    "isolated emulator": (
        MIXED,
        MIXED | {"cpu_dedicated_set": "6-7,14-15"},
        replace(PINNED, emulator="5"),
        "CPUs 5,",
    ),
    "first sets": ({}, MIXED, FLOATING, "CPUs 5-7,13-15 would be dedicated"),
    "shared to dedicated": (
        MIXED,
        {"cpu_shared_set": "1-2,9-10", "cpu_dedicated_set": "3,5-7,11,13-15"},
        SHARED,
        "CPUs 3,11 would be",
    ),
    "shared emulator": (
        MIXED,
        {"dedicated_percent": 100},
        replace(PINNED, emulator="1-3,9-11"),
        "CPUs 1-3,9-11 would be",
    ),
    "isolation": ({}, {"kernel_args": "isolcpus=7,15"}, FLOATING, "CPUs 7,15 would be"),
    "fewer pages": (
        MIXED | PAGES,
        MIXED | {"hugepages": [{"size": "1G", "pages": {0: 5, 1: 11}}]},
        PAGED,
        "node 0 would have 5 pages of 1G where guests use 6",
    ),
    "pages kept for the host": (
        MIXED | PAGES,
        MIXED | {"hugepages": [{"size": "1G", "pages": {0: 8, 1: 8}, "host_pages": {0: 3}}]},
        PAGED,
        "node 0 would have 5 pages",
    ),
    "pages removed": (MIXED | PAGES, MIXED, PAGED, "0 pages of 1G"),
    "ordinary memory": ({}, PAGES, replace(FLOATING, mb=50000), "where guests use 50000"),
    "a node's ordinary memory": ({}, PAGES, replace(FLOATING, mb=28000, node=1), "node 1 would"),
    "reserve": ({}, {"reserved_memory_mb": "32G"}, replace(FLOATING, mb=40000), "ordinary memory"),
    "SMT off": ({}, {"kernel_args": "nosmt"}, replace(FLOATING, vcpus=33), "32 VCPUs"),
    "capped memory": ({}, {"kernel_args": "mem=8G"}, FLOATING, "mem=8G would change"),
    "vcpus": ({}, {"reserved_cpus": 12}, replace(FLOATING, vcpus=17), "16 VCPUs at 4 to 1"),
}


@pytest.mark.parametrize("case", STAGED)
def test_a_change_that_hurts_a_guest_is_staged(case):
    old, new, guest, words = STAGED[case]
    planned = change(old, new, guest)
    assert planned.document["status"] == "staged"
    assert words in planned.message("warning", "host-staged")
    assert f"{guest.name} ({guest.title}" in planned.message("warning", "host-staged")
    assert work.host_jobs(planned.fleet, [HOST])["job_of"] == {}
    assert not work.host_refusals(planned.fleet, [HOST])


@pytest.mark.parametrize("case", STAGED)
def test_the_same_change_goes_through_on_an_empty_host_and_not_on_an_unknown_one(case):
    old, new, _, _ = STAGED[case]
    assert change(old, new).host.status == "ok"
    unknown = change(old, new, given=UNKNOWN)
    assert "no list of them is saved" in unknown.message("warning", "host-staged")


HARMLESS = {
    "nothing": (MIXED | PAGES, MIXED | PAGES, [SHARED, PINNED, PAGED]),
    "dedicated only": (MIXED, {"dedicated_percent": 100}, [PINNED]),
    "unused pins go": (MIXED, MIXED | {"cpu_dedicated_set": "7,15"}, [SHARED, PINNED]),
    "the host's core": (MIXED, MIXED | {"cpu_dedicated_set": "4-7,12-15"}, [SHARED, PINNED]),
    "isolation": (MIXED, MIXED | {"isolate_cpus": True}, [SHARED, PINNED]),
    "sets go": (MIXED, {}, [SHARED]),
    "enough pages": (PAGES, {"hugepages": [{"size": "1G", "pages": {0: 6}}]}, [PAGED]),
    "enough memory": ({}, PAGES | {"reserved_memory_mb": "auto"}, [FLOATING]),
    "enough vcpus": ({}, {"reserved_cpus": 12}, [replace(FLOATING, vcpus=16)]),
    "memory capped before": ({"kernel_args": "mem=64G"}, {"kernel_args": "mem=64G"}, [FLOATING]),
    "a guest with the mixed policy": (
        MIXED,
        MIXED | {"isolate_cpus": True},
        [Domain(pins=("7", "1-3,9-11"), emulator="1-3,7,9-11")],
    ),
    "less overfull": (
        {"reserved_memory_mb": "40G"},
        {"reserved_memory_mb": "32G"},
        [replace(FLOATING, mb=40000)],
    ),
    "a shared guest with a topology": (
        {"cpu_shared_set": "1,9,5"},
        {"cpu_shared_set": "1,9,5", "cpu_dedicated_set": "7,15"},
        [Domain(pins=("5",), node=1), Domain(2, pins=("1,9", "1,9"), node=0)],
    ),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_a_change_that_hurts_nobody_is_not(case):
    old, new, guests = HARMLESS[case]
    planned = change(old, new, *guests, audited=True)
    assert planned.host.status == "ok", planned.findings
    assert "guests-at-risk" not in planned.codes("warning")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {}),
        (MIXED | PAGES, MIXED | PAGES),
        ({}, {"nested": True, "transparent_hugepages": "never", "kernel_args": "iommu=pt"}),
        ({"reserved_memory_mb": "16G"}, {"reserved_memory_mb": "12G"}),
        (MIXED, MIXED | {"isolate_cpus": True, "cpu_dedicated_set": "4-7,12-15"}),
    ],
)
def test_unknown_guests_hold_back_only_what_could_hurt_one(old, new):
    assert change(old, new, given=UNKNOWN).host.status == "ok"


def test_an_old_list_of_an_empty_host_is_not_trusted():
    later = {"now": READ_AT + timedelta(minutes=61)}
    assert "older than" in plan(SMALL, given=later, **MIXED).message("warning", "host-staged")
    for limit in ("2h", "unlimited"):
        assert plan(SMALL, given=later, guests_max_age=limit, **MIXED).host.status == "ok"


def test_like_guests_add_up_and_are_all_named():
    alike = [replace(FLOATING, number=number, vcpus=6) for number in (1, 2, 3)]
    message = change({}, {"reserved_cpus": 12}, *alike).message("warning", "host-staged")
    assert "where guests use 18" in message
    assert all(guest.name in message for guest in alike)


def test_the_operators_ratio_counts():
    busy = replace(SMALL, guests=(replace(FLOATING, vcpus=17),))
    for ratio, status in (("8.0", "ok"), ("2", "staged"), ("{{ kollas }}", "staged")):
        overlays = {"nova.conf": f"[DEFAULT]\ncpu_allocation_ratio = {ratio}\n"}
        assert plan(busy, overlays, reserved_cpus=12).host.status == status


def test_adopting_hand_written_values_changes_nothing_for_guests():
    sets = "[compute]\ncpu_shared_set = 1-3,9-11\ncpu_dedicated_set = 5-7,13-15\n"
    busy = replace(SMALL, guests=(SHARED, PINNED), extra={DEPLOYED: sets})
    for given in ({}, UNKNOWN):
        planned = plan(busy, {"nova.conf": sets}, given=given, **MIXED)
        assert (planned.host.status, planned.host.impact.takes) == ("ok", "nothing")


def test_a_template_is_not_taken_to_be_harmless():
    theirs = {"nova.conf": "[compute]\ncpu_dedicated_set = 4-{{ ansible_facts.n }}\n"}
    busy = replace(SMALL, guests=(PINNED,))
    assert plan(busy, theirs).host.status == "ok"
    assert plan(busy, theirs, **MIXED).host.status == "ok"
    assert plan(busy, theirs, **MIXED | {"cpu_dedicated_set": "5"}).host.status == "staged"
    uncovered = plan(busy, theirs | plan(SMALL, theirs, **MIXED).written)
    assert "cpu_dedicated_set that cannot be read" in uncovered.message("warning", "host-staged")


def test_guests_that_came_after_the_write_are_named_and_hold_nothing_back():
    late = replace(SMALL, guests=(FLOATING,))
    planned = plan(
        late, plan(SMALL, **MIXED).written, audited=True, reserved_memory_mb="9G", **MIXED
    )
    assert planned.host.status == "ok"
    assert "anywhere" in planned.message("warning", "guests-at-risk")


def test_one_harm_to_floating_guests_does_not_excuse_the_other():
    undeployed = plan(SMALL, **MIXED).written
    late = replace(SMALL, guests=(FLOATING,), extra={DEPLOYED: "[DEFAULT]"})
    assert plan(late, undeployed, isolate_cpus=True, **MIXED).host.staged
    assert plan(replace(late, cmdline="isolcpus=5-7,13-15"), **MIXED).host.staged


def test_a_pin_stays_one_when_an_overlay_makes_its_cpu_shared():
    machine, _ = tuned(MIXED, (PINNED,))
    edited = {"nova.conf": "[compute]\ncpu_shared_set = 1-7,9-15\n"}
    at_risk = plan(machine, edited, audited=True).message("warning", "guests-at-risk")
    assert "pinned to CPUs 7,15" in at_risk
    assert plan(machine, edited, **MIXED).host.status == "ok"


@pytest.mark.parametrize(("guest", "staged"), [(PINNED, False), (SHARED, True)])
def test_from_vcpu_pin_set_to_a_dedicated_set(guest, staged):
    legacy = "[DEFAULT]\nvcpu_pin_set = 1-7,9-15\n"
    busy = replace(SMALL, guests=(guest,), extra={DEPLOYED: legacy})
    assert plan(busy, {"nova.conf": legacy}, dedicated_percent=100).host.staged == staged


@pytest.mark.parametrize(
    ("lines", "value", "harmless", "harmful"),
    [
        (
            "[DEFAULT]\ncpu_allocation_ratio = VALUE",
            "8.0",
            {"reserved_cpus": 12},
            {"reserved_cpus": 14},
        ),
        (
            "[DEFAULT]\nreserved_host_memory_mb = VALUE",
            "32768",
            {"reserved_memory_mb": 32768},
            {"reserved_memory_mb": 33000},
        ),
    ],
)
def test_a_template_counts_as_what_it_gave_when_deployed(lines, value, harmless, harmful):
    guest = replace(FLOATING, vcpus=17, mb=40000)
    busy = replace(SMALL, guests=(guest,), extra={DEPLOYED: lines.replace("VALUE", value)})
    theirs = {"nova.conf": lines.replace("VALUE", "{{ ansible_facts.n }}")}
    assert plan(busy, theirs, **harmless).host.status == "ok"
    assert plan(busy, theirs, **harmful).host.status == "staged"


def test_a_templated_shared_set_does_not_put_a_shut_off_guest_everywhere():
    theirs = {"nova.conf": "[compute]\ncpu_shared_set = {{ ansible_facts.cpus }}\n"}
    deployed = {DEPLOYED: "[compute]\ncpu_shared_set = 1-3,9-11"}
    host = replace(SMALL, guests=(replace(SHARED, running=False),), cmdline="isolcpus=7,15")
    for extra in ({}, deployed):
        planned = plan(replace(host, extra=extra), theirs, audited=True)
        assert "guests-at-risk" not in planned.codes("warning")


def test_the_scheduler_is_prepared_for_a_staged_host_and_keeps_its_filter():
    assert "NUMATopologyFilter" in change({}, MIXED, FLOATING).scheduler_text
    assert "NUMATopologyFilter" in change(MIXED, {}, PINNED).scheduler_text


class TestNesting:
    HARM = "take nested virtualisation from guests"
    NESTS = replace(FLOATING, cpu_feature="vmx")
    CANNOT_NEST = replace(FLOATING, number=2, title="plain", cpu_feature="x2apic")

    def host(self, *guests, running="Y", ours=None, theirs=None, arg=None):
        files = {"/sys/module/kvm_intel/parameters/nested": running}
        if ours is not None:
            files[kvm.OUR_FILE] = kvm.our_file("kvm_intel", ours).decode()
        if theirs is not None:
            files["/etc/modprobe.d/kvm.conf"] = f"options kvm-intel nested={theirs}"
        if arg:
            files[RECORD] = json.dumps({"args": [arg], "replacing": None})
        return replace(SMALL, guests=guests, extra=files)

    @pytest.mark.parametrize(
        ("before", "intent"),
        [
            ({}, {"nested": False}),
            ({"ours": True}, {"nested": False}),
            ({"ours": True, "theirs": 0}, {"nested": False}),
            ({"ours": True, "theirs": 0}, {}),
            ({}, {"kernel_args": "kvm-intel.nested=0"}),
            ({"arg": "kvm_intel.nested=1"}, {"kernel_args": "kvm_intel.nested=N"}),
            ({"arg": "kvm_intel.nested=1", "theirs": 0}, {}),
        ],
    )
    def test_every_way_of_switching_it_off_goes_through_and_names_the_guests(self, before, intent):
        planned = plan(self.host(self.NESTS, self.CANNOT_NEST, **before), audited=True, **intent)
        message = planned.message("warning", "guests-at-risk")
        assert f"{self.HARM} that may use it: {self.NESTS.name} (anywhere)." in message
        assert planned.host.status == "ok"
        unharmed = plan(self.host(self.CANNOT_NEST, **before), audited=True, **intent)
        assert "guests-at-risk" not in unharmed.codes("warning")

    @pytest.mark.parametrize("guest", [FLOATING, replace(CANNOT_NEST, running=False)])
    def test_a_guest_whose_cpu_cannot_be_seen_counts(self, guest):
        planned = plan(self.host(guest), audited=True, nested=False)
        assert self.HARM in planned.message("warning", "guests-at-risk")

    @pytest.mark.parametrize(
        ("flags", "nested", "refused"),
        [
            ("pcid, +VMX", False, True),
            ("vmx", False, True),
            ("vmx", True, False),
            ("-vmx,svm", False, False),
        ],
    )
    def test_it_stays_on_while_nova_demands_the_flag(self, flags, nested, refused):
        overlays = {"nova.conf": f"[libvirt]\ncpu_model_extra_flags = {flags}\n"}
        planned = plan(self.host(), overlays, nested=nested)
        assert planned.codes("error") == ({"nesting-required"} if refused else set())

    @pytest.mark.parametrize(
        ("before", "intent"),
        [
            ({"running": "N"}, {"nested": False}),
            ({"running": "N", "ours": True}, {"nested": False}),
            ({"running": "N", "theirs": 0}, {"nested": True}),
            ({"theirs": 0}, {"nested": True}),
            ({"ours": True}, {}),
            ({"ours": False}, {}),
            ({}, {"kernel_args": "kvm_amd.nested=0"}),
        ],
    )
    def test_what_takes_nothing_from_a_guest_goes_through(self, before, intent):
        planned = plan(self.host(FLOATING, **before), audited=True, **intent)
        assert planned.host.status == "ok"
        assert "guests-at-risk" not in planned.codes("warning")

    @pytest.mark.parametrize(
        ("before", "intent"),
        [
            ({"ours": False}, {"nested": False}),
            ({"theirs": 0}, {}),
            ({"arg": "kvm-intel.nested=0"}, {"kernel_args": "kvm-intel.nested=0"}),
        ],
    )
    def test_what_is_written_already_is_a_risk_and_holds_nothing_back(self, before, intent):
        planned = plan(self.host(self.NESTS, **before), audited=True, **intent)
        assert planned.host.status == "ok"
        assert self.HARM in planned.message("warning", "guests-at-risk")

    def test_a_survey_that_lacks_our_option_still_opens(self):
        survey = self.host().survey()
        del survey["nesting"]["own_option"]
        assert plan(survey, nested=False).host.status == "ok"


class TestImpact:
    @pytest.mark.parametrize(
        ("old", "new", "takes", "names"),
        [
            (MIXED | PAGES, MIXED | PAGES, "nothing", []),
            ({}, {"reserved_cpus": 2}, "restart", ["reserved_host_cpus"]),
            (MIXED, {}, "restart", ["cpu_shared_set", "cpu_dedicated_set"]),
            (PAGES, {}, "reboot", ["kernel: hugepages"]),
            ({"kernel_args": "iommu=pt"}, {"kernel_args": "iommu=pt"}, "nothing", []),
            (
                {"kernel_args": "iommu=pt"},
                {"kernel_args": "iommu=off"},
                "reboot",
                ["kernel: iommu"],
            ),
            ({}, {"nested": True}, "restart", ["nested"]),
        ],
    )
    def test_what_changes_and_what_it_takes(self, old, new, takes, names):
        impact = change(old, new).host.impact
        assert (impact.takes, [item.name for item in impact.changes]) == (takes, names)

    def test_capacity_before_and_after(self):
        impact = change(
            {"reserved_cpus": 2}, MIXED | PAGES | {"reserved_memory_mb": 9000}
        ).host.impact
        total_mb = 2 * (SMALL.mem_kb(0) // 1024)
        assert impact.before == (14, 0, total_mb - 512, 0)
        assert impact.after == (6, 6, total_mb - 16384 - 9000, 16384)

    def test_it_lasts_from_the_write_to_the_deploy_and_the_reboot(self):
        intent = MIXED | {"kernel_args": "iommu=pt"}
        machine, overlays = tuned(intent)
        assert plan(SMALL, overlays, **intent).host.impact == plan(SMALL, **intent).host.impact
        assert (
            plan(replace(machine, cmdline="ro"), overlays, **intent).host.impact.takes == "reboot"
        )

    def test_arguments_that_change_the_machine(self):
        assert change({}, {"kernel_args": "nosmt"}).host.impact.after.vcpu == 8
        assert change({}, {"kernel_args": "maxcpus=4"}).host.impact.after.vcpu is None
        assert change({}, {"kernel_args": "mem=8G"}).host.impact.after.ordinary_mb is None

    @pytest.mark.parametrize(
        ("deployed", "is_mounted", "wanted", "changes"),
        [
            ("rbd", False, None, []),
            ("rbd", False, True, [("local storage", "off", "on")]),
            ("rbd", True, True, [("local storage", "off", "on")]),
            ("raw", True, None, [("images_type", "raw", "default")]),
        ],
    )
    def test_storage(self, deployed, is_mounted, wanted, changes):
        survey = replace(SMALL, extra={DEPLOYED: f"[libvirt]\nimages_type = {deployed}"}).survey()
        impact = plan(mounted(survey) if is_mounted else survey, local_storage=wanted).host.impact
        assert list(impact.changes) == changes
        assert impact.takes == ("restart" if changes else "nothing")

    def test_a_written_change_that_guests_have_come_under_takes_a_drain(self):
        late = replace(SMALL, guests=(FLOATING,), extra={DEPLOYED: "[DEFAULT]"})
        host = plan(late, plan(SMALL, **MIXED).written, **MIXED).host
        assert (host.status, host.impact.takes) == ("ok", "drain")

    def test_a_staged_host_takes_a_drain(self):
        assert change({}, MIXED, FLOATING).host.impact.takes == "drain"


def test_a_survey_has_no_secret_of_nova_conf_or_of_the_command_line():
    conf = "[database]\nconnection = mysql://a:hunter2@b\n[COMPUTE]\ncpu_shared_set = 1a=hunter2"
    record = json.dumps({"args": ["rd.iscsi.password=hunter2"], "replacing": None})
    survey = replace(SMALL, extra={DEPLOYED: conf, RECORD: record}).survey()
    assert survey["deployed"] == {"compute": {"cpu_shared_set": [None]}}
    assert "hunter2" not in json.dumps(survey)
