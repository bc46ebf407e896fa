"""Intent, refusals, fit counts and aggregates, offline."""

import json
from dataclasses import replace

import pytest

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.flavors import plan as planning
from plugins.plugin_utils.flavors.adapter import warn_of_pending_filter
from plugins.plugin_utils.flavors.fit import Fit
from plugins.plugin_utils.flavors.plan import plan_flavors
from plugins.plugin_utils.flavors.shape import HostShape, Member, NodeShape
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.report import flavors as report
from plugins.plugin_utils.report.document import plan_json
from plugins.plugin_utils.variables import flavors as convert
from plugins.plugin_utils.variables.fleet import FleetIntent
from tests.support.flavors import NONE_STRANDED
from tests.support.guests import Domain
from tests.support.machines import GIB, Machine
from tests.support.planning import HOST, OUR_FILE, plan

SCOPE = "aggregate_instance_extra_specs:"
FILTER = "AggregateInstanceExtraSpecsFilter"
LOOKED = {"flavors": NONE_STRANDED}
NODE = NodeShape(16384, 8192, (2, 2, 2, 2), 4, ((GIB, 8),))
MIXED = HostShape((NODE, NODE), smt=True)
PLAIN = HostShape((NodeShape(32768, 32768, shared_cpus=16),), smt=True)


def flavor(**intent):
    return {"name": "f", "vcpus": 4, "ram": "2G", **intent}


def pinned(**intent):
    return flavor(**{"cpu_policy": "dedicated", "page_size": "small", **intent})


def planned(*flavors, hosts=None, images=(), **switches):
    intent = FleetIntent(
        flavors=convert.flavors(flavors), images=convert.images(images), **switches
    )
    shapes = hosts or {"h": MIXED}
    return plan_flavors(intent, {name: Member(shape, (name,)) for name, shape in shapes.items()})


def said(result, code):
    return " ".join(finding.message for finding in result.findings if finding.code == code)


def fit_of(declared, shape=MIXED):
    return planned(declared, hosts={"h": shape}).fits["h"][0]


@pytest.mark.parametrize(
    ("intent", "specs"),
    [
        ({"page_size": "1G"}, {"hw:mem_page_size": "1GB"}),
        ({"page_size": 2048}, {"hw:mem_page_size": "2MB"}),
        ({"page_size": "Large"}, {"hw:mem_page_size": "large"}),
        ({"dedicated_mask": [2, 3]}, {"hw:cpu_dedicated_mask": "2,3"}),
        ({"dedicated_mask": "1 - 3, ^2"}, {"hw:cpu_dedicated_mask": "1-3,^2"}),
        ({"dedicated_mask": 0}, {"hw:cpu_dedicated_mask": "0"}),
        ({"numa_nodes": "2", "cpu_policy": None}, {"hw:numa_nodes": "2"}),
        ({"local_storage": "no"}, {f"{SCOPE}local_storage": "false"}),
        ({"extra_specs": {"a:b": True, "c:d": 5, "e:f": None}}, {"a:b": "true", "c:d": "5"}),
    ],
)
def test_intent_becomes_extra_specs(intent, specs):
    assert convert.flavors([flavor(**intent)])[0].specs == specs


def test_flavors_may_come_as_text():
    (parsed,) = convert.flavors("[{name: a, vcpus: 2, ram: 4 GiB, disk: 1T, is_public: no}]")
    assert (parsed.vcpus, parsed.ram, parsed.disk, parsed.is_public) == (2, 4096, 1024, False)


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("flavors", ["small"], "write a list such as"),
        ("flavors", [{"name": "f", "ram": 0}], "in f, give vcpus and ram"),
        ("flavors", [flavor(vcpus=10**9)], "4096 at most"),
        ("flavors", [flavor(pagesize="1G")], "pagesize is not known; use page_size"),
        ("flavors", [flavor(page_size="3M")], "a size such as 2M"),
        ("flavors", [flavor(disk="1.5G")], "whole number of GiB"),
        ("flavors", [flavor(), flavor(name="F")], "f stands for 2 entries"),
        ("flavors", [flavor(), flavor(name="g", id="f")], "f stands for 2 entries"),
        ("flavors", [flavor(extra_specs={"a/b": 1})], "may have letters"),
        ("flavors", [flavor(extra_specs={"a:b": [1]})], "one line of text"),
        ("flavors", [pinned(extra_specs={"hw:cpu_policy": "mixed"})], "both dedicated and mixed"),
        ("images", [{"cpu_policy": "shared"}], "in entry 1, give the image's name or id"),
        ("images", [{"name": "i", "emulator_threads": "share"}], "is not known"),
        ("images", [{"name": "i", "properties": {"visibility": "public"}}], "not a property"),
        ("images", [{"name": "i", "properties": {"hw_pmu": None}}], "not removed"),
    ],
)
def test_unreadable_intent_plans_nothing_and_leaves_the_scheduler_alone(variable, value, words):
    result = plan(**{variable: value})
    assert words in result.message("error", "variable-invalid")
    assert not result.fleet.flavors.members
    assert result.fleet.scheduler is None
    assert not result.refused


