"""The remedies for the flavors, images and aggregates of the plan."""

import pytest

from plugins.plugin_utils.flavors.filters import AGGREGATE, NUMA, Census
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE
from tests.support.advice import SMALL, Cloud
from tests.support.planning import HOST
from tests.support.storage import mounted

NONE_STRANDED = Census(stranded={AGGREGATE: []}).dump()


@pytest.fixture
def cloud():
    cloud = Cloud()
    cloud.given["flavors"] = NONE_STRANDED
    return cloud


def declare(cloud, specs=None, **keys):
    cloud.set(flavors=[{"name": "m1", "vcpus": 2, "ram": 4096, "extra_specs": specs or {}} | keys])


def test_a_flavor_that_nova_would_not_boot(cloud):
    declare(cloud, {"hw:numa_nodes": "2"}, vcpus=3)
    with cloud.advised("flavor-invalid", "divi"):
        declare(cloud, {"hw:numa_nodes": "2"}, vcpus=4)


def test_a_misspelt_extra_spec(cloud):
    declare(cloud, {"quota:disk_read_iop_sec": "100"})
    with cloud.advised("flavor-key-unknown", r"Did you mean (\S+)\?") as key:
        declare(cloud, {key: "100"})


def test_an_extra_spec_that_needs_another(cloud):
    declare(cloud, {"hw_rng:rate_period": "100"})
    with cloud.advised("flavor-key-ignored", r"without (\S+)\. Give that") as key:
        declare(cloud, {"hw_rng:rate_period": "100", key: "24"})


def test_an_extra_spec_that_needs_a_filter(cloud):
    declare(cloud, {"pci_passthrough:alias": "gpu:1"})
    with cloud.advised("flavor-key-ignored", r"since (\w+) is.*novatune_(\w+)") as (name, variable):
        cloud.set(**{variable: [name]})


def test_an_extra_spec_of_a_new_release(cloud):
    declare(cloud, {"hw:sound_model": "virtio"})
    with cloud.advised("flavor-key-new", "take it out"):
        declare(cloud)


def test_a_value_that_nova_rejects(cloud):
    declare(cloud, {"hw:watchdog_action": "reboot"})
    with cloud.advised("flavor-value-invalid", r"Write .*?(\w+)\.$") as value:
        declare(cloud, {"hw:watchdog_action": value})


def test_an_extra_spec_without_a_scope(cloud):
    declare(cloud, {"ssd": "true"})
    with cloud.advised("flavor-spec-unscoped", r"Write (\S+),") as key:
        declare(cloud, {key: "true"})


def test_a_flavor_that_fits_no_host(cloud):
    declare(cloud, cpu_policy="dedicated", page_size="small")
    with cloud.advised("flavor-fits-nowhere", r"novatune_(dedicated_percent)") as name:
        cloud.set(**{name: 50})


def test_a_pinned_flavor_without_a_page_size(cloud):
    cloud.set(dedicated_percent=50)
    declare(cloud, cpu_policy="dedicated")
    with cloud.advised("flavor-page-size-unset", r"Give it (\w+): (\w+)") as (key, value):
        declare(cloud, cpu_policy="dedicated", **{key: value})


@pytest.mark.parametrize("in_specs", [False, True])
def test_a_flavor_that_overfills_the_ordinary_memory(cloud, in_specs):
    cloud.machines["cmp2"] = SMALL
    cloud.own_intent[HOST] = {"hugepages": [{"size": "1G", "pages": 32}]}
    declare(cloud)
    remedy = r"extra spec (\S+): (\w+)" if in_specs else r"Set novatune_(\w+) to (true)"
    with cloud.advised("flavor-exceeds-ordinary-memory", remedy) as (key, value):
        if in_specs:
            declare(cloud, specs={key: value})
        else:
            cloud.set(**{key: value})


@pytest.mark.parametrize("others", [{}, {"cmp2": SMALL}])
def test_a_flavor_that_can_land_on_local_disks(cloud, others):
    cloud.machines |= others
    cloud.surveyed = mounted({}, managed=True)
    cloud.own_intent[HOST] = {"local_storage": True}
    declare(cloud)
    with cloud.advised("flavor-on-local-disks", r"Give it (\w+): (\w+)", of="flavor m1") as said:
        declare(cloud, **dict([said]))


def test_undeclared_flavors_that_can_land_on_local_disks(cloud):
    cloud.machines["cmp2"] = SMALL
    cloud.surveyed = mounted({}, managed=True)
    cloud.own_intent[HOST] = {"local_storage": True}
    remedy = r"with (\w+): (\w+).*add (\S+) to novatune_accept"
    with cloud.advised("flavor-on-local-disks", remedy) as (key, value, code):
        declare(cloud, **{key: value})
        cloud.set(accept=[code])


def test_an_image_for_a_misspelt_flavor(cloud):
    declare(cloud)
    cloud.set(images=[{"name": "os", "flavors": ["m-1"], "cpu_policy": "shared"}])
    with cloud.advised("image-invalid", r"Did you mean (\w+)\?") as name:
        cloud.intent["images"][0]["flavors"] = [name]


def test_an_image_that_would_not_boot_with_a_flavor(cloud):
    declare(cloud, cpu_policy="shared")
    cloud.intent["flavors"].append({"name": "m2", "vcpus": 2, "ram": 4096})
    cloud.set(dedicated_percent=50, images=[{"name": "os", "cpu_policy": "dedicated"}])
    with cloud.advised("image-conflicts-with-flavor", r"the image is for, under (\w+)") as key:
        cloud.intent["images"][0][key] = ["m2"]


def test_a_host_whose_sets_only_kolla_knows(cloud):
    cloud.write("compute", "cpu_shared_set = 1-{{ ansible_facts.processor_nproc }}")
    declare(cloud)
    with cloud.advised("host-capacity-unknown", "plain CPU sets"):
        cloud.write("compute", "cpu_shared_set = 1-7,9-15")


def test_a_filter_that_waits_for_the_clouds_flavors(cloud):
    cloud.given["flavors"] = None
    declare(cloud)
    with cloud.advised("aggregate-filter-new", "Run novatune.compute.flavors"):
        cloud.given["flavors"] = NONE_STRANDED


def test_a_filter_that_can_be_enabled_unchecked(cloud):
    cloud.given["flavors"] = None
    declare(cloud)
    with cloud.advised(
        "aggregate-filter-new", r"(\w+) is not.*an (\w+) of your own", then=["filter-missing"]
    ) as (name, key):
        cloud.write("filter_scheduler", f"{key} = {name}", file=SCHEDULER_FILE)


def test_a_filter_that_stays_for_a_flavor(cloud):
    cloud.set(scheduler_filters=[NUMA])
    cloud.configure()
    cloud.set(scheduler_filters=[])
    cloud.given["flavors"] = Census(needing={NUMA: ["old"]}).dump()
    with cloud.advised("filter-kept-for-flavors", "old.*Run novatune.compute.flavors"):
        cloud.given["flavors"] = Census(needing={NUMA: []}).dump()
