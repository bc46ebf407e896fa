"""From the cloud as it is to the calls of openstack.cloud."""

import pytest

from plugins.plugin_utils.flavors.cloud import Cloud, Step
from plugins.plugin_utils.flavors.plan import plan_flavors
from plugins.plugin_utils.flavors.reconcile import reconcile
from plugins.plugin_utils.flavors.shape import HostShape, Member, NodeShape
from plugins.plugin_utils.flavors.wanted import Wanted, wanted
from plugins.plugin_utils.glue.openstack import OpenStack
from plugins.plugin_utils.variables import flavors as convert
from plugins.plugin_utils.variables.fleet import FleetIntent
from tests.support.flavors import aggregate, in_nova

SCOPE = "aggregate_instance_extra_specs:"
PINNED, UNPINNED = "novatune-pinned", "novatune-unpinned"
SHARED = HostShape((NodeShape(8192, 8192, shared_cpus=8),), True)
DEDICATED = HostShape((NodeShape(8192, 8192, (2, 2)),), True)
MEMBERS = {"a": Member(SHARED, ("a",)), "b": Member(SHARED, ("b",)), "p": Member(DEDICATED, ("p",))}
FLAVOR = {"name": "f", "vcpus": 2, "ram": 1024}
SETTLED = [aggregate(PINNED, "p", pinned="true"), aggregate(UNPINNED, "ab", pinned="false")]


def run(cloud, flavors=(), images=(), members=MEMBERS, limit="abp", **switches):
    """Return the steps by subject, and the findings by code."""
    intent = FleetIntent(
        flavors=convert.flavors(flavors), images=convert.images(images), **switches
    )
    packed = wanted(plan_flavors(intent, members), limit).pack()
    steps, found = reconcile(Wanted.unpack(packed), cloud)
    return {step.subject: step for step in steps}, {f.code: f.message for f in found}


def test_a_settled_cloud_needs_no_step():
    cloud = Cloud("abp", SETTLED, [in_nova(specs={f"{SCOPE}pinned": "false", "own:x": "1"})])
    assert run(cloud, [FLAVOR], tag_existing_flavors=True) == ({}, {})


@pytest.mark.parametrize(
    "change",
    [
        {"limit": "p"},
        {"members": MEMBERS | {"a": Member(SHARED, ("a",), held=True)}},
        {"members": MEMBERS | {"a": Member(None, ("a",), held=True)}},
        {"members": {name: MEMBERS[name] for name in "bp"}},
    ],
    ids=["outside the limit", "staged", "refused", "not in the inventory"],
)
def test_only_a_planned_host_within_the_limit_moves(change):
    cloud = Cloud(
        "abp", [aggregate(PINNED, "ap", pinned="true"), aggregate(UNPINNED, "b", pinned="false")]
    )
    steps, _ = run(cloud, aggregates=True)
    assert steps[f"aggregate {PINNED}"].leaving == {"a"}
    assert steps[f"aggregate {UNPINNED}"].arguments == {
        "name": UNPINNED,
        "hosts": ["a"],
        "purge_hosts": False,
    }
    assert run(cloud, aggregates=True, **change) == ({}, {})


def test_the_hosts_that_do_not_move_are_named():
    members = MEMBERS | {"a": Member(SHARED, ("a",), held=True)}
    for aggregates, unmoved in ((True, ["a", "p"]), (False, [])):
        plan = plan_flavors(FleetIntent(aggregates=aggregates), members)
        assert wanted(plan, "ab").unmoved_hosts == unmoved


def test_an_aggregate_of_the_other_hosts_is_made_only_for_a_flavor():
    cloud, name = Cloud("abp", SETTLED), "aggregate novatune-no-local-storage"
    assert name not in run(cloud, [FLAVOR])[0]
    steps, _ = run(cloud, [FLAVOR | {"local_storage": False}])
    assert list(steps) == [name, "flavor f"]
    assert steps[name].arguments["hosts"] == ["a", "b", "p"]