@pytest.mark.parametrize(
    ("intent", "words"),
    [
        ({"cpu_policy": "mixed"}, "has neither"),
        ({"cpu_policy": "pinned"}, "Write shared, dedicated or mixed"),
        ({"cpu_policy": "mixed", "dedicated_mask": "0-3"}, "pins all 4 vCPUs"),
        ({"cpu_policy": "mixed", "dedicated_mask": "3-4"}, "vCPUs 0-3"),
        ({"cpu_policy": "dedicated", "dedicated_mask": "1"}, "mixed only"),
        ({"emulator_threads": "isolate"}, "needs pinned vCPUs"),
        ({"emulator_threads": "shared"}, "Write share or isolate"),
        ({"thread_policy": "prefer"}, "needs pinned vCPUs"),
        ({"numa_nodes": 3}, "do not divide evenly"),
        ({"numa_nodes": 0}, "1 or more"),
        ({"numa_nodes": 4, "page_size": "1G"}, "512 MiB on a NUMA node is not a whole number"),
        ({"extra_specs": {"hw:mem_page_size": "1G"}}, "Nova rejects 1G"),
        ({"extra_specs": {"hw:mem_page_size": "1Gb"}}, "as bits"),
        ({"extra_specs": {"hw:cpy_policy": "dedicated"}}, "Did you mean hw:cpu_policy?"),
        ({"extra_specs": {"hw_cpu_policy": "dedicated"}}, "Write hw:cpu_policy"),
        ({"extra_specs": {f"{SCOPE}pinned": "True"}}, "in lower case"),
    ],
)
def test_a_flavor_that_cannot_boot_is_refused_alone(intent, words):
    result = planned(flavor(**intent), flavor(name="sound"))
    assert words in said(result, "flavor-invalid")
    assert [flavor.name for flavor in result.flavors] == ["sound"]


@pytest.mark.parametrize(
    ("declared", "image", "words"),
    [
        (flavor(cpu_policy="shared"), {"cpu_policy": "dedicated"}, "hw:cpu_policy=shared"),
        (pinned(thread_policy="require"), {"thread_policy": "prefer"}, "policy=require"),
        (flavor(), {"page_size": "2M"}, "large or any, and that is unset"),
        (flavor(page_size="2M"), {"page_size": "2M"}, "large or any, and that is 2MB"),
        (flavor(numa_nodes=2), {"numa_nodes": 2}, "hw_numa_nodes=2 is not allowed"),
    ],
)
def test_an_image_is_refused_for_the_flavors_that_it_is_for(declared, image, words):
    result = planned(declared, images=[{"name": "i", **image}])
    assert words in said(result, "image-conflicts-with-flavor")
    assert (len(result.flavors), result.images) == (1, ())
    assert planned(declared, images=[{"name": "i", "flavors": [], **image}]).images


@pytest.mark.parametrize(
    ("image", "words"),
    [
        ({"flavors": ["ff"]}, "Did you mean f?"),
        ({"cpu_policy": "pinned"}, "hw_cpu_policy is 'pinned'"),
        ({"properties": {"hw:cpu_policy": "shared"}}, "Write hw_cpu_policy"),
        ({"properties": {"hw_emulator_threads_policy": "share"}}, "Put it on the flavor"),
    ],
)
def test_an_image_may_be_wrong_by_itself(image, words):
    assert words in said(planned(flavor(), images=[{"name": "i", **image}]), "image-invalid")


