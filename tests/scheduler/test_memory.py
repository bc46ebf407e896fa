"""The guard's filter. `tests/openstack/in_nova/guard.py` has it with Placement, and its claims."""

from unittest import mock

import pytest

from tests.scheduler.support import cloud
from tests.scheduler.support.cloud import spec

# isort: split
from nova import objects
from nova.pci import stats
from nova.scheduler import utils
from nova.virt import hardware
from novatune_scheduler import memory
from novatune_scheduler.pages import Need

ALONE = "enabled_filters =\nenabled_weighers =\nguard_ordinary_memory = true\n"
GB = 1024


def host(name="paged", pages=24, used_gb=0):
    """64 GiB, of which the reserve is 8. With 24 pages, 32 are left for ordinary guests."""
    state = cloud.with_memory(cloud.host(name, used=0, pinned=0), 32 * GB, pages // 2)
    state.free_ram_mb = (56 - used_gb) * GB
    return state


def request(gb, size=None, image=None):
    made = spec(1, {"hw:mem_page_size": size} if size else None)
    made.flavor.memory_mb = gb * GB
    if image:
        made.image.properties.hw_mem_page_size = image
    made.numa_topology = hardware.numa_get_constraints(made.flavor, made.image)
    return made


def summary(state, used_gb, ratio=1):
    return {
        state.uuid: {
            "resources": {"MEMORY_MB": {"capacity": int(56 * GB * ratio), "used": used_gb * GB}}
        }
    }


@pytest.fixture
def guard(scheduler):
    return scheduler(ALONE, endpoints="", weigher=False, stock_weighers=True)


def admits(guard, state, asked, summaries=None):
    if summaries:
        with mock.patch.object(guard.hosts, "get_host_states_by_uuids"):
            guard.manager._get_all_host_states(None, asked, summaries)
    return bool(guard.passing([state], asked))


def test_it_works_alone_and_is_off_unless_asked(guard, scheduler, prometheus, warnings):
    hosts = [host(used_gb=30), host("plain", 0, 30), cloud.host("no NUMA")]
    assert guard.passing(hosts, request(2)) == ["paged", "plain", "no NUMA"]
    assert guard.passing(hosts, request(3)) == ["plain", "no NUMA"]
    assert not prometheus.requests
    assert not warnings()
    assert len(scheduler("enabled_filters =").passing(hosts, request(3))) == 3


@pytest.mark.parametrize(
    ("size", "image", "gb", "passes"),
    [
        ("small", None, 4, False),
        ("4", None, 4, False),
        ("large", None, 4, True),
        ("1GB", None, 4, True),
        ("large", "small", 4, False),
        ("any", "small", 4, False),
        ("any", "1GB", 4, True),
        ("any", None, 12, True),
        ("any", None, 13, False),
    ],
)
def test_page_sizes_on_a_host_without_ordinary_memory(guard, size, image, gb, passes):
    assert admits(guard, host(used_gb=32), request(gb, size, image)) == passes


def test_a_multi_create_of_any_size_goes_on_to_ordinary_memory_and_stops(guard):
    state, asked, placed = host(used_gb=16), request(8, "any"), 0
    while placed < 10 and admits(guard, state, asked):
        asked.numa_topology = request(8, "any").numa_topology
        state.consume_from_request(asked)
        placed += 1
        if placed == 1:
            assert asked.numa_topology.cells[0].pagesize == GB * GB
    assert placed == 4
    assert state.free_ram_mb - 24 * GB + Need(asked).pages_of(state).used == 0


def test_guests_on_pages_take_no_ordinary_memory(guard):
    state = host()
    for _ in range(2):
        state.consume_from_request(request(12, "1GB"))
    assert admits(guard, state, request(32), summary(state, 24))
    assert not admits(guard, state, request(33), summary(state, 24))


def test_what_placement_holds_counts_before_the_host_reports_it(guard):
    state = host()
    assert not admits(guard, state, request(4), summary(state, 36))
    assert admits(guard, state, request(4), summary(state, 28))


@pytest.mark.parametrize(("ratio", "left"), [(1, 12), (1.5, 28), (0.75, 4)])
def test_the_ratio_is_placements_and_is_for_ordinary_memory(guard, ratio, left):
    state = host(used_gb=20)
    state.ram_allocation_ratio = 1.5
    assert admits(guard, state, request(left), summary(state, 20, ratio))
    assert not admits(guard, state, request(left + 1), summary(state, 20, ratio))


def test_a_reboot_with_more_pages_is_seen(guard):
    assert admits(guard, host(), request(32))
    assert not admits(guard, host(pages=48), request(32))


def test_a_host_that_had_room_is_refused_once_it_reports_that_it_is_full(guard):
    for used_gb, passes in ((0, True), (28, True), (29, False), (28, True)):
        state = host(used_gb=used_gb)
        assert admits(guard, state, request(4), summary(state, used_gb)) == passes


def test_ordinary_guests_in_the_place_of_those_on_pages_are_seen(guard):
    state = host(used_gb=8)
    for _ in range(2):
        state.consume_from_request(request(12, "1GB"))
    assert admits(guard, state, request(4), summary(state, 32))
    state = host(used_gb=32)
    assert not admits(guard, state, request(4), summary(state, 32))


def test_a_rebuild_passes(guard):
    asked = request(4)
    asked.scheduler_hints = {"_nova_check_type": ["rebuild"]}
    assert admits(guard, host(used_gb=40), asked)


def test_shadow_mode_only_logs(scheduler, caplog):
    assert admits(scheduler(f"{ALONE}shadow = true"), host(used_gb=32), request(4))
    assert "OrdinaryMemoryFilter (shadow) would refuse 1 of 1 hosts" in caplog.text


def test_a_host_that_cannot_be_judged_passes_alone(guard, warnings):
    odd = host("odd", used_gb=32)
    odd.numa_topology = objects.NUMATopology()
    assert guard.passing([odd, host(used_gb=32)], request(4)) == ["odd"]
    assert warnings("cannot judge odd")


def test_novas_claim_is_taken_back_where_a_rival_was_faster(guard, monkeypatch):
    """Through Nova's own function, which differs between releases."""
    monkeypatch.setattr(memory, "_FIRST_PAUSE", 0)
    state, asked, client = host(), request(4), mock.Mock()
    assert admits(guard, state, asked)
    inventory = {"total": 64 * GB, "reserved": 8 * GB, "allocation_ratio": 1.0}
    usages = [{"usages": {"MEMORY_MB": gb * GB}} for gb in (28, 36, 32)]
    client.get.return_value.json.side_effect = [inventory, *usages]
    client.get_allocs_for_consumer.side_effect = [{"allocations": {}}, {"allocations": "ours"}]
    context, wanted = mock.Mock(), {"allocations": {state.uuid: {}}}
    assert not utils.claim_resources(context, client, asked, "guest", wanted)
    client.claim_resources.assert_called_once()
    client.put_allocations.assert_called_once_with(context, "guest", {"allocations": {}})


def claims(state, asked, used_gb, client=None):
    """Whether the claim stands, where Placement has that much in use on the host without it."""
    client = client or mock.Mock()

    def answer():
        used = used_gb * GB + asked.flavor.memory_mb * client.claim_resources.call_count
        inventory = {"total": 64 * GB, "reserved": 8 * GB, "allocation_ratio": 1.0}
        return inventory | {"usages": {"MEMORY_MB": used}}

    client.get.return_value.json = answer
    client.get_allocs_for_consumer.return_value = {"allocations": {}}
    wanted = {"allocations": {state.uuid: {}}}
    return bool(utils.claim_resources(mock.Mock(), client, asked, "guest", wanted))


@pytest.mark.parametrize(("size", "stands"), [(None, False), ("1GB", True), ("any", True)])
def test_the_claim_finds_pages_on_a_host_that_had_none_a_moment_ago(guard, size, stands):
    before, state, asked = host(pages=0), host(used_gb=32), request(4, size)
    assert admits(guard, before, request(4), summary(before, 0))
    assert admits(guard, state, asked, summary(state, 32))
    assert claims(state, asked, 32) == stands
    assert admits(guard, state, request(4, size), summary(state, 32)) == stands


def test_a_multi_create_keeps_its_page_size_after_a_first_guest_on_a_plain_host(guard):
    plain, paged, asked = host("plain", 0), host(used_gb=32), request(4, "any")
    assert admits(guard, plain, request(4), summary(plain, 0))
    assert admits(guard, plain, asked, summary(plain, 0) | summary(paged, 32))
    assert claims(plain, asked, 0)
    plain.consume_from_request(asked)
    assert asked.numa_topology.cells[0].pagesize == 4
    assert admits(guard, paged, asked)


def test_a_multi_create_of_any_size_uses_up_pages_that_nova_does_not_count(guard):
    plain, paged, asked = host("plain", 0), host(used_gb=32), request(8, "any")
    assert admits(guard, plain, asked, summary(plain, 0) | summary(paged, 32))
    plain.consume_from_request(asked)
    placed = 0
    while placed < 3 and admits(guard, paged, asked) and claims(paged, asked, 32 + 8 * placed):
        paged.consume_from_request(asked)
        placed += 1
    assert placed == 2


@pytest.mark.parametrize(("unreported_gb", "stands"), [(0, True), (4, True), (5, False)])
def test_any_size_needs_pages_beside_the_guests_on_their_way(guard, unreported_gb, stands):
    state, asked = host(used_gb=32), request(8, "any")
    assert admits(guard, state, asked, summary(state, 32 + unreported_gb))
    assert claims(state, asked, 32 + unreported_gb) == stands


@pytest.mark.parametrize(("node", "passes"), [(0, True), (1, False)])
def test_any_size_goes_to_the_node_of_its_device(guard, node, passes):
    state, asked = host(used_gb=44), request(8, "any")
    full = state.numa_topology.cells[1]
    full.mempages[-1].used, full.memory_usage = 12, 12 * GB
    card = {"vendor_id": "8086", "product_id": "1520"}
    pool = objects.PciDevicePool(**card, numa_node=node, tags={"dev_type": "type-VF"}, count=1)
    state.pci_stats = stats.PciDeviceStats(state.numa_topology, [pool])
    wanted = objects.InstancePCIRequest(
        count=1, spec=[card], numa_policy=None, request_id=asked.instance_uuid, requester_id=None
    )
    asked.pci_requests = objects.InstancePCIRequests(requests=[wanted])
    assert admits(guard, state, asked) == passes


def test_a_host_that_had_room_is_no_alternate_once_placement_shows_it_full(guard):
    for claimed_gb, passes in ((0, True), (32, False)):
        assert admits(guard, host(), request(4), summary(host(), claimed_gb)) == passes


def test_a_claim_that_cannot_be_checked_afterwards_is_not_made_twice(guard, warnings):
    state, asked, client = host(), request(4), mock.Mock()
    assert admits(guard, state, asked)
    client.get.return_value.raise_for_status.side_effect = [None, None, OSError]
    client.claim_resources.side_effect = [True, False]
    assert claims(state, asked, 0, client)
    assert warnings("cannot check a claim")