def test_tagging_is_opt_in_and_spares_what_is_not_plainly_unpinned():
    spared = [
        {"hw:cpu_policy": "dedicated"},
        {"hw:cpu_policy": "mixed"},
        {"resources:PCPU": "2"},
        {"resources:VCPU": "0"},
        {f"{SCOPE}pinned": "true"},
    ]
    flavors = [in_nova("old", {"quota:x": "1"}), *(in_nova(str(s), s) for s in spared)]
    cloud = Cloud(["a", "b", "p", "ctl1-ironic"], [], flavors)
    assert "flavor old" not in run(cloud, aggregates=True)[0]
    steps, _ = run(cloud, tag_existing_flavors=True)
    assert list(steps) == [f"aggregate {PINNED}", f"aggregate {UNPINNED}", "flavor old"]
    assert steps["flavor old"].needs_aggregates
    assert steps["flavor old"].arguments == {
        "id": "id-old",
        "name": "old",
        "vcpus": 2,
        "ram": 1024,
        "disk": 5,
        "extra_specs": {"quota:x": "1", f"{SCOPE}pinned": "false"},
    }


@pytest.mark.parametrize("declared", [[], [FLAVOR]], ids=["other", "declared"])
@pytest.mark.parametrize(("services", "limit", "late"), [("abp", "ap", "b"), ("abpx", "abp", "x")])
def test_no_flavor_in_use_is_tagged_before_every_host_has_joined(declared, services, limit, late):
    options = {"limit": limit, "tag_existing_flavors": True}
    steps, found = run(Cloud(services, [], [in_nova()]), declared, **options)
    assert "flavor f" not in steps
    assert f"would shut out {late}, not yet in {UNPINNED}" in found["flavor-tag-deferred"]
    theirs = [aggregate("normal", late, pinned="false")]
    assert "flavor f" in run(Cloud(services, theirs, [in_nova()]), declared, **options)[0]


def test_nothing_is_tagged_where_no_host_is_unpinned():
    cloud = Cloud("p", [], [in_nova()])
    steps, found = run(cloud, members={"p": MEMBERS["p"]}, tag_existing_flavors=True)
    assert "flavor f" not in steps
    assert "No host has shared CPUs" in found["flavor-matches-no-host"]


def test_a_refused_flavor_is_not_tagged_as_someone_elses():
    cloud = Cloud("abp", SETTLED, [in_nova()])
    assert not run(cloud, [FLAVOR | {"cpu_policy": "mixed"}], tag_existing_flavors=True)[0]


@pytest.mark.parametrize(
    ("declared", "present", "words"),
    [
        ({"ram": 2048}, in_nova(), "ram is 1024 and not 2048"),
        ({"disk": 0, "swap": 1}, in_nova(), "disk is 5 and not 0, swap is 0 and not 1"),
        ({"is_public": True}, in_nova(is_public=False), "is_public is False and not True"),
        ({"id": "7"}, in_nova(), "id is id-f and not 7"),
        ({}, in_nova("other", id="f"), "taken by the flavor other"),
        ({"id": "other"}, in_nova("other"), "taken by the flavor other"),
    ],
)
def test_a_flavor_is_never_made_anew(declared, present, words):
    steps, found = run(Cloud("abp", SETTLED, [present]), [FLAVOR | declared])
    assert not steps
    assert words in found["flavor-differs"]


def test_a_flavor_must_boot_with_the_specs_that_others_gave_it():
    cloud = Cloud("abp", SETTLED, [in_nova(specs={"resources:VCPU": "2"})])
    declared = FLAVOR | {"cpu_policy": "dedicated"}
    steps, found = run(cloud, [declared])
    assert not steps
    assert "exclude each other" in found["flavor-invalid"]
    steps, _ = run(cloud, [declared | {"extra_specs": {"resources:VCPU": None}}])
    assert set(steps["flavor f"].arguments["extra_specs"]) == {"hw:cpu_policy", f"{SCOPE}pinned"}


@pytest.mark.parametrize("present", [[], [in_nova()]])
def test_a_flavor_that_fits_nowhere_is_not_written(present):
    steps, found = run(Cloud("abp", SETTLED, present), [FLAVOR | {"page_size": "2M"}])
    assert not steps
    assert "no host could" in found["flavor-fits-nowhere"]