@pytest.mark.parametrize(
    ("specs", "code", "words"),
    [
        ({"hw:numa_mempolicy": "strict"}, "unknown", "does not know hw:numa_mempolicy"),
        ({"hw:cpu_thread_polcies": "prefer"}, "unknown", "mean hw:cpu_thread_policy?"),
        ({"hw:max_cpu_cores": 2}, "unknown", "mean hw:cpu_max_cores?"),
        ({"hw:machine_type": "q35"}, "unknown", "Put hw_machine_type on the image"),
        ({"quota:cpu_share": 2}, "unknown", "mean quota:cpu_shares?"),
        ({"quotas:cpu_shares": 2}, "unknown", "mean quota:cpu_shares?"),
        ({"aggregate_instance_extra_spec:a": 1}, "unknown", f"mean {SCOPE}a?"),
        ({"trait:HW_CPU_X86_AVX512": "required"}, "unknown", "no host may match"),
        ({"trait:CUSTOM_fast-disk": "required"}, "unknown", "mean trait:CUSTOM_FAST_DISK?"),
        ({"hw:sound_model": "ich9"}, "new", "Only Nova 32 and later"),
        ({"vmware:hw_version": "13"}, "ignored", "another hypervisor"),
        ({"quota:cpu_limit": 1000}, "ignored", "another hypervisor"),
        ({"hw:emulator_threads_policy": "share"}, "ignored", "without NUMA nodes"),
        ({"hw:pci_numa_affinity_policy": "socket"}, "ignored", "without NUMA nodes"),
        ({"hw:numa_nodes": 1, "hw:numa_cpus.1": "0"}, "ignored", "last NUMA node is 0"),
        ({"hw:cpu_realtime_mask": "^0"}, "ignored", "unless hw:cpu_realtime is true"),
        ({"hw:tpm_model": "tpm-tis"}, "ignored", "without hw:tpm_version"),
        ({"hw:cpu_cores": 3}, "ignored", "4 vCPUs cannot be arranged so"),
        ({"hw_rng:rate_period": 5}, "ignored", "without hw_rng:rate_bytes"),
        ({"pci_passthrough:alias": "gpu:1"}, "ignored", "PciPassthroughFilter is not enabled"),
    ],
)
def test_a_key_without_effect_is_named_and_refuses_nothing(specs, code, words):
    result = plan(flavors=[flavor(extra_specs=specs)]).fleet.flavors
    assert [finding.code for finding in result.findings] == [f"flavor-key-{code}"]
    assert said(result, f"flavor-key-{code}").startswith("flavor f: ")
    assert words in said(result, f"flavor-key-{code}")
    assert result.flavors


def test_sound_keys_and_the_operators_own_scopes_pass():
    specs = {"billing:tier": "a", "hwinfo:rack": 1, "scs:cpu-type": "b", "hw:maxphysaddr_bits": 42}
    specs |= {"resources_a:CUSTOM_X": 1, "pci_passthrough:alias": "gpu:1", "capabilities:host": "h"}
    result = plan(flavors=[flavor(extra_specs=specs)], scheduler_filters=["PciPassthroughFilter"])
    assert not result.fleet.flavors.findings


def test_a_value_that_only_the_validator_rejects_is_a_warning():
    result = planned(flavor(extra_specs={"hw:boot_menu": "maybe"}))
    assert "Write true or false" in said(result, "flavor-value-invalid")
    assert result.flavors


@pytest.mark.parametrize(("percent", "named"), [(100, True), (75, False)])
def test_shared_emulator_threads_need_a_shared_set(percent, named):
    result = plan(dedicated_percent=percent, flavors=[pinned(emulator_threads="share")])
    words = f"flavor f: Nova ignores the emulator threads policy share on {HOST}"
    assert (words in said(result.fleet.flavors, "flavor-key-ignored")) == named


