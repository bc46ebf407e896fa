"""The plan for the guard of ordinary memory."""

import re
from dataclasses import replace

import pytest
import yaml

from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE
from plugins.plugin_utils.planner.staging import hurts_newcomers
from tests.support import CHECKOUT
from tests.support.advice import SCHEDULER, SMALL, Cloud
from tests.support.guests import Domain
from tests.support.machines import EXAMPLE, GIB
from tests.support.planning import HOST, OUR_FILE

ON = "guard_ordinary_memory = true"
WARNING = "ordinary-guests-on-hugepages"
SHARES = ["node:0,size:4,count:1048576", "node:1,size:4,count:1048576"]
PAGES = [{"size": "1G", "pages": 40}]


@pytest.fixture
def cloud():
    made = Cloud()
    made.overlays = {}
    made.set(reserved_memory_mb=8192)
    return made


def kept(cloud):
    return cloud.plan().option("reserved_huge_pages")


def finish(cloud):
    cloud.configure()
    cloud.deploy()


@pytest.mark.parametrize("machine", ["pin1", "plain1"])
def test_the_readmes_first_example_gives_no_warning(machine):
    example = re.search(r"```yaml\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.DOTALL)[1]
    cloud = Cloud()
    cloud.overlays, cloud.machines[HOST] = {}, EXAMPLE[machine]
    cloud.set(**{k.removeprefix("novatune_"): v for k, v in yaml.safe_load(example).items()})
    assert [found for found in cloud.findings() if found.severity != "note"] == []
    cloud.set(guard_ordinary_memory=False)
    assert cloud.plan().codes("warning") == {WARNING}


@pytest.mark.parametrize(
    ("intent", "written", "covers"),
    [
        ({}, False, False),
        ({"external_scheduler": True}, True, True),
        ({"external_scheduler": True, "guard_ordinary_memory": False}, False, False),
        ({"external_scheduler": False, "guard_ordinary_memory": "yes"}, True, True),
        ({"external_scheduler": True, "external_scheduler_shadow": True}, True, False),
    ],
)
def test_when_it_is_on(cloud, intent, written, covers):
    cloud.set(hugepages=PAGES)
    cloud.own_intent[SCHEDULER] = intent
    planned = cloud.plan()
    assert (ON in planned.scheduler_text) == written
    assert (WARNING not in planned.codes("warning")) == covers
    assert kept(cloud) == (SHARES if covers else None)


def test_the_operators_own_shadow_mode_covers_nothing(cloud):
    cloud.set(hugepages=PAGES, external_scheduler=True)
    cloud.write("external_scheduler", "shadow = True", file=SCHEDULER_FILE)
    assert WARNING in cloud.plan().codes("warning")


def test_alone_it_needs_nothing_of_prometheus(cloud):
    cloud.set(guard_ordinary_memory=True)
    planned = cloud.plan()
    assert planned.fleet.scheduler.volumes[SCHEDULER].new_body
    assert planned.fleet.scheduler.rules.after is None
    assert not re.search("prometheus|endpoints|weight_classes", planned.scheduler_text)
    assert f"enabled_filters =\nenabled_weighers =\n{ON}\n" in planned.scheduler_text


def test_a_host_whose_memory_is_not_managed_gets_no_line(cloud):
    cloud.intent = {"guard_ordinary_memory": True}
    assert cloud.plan().written[OUR_FILE] is None


def test_the_shares_follow_the_nodes_memory_and_add_up(cloud):
    cloud.machine(node_gib={0: 32, 1: 96})
    cloud.set(guard_ordinary_memory=True)
    first, second = (int(line.rpartition(":")[2]) // 256 for line in kept(cloud))
    assert (first + second, round(second / first)) == (8192, 3)
    cloud.set(reserve_on_nodes=False)
    assert kept(cloud) is None


def test_the_operators_reservations_stay(cloud):
    theirs = ["node:0,size:4,count:7", "node:1,size:2048,count:0"]
    cloud.write("DEFAULT", *(f"reserved_huge_pages = {line}" for line in theirs))
    cloud.set(guard_ordinary_memory=True)
    assert kept(cloud) == [theirs[0], SHARES[1], theirs[1]]
    cloud.write("DEFAULT", "reserved_huge_pages = {{ only_kolla_knows }}")
    assert kept(cloud) is None
    assert "share of the reserve" in cloud.plan().message("note", "overlay-value-unknown")


@pytest.mark.parametrize(
    ("guest", "takes"),
    [
        (Domain(mb=30000, node=0), "drain"),
        (Domain(mb=20000, node=0), "restart"),
        (Domain(mb=50000), "restart"),
    ],
)
def test_it_is_staged_only_where_guests_hold_a_nodes_share(cloud, guest, takes):
    finish(cloud)
    cloud.machine(guests=(guest,))
    cloud.set(guard_ordinary_memory=True)
    planned = cloud.plan()
    assert (planned.host.impact.takes, planned.host.staged) == (takes, takes == "drain")
    assert not hurts_newcomers(planned.host)
    if planned.host.staged:
        assert "beside its share of the reserve" in planned.message("warning", "host-staged")


@pytest.mark.parametrize(("size", "count"), [(None, 3), ("small", 2), ("any", 12), ("1GB", 10)])
def test_the_fit_is_what_the_guard_admits(cloud, size, count):
    cloud.machines[HOST] = replace(SMALL, pools={(0, GIB): 20, (1, GIB): 20})
    specs = {"hw:mem_page_size": size} if size else {}
    flavor = {"name": "f", "vcpus": 1, "ram": 4096, "extra_specs": specs}
    cloud.set(guard_ordinary_memory=True, flavors=[flavor], aggregates=False)
    (fit,) = cloud.plan().fleet.flavors.fits[HOST]
    assert (fit.count, fit.ordinary_count) == (count, None)