def test_flavors_that_the_filter_would_strand_are_named():
    flavors = [in_nova("sriov", {"group_policy": "none"}), in_nova("big", {f"{SCOPE}gpus": ">= 2"})]
    cloud = Cloud("abp", [*SETTLED, aggregate("gpu", "p", gpus="4")], flavors)
    message = run(cloud, aggregates=True)[1]["flavor-matches-no-host"]
    assert "sriov cannot boot" in message
    assert "group_policy=none" in message
    declared = [FLAVOR | {"extra_specs": {f"{SCOPE}gpus": "8"}}]
    assert "gpus=8" in run(Cloud("abp", cloud.aggregates), declared)[1]["flavor-matches-no-host"]


@pytest.mark.parametrize(
    ("specs", "code"),
    [
        ({"hw:numa_mempolicy": "strict"}, "flavor-key-unknown"),
        ({"hw:cpy_policy": "dedicated"}, "flavor-key-unknown"),
        ({"hw:pmu": "perhaps"}, "flavor-value-invalid"),
        ({"hw:cpu_realtime_mask": "^0"}, "flavor-key-ignored"),
        ({"hw:cpu_policy": "mixed"}, "flavor-invalid"),
        ({"hw:mem_page_size": "1GB"}, "flavor-fits-nowhere"),
    ],
)
def test_the_clouds_other_flavors_are_named(specs, code):
    steps, found = run(Cloud("abp", SETTLED, [in_nova("old", specs)]), aggregates=True)
    assert (steps, list(found)) == ({}, [code])
    assert found[code].startswith("flavor old: ")


def test_a_host_outside_the_inventory_might_build_any_flavor():
    cloud = Cloud("abpx", SETTLED, [in_nova("old", {"hw:mem_page_size": "1GB"})])
    assert run(cloud, aggregates=True) == ({}, {})


def test_images():
    image = {"id": "1", "name": "i", "hw_cpu_policy": None, "properties": {"hw_numa_nodes": "2"}}
    declared = [{"name": "i", "cpu_policy": "dedicated"}]
    steps, _ = run(Cloud(images=[image]), images=declared)
    changed = {"id": "1", "properties": {"hw_cpu_policy": "dedicated"}}
    assert steps["image i"].arguments["attributes"] == changed
    assert run(Cloud(images=[image | changed["properties"]]), images=declared) == ({}, {})
    assert "Upload it first" in run(Cloud(), images=declared)[1]["image-not-found"]

    twins = Cloud(images=[image, image | {"id": "2"}])
    assert "Give the id: 1, 2" in run(twins, images=declared)[1]["image-not-found"]
    assert run(twins, images=[declared[0] | {"id": "2"}])[0]
    steps, found = run(
        Cloud(images=[image]), [FLAVOR | {"numa_nodes": 1}], declared, aggregates=False
    )
    assert "image i" not in steps
    assert "hw_numa_nodes=2" in found["image-conflicts-with-flavor"]


def test_a_failed_aggregate_holds_back_the_tags_only():
    def call(module, _):
        return {"failed": module.endswith("host_aggregate"), "msg": "No host mapping"}

    steps = [
        Step("aggregate", "", "host_aggregate", {}),
        Step("old", "", "compute_flavor", {}, needs_aggregates=True),
        Step("new", "", "compute_flavor", {}),
    ]
    found = []
    assert OpenStack(None, call).take_all(steps, found) == steps[2:]
    assert [finding.code for finding in found] == ["api-failed", "flavor-tag-deferred"]
    assert "No host mapping" in found[0].text


def test_a_host_that_joined_meanwhile_stays():
    calls = []

    def call(_, arguments):
        calls.append(arguments)
        return {"resources": [aggregate("other", "x"), aggregate(PINNED, "apz")]}

    step = Step("", "", "host_aggregate", {"name": PINNED}, leaving=frozenset("a"))
    OpenStack("admin", call).take_all([step], [])
    assert calls[-1] == {"api_timeout": 120, "cloud": "admin", "name": PINNED, "hosts": ["p", "z"]}