def test_a_key_that_an_image_brings_to_life_is_not_named():
    image = {"name": "i", "cpu_policy": "dedicated"}
    assert not said(planned(flavor(emulator_threads="share"), images=[image]), "flavor-key-ignored")


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"hw_disk_buss": "scsi"}, "Did you mean hw_disk_bus?"),
        ({"hw_hide_hypervisor_id": True}, "Did you mean img_hide_hypervisor_id?"),
        ({"hw_cpu_realtime": True}, "Put hw:cpu_realtime on the flavor"),
        ({"hw_disk_bus": "nvme"}, "Write virtio, scsi"),
        ({"trait:CUSTOM_A": "forbidden"}, "on an image"),
    ],
)
def test_an_images_properties_are_named_too(properties, words):
    own = {"os_version": "13", "os_distro": "debian", "hw_scsi_model": "virtio-scsi"}
    result = planned(images=[{"name": "i", "properties": properties | own}])
    (finding,) = result.findings
    assert words in finding.text
    assert result.images


def test_a_flavor_with_large_pages_has_a_home_where_its_image_chooses_small_ones():
    declared, hosts = flavor(page_size="large"), {"h": PLAIN}
    assert planned(declared, hosts=hosts).homeless == ("f",)
    result = planned(declared, hosts=hosts, images=[{"name": "i", "page_size": "small"}])
    assert not result.homeless
    assert f"{SCOPE}hugepages" not in result.flavors[0].specs


def test_the_pages_must_be_on_one_node():
    machine = Machine({0: 16, 1: 16}, 4)
    pages = [{"size": "2M", "pages": {0: 900, 1: 900}}]
    declared = [flavor(page_size=2048), flavor(name="split", page_size=2048, numa_nodes=2)]
    result = plan(machine, hugepages=pages, flavors=declared)
    why = "needs 1024 pages on one node, the best has 900 (page size 2M); try hw:numa_nodes=2"
    assert why in result.message("warning", "flavor-fits-nowhere")
    fits = json.loads(plan_json(result.fleet))["hosts"][HOST]["flavors"]
    assert [(fit["count"], fit["reason"]) for fit in fits] == [
        (0, why),
        (1, "limited by pages per NUMA node"),
    ]


def test_pinned_guests_without_a_page_size_have_the_small_pages_only():
    host = HostShape((NodeShape(2048, 1024, (2, 2), pages=((GIB, 1),)),), smt=True)
    result = planned(flavor(vcpus=1, ram="1G", cpu_policy="dedicated"), hosts={"h": host})
    assert result.fits["h"] == (Fit("f", 1, "limited by ordinary memory per NUMA node"),)
    assert "page_size: small" in said(result, "flavor-page-size-unset")
    assert not planned(pinned()).findings


def test_the_thread_policy_isolate_needs_a_host_without_smt():
    result = planned(pinned(thread_policy="isolate"), hosts={"a": PLAIN, "b": MIXED, "c": MIXED})
    why = "No host qualifies. b, c: the thread policy isolate needs a host without SMT"
    assert why in said(result, "flavor-fits-nowhere")
    assert result.homeless == ("f",)
    single = HostShape((replace(NODE, dedicated_cores=(1,) * 8),), smt=False)
    assert fit_of(pinned(thread_policy="isolate"), single).count == 2


def test_the_aggregates_key_is_scoped_and_the_filter_is_on():
    result = plan(dedicated_percent=50, flavors=[pinned(extra_specs={"pinned": True})])
    assert f"Write {SCOPE}pinned" in result.message("error", "flavor-spec-unscoped")
    result = plan(dedicated_percent=50, flavors=[pinned()], given=LOOKED)
    assert result.fleet.flavors.flavors[0].specs[f"{SCOPE}pinned"] == "true"
    described = report.describe_host(result.fleet.flavors, HOST)
    assert described["aggregates"] == ["novatune-pinned", "novatune-unpinned"]
    assert FILTER in result.scheduler_text


@pytest.mark.parametrize(
    ("intent", "filters"),
    [
        ({}, ()),
        ({"flavors": [flavor()]}, (FILTER,)),
        ({"flavors": [flavor(cpu_policy="mixed")]}, ("NUMATopologyFilter", FILTER)),
        ({"flavors": [flavor(extra_specs={"group_policy": "none"})], "aggregates": "no"}, ()),
        ({"flavors": [flavor(extra_specs={f"{SCOPE}gpu": "a"})], "aggregates": False}, (FILTER,)),
        ({"aggregates": True}, (FILTER,)),
        ({"images": [{"name": "i", "numa_nodes": 2}]}, ("NUMATopologyFilter",)),
    ],
)
def test_filters_follow_the_intent(intent, filters):
    assert plan(given=LOOKED, **intent).fleet.scheduler.filters == filters


def test_the_filter_is_pending_until_configure_has_written_it():
    first = plan(aggregates=True, given=LOOKED)
    second = plan(overlays=first.written, aggregates=True)
    for result, codes in ((first, ["aggregate-filter-pending"]), (second, [])):
        findings = Findings("")
        warn_of_pending_filter(result.fleet.scheduler.edit, findings)
        assert [finding.code for finding in findings.items] == codes


def test_tagging_needs_the_aggregates():
    assert said(planned(aggregates=False, tag_existing_flavors=True), "variables-conflict")


@pytest.mark.parametrize(
    ("declared", "images", "tags"),
    [
        (flavor(), [], {"pinned": "false"}),
        (flavor(), [{"name": "i", "cpu_policy": "dedicated"}], {}),
        (flavor(cpu_policy="mixed", dedicated_mask="^0"), [], {"pinned": "true"}),
        (pinned(page_size="1G"), [], {"pinned": "true", "hugepages": "true"}),
        (flavor(page_size="any"), [], {"pinned": "false"}),
        (flavor(extra_specs={f"{SCOPE}pinned": None}), [], {}),
        (flavor(extra_specs={"resources:VCPU": 0, "resources:CUSTOM_METAL": 1}), [], {}),
    ],
)
def test_tags(declared, images, tags):
    (result,) = planned(declared, images=images).flavors
    assert {k.removeprefix(SCOPE): v for k, v in result.specs.items() if SCOPE in k} == tags


@pytest.mark.parametrize(
    ("declared", "count", "reason"),
    [
        (pinned(), 4, "limited by dedicated CPUs"),
        (pinned(emulator_threads="isolate"), 2, "limited by dedicated CPUs per NUMA node"),
        (flavor(ram=512), 8, "limited by shared CPUs"),
        (flavor(vcpus=9), 0, "needs 9 shared CPUs, the host offers 8; make the flavor smaller"),
        (pinned(vcpus=10), 0, "10 dedicated CPUs on one node, the best has 8; try hw:numa_nodes=2"),
        (pinned(numa_nodes=4), 0, "needs 4 NUMA nodes, the host has 2; try hw:numa_nodes=1"),
        (pinned(page_size="2M"), 0, "the host has no 2M pages for guests"),
        (pinned(page_size="large", ram=1536), 0, "no multiple of 1G"),
        (pinned(page_size="1G", ram="18G", numa_nodes=2), 0, "9 pages on each of 2 nodes"),
        (flavor(local_storage=True), 0, "not in novatune-local-storage"),
    ],
)
def test_counts_and_reasons(declared, count, reason):
    fit = fit_of(declared)
    assert fit.count == count
    assert reason in fit.reason


def test_the_reason_says_when_one_node_has_the_cpus_and_another_the_pages():
    host = HostShape((replace(NODE, pages=((GIB, 1),)), replace(NODE, dedicated_cores=())), True)
    why = "needs 2 pages on one node, the best with enough CPUs has 1"
    assert why in fit_of(pinned(page_size="1G"), host).reason


def test_ordinary_memory_is_shown_apart_where_nova_admits_more():
    result = planned(flavor(vcpus=1, ram="4G"))
    assert result.fits["h"] == (Fit("f", 8, "limited by memory", ordinary_count=4),)
    assert "admits 8 guests of this flavor to h, whose ordinary memory holds 4" in said(
        result, "flavor-exceeds-ordinary-memory"
    )
    assert report.summary(result, ["h"])[2].split() == ["f", "8", "(4)", "/", "?"]


def test_untagged_flavors_are_said_to_land_on_local_disks():
    hosts = {"ceph": PLAIN, "ssd": replace(PLAIN, local_storage=True)}
    declared = [flavor(), *(flavor(name=str(b), local_storage=b) for b in (True, False))]
    result = planned(*declared, hosts=hosts)
    warned = {f.subject for f in result.findings if f.code == "flavor-on-local-disks"}
    assert warned == {"flavor f", "aggregates"}
    assert [bool(fit.count) for fit in result.fits["ceph"]] == [True, False, True]
    assert [bool(fit.count) for fit in result.fits["ssd"]] == [True, True, False]
    assert "novatune-local-storage" in result.aggregates_of("ssd")


@pytest.mark.parametrize(
    "intent", [{}, {"novatune_aggregates": False, "novatune_flavors": [flavor()]}]
)
def test_local_disks_are_warned_of_without_aggregates_too(intent):
    hosts = [InventoryHost("ceph", intent), InventoryHost("ssd", {"novatune_local_storage": True})]
    surveys = dict.fromkeys(("ceph", "ssd"), dump(Machine().survey()))
    result = plan_fleet(hosts, [], Repository(surveys, OverlayTree({})))
    assert "can land on the local disks of ssd" in said(result.flavors, "flavor-on-local-disks")


def test_like_hosts_are_counted_once_and_shown_once(monkeypatch):
    calls, real = [], planning.fit
    monkeypatch.setattr(planning, "fit", lambda *args: calls.append(args) or real(*args))
    hosts = {f"h{n:03}": replace(MIXED if n % 4 else PLAIN) for n in range(1000)}
    lines = report.summary(planned(pinned(), hosts=hosts), hosts)
    assert len(calls) == 2
    assert lines[0].split()[-4:] == ["h001", "+749", "h000", "+249"]
    assert lines[2].split() == ["f", "4", "/", "?", "0", "/", "?"]
    assert "No f on h000: the host has no dedicated CPUs; set novatune_dedicated_percent" in lines


def test_a_held_host_is_counted_and_an_unknown_one_might_take_a_flavor():
    intent = FleetIntent(flavors=convert.flavors([pinned(vcpus=64)]))
    result = plan_flavors(
        intent, {"staged": Member(MIXED, held=True), "bad": Member(None, held=True)}
    )
    assert list(result.fits) == ["staged"]
    assert (result.aggregates_of("staged"), result.aggregates_of("bad")) == (None, None)
    assert said(result, "flavor-fits-nowhere")
    assert not result.homeless


def test_a_staged_host_is_counted_as_planned_and_joins_aggregates_as_it_is():
    intent = {"dedicated_percent": 100, "hugepages": [{"size": "1G", "pages": 8}]}
    busy = plan(Machine(guests=(Domain(),)), flavors=[pinned()], **intent)
    drained = plan(flavors=[pinned()], **intent)
    assert busy.host.staged
    assert busy.fleet.flavors.fits == drained.fleet.flavors.fits
    homes = [report.describe_host(p.fleet.flavors, HOST)["aggregates"] for p in (busy, drained)]
    assert homes == [["novatune-unpinned"], ["novatune-pinned", "novatune-hugepages"]]


def test_a_host_tuned_by_hand_is_described_by_its_overlays():
    machine = Machine({0: 16, 1: 16}, 4, pools={(0, GIB): 6})
    overlay = (
        "[DEFAULT]\nhost = kvm7\ncpu_allocation_ratio = 2.5\ninitial_ram_allocation_ratio = 1.5\n"
        "reserved_huge_pages = node:0,size:1GB,count:2\n"
        "[compute]\ncpu_dedicated_set = 1-3,9-10\ncpu_shared_set = 4-5\n"
    )
    member = plan(machine, {OUR_FILE: overlay}, aggregates=True).fleet.flavors.members[HOST]
    nodes = (NodeShape(15360, 9216, (2, 2, 1), 0, ((GIB, 4),)), NodeShape(15360, 15360, (), 2))
    assert member == Member(HostShape(nodes, True, 0, 512, 2.5, 1.5), ("kvm7",))


def test_a_host_whose_sets_only_kolla_knows_keeps_its_aggregates():
    overlay = "[compute]\ncpu_dedicated_set = 2-{{ ansible_facts.processor_nproc }}\n"
    result = plan(overlays={OUR_FILE: overlay}, flavors=[flavor()])
    assert result.message("warning", "host-capacity-unknown")
    assert result.fleet.flavors.aggregates_of(HOST) is None


def test_a_refused_host_keeps_its_aggregates():
    result = plan(dedicated_percent=500, flavors=[flavor()])
    assert result.fleet.flavors.members[HOST] == Member(None, (HOST,), held=True)
