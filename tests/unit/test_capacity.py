import itertools
import json
import math
import random
from fractions import Fraction

import pytest

from plugins.module_utils.api import ApiError
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.cloud.nova import Nova
from plugins.plugin_utils.verbs.capacity import cloud, report, settings
from plugins.plugin_utils.verbs.capacity.pool import safest
from tests.support.machines import EXAMPLE


def host(cpu=0, memory=0, *, size=1000, guests=None, cpus="VCPU", max_unit=None, **service):
    """A host as the API shows it, whose load is in small guests unless they are given."""
    if guests is None:
        guests = [
            {resource: amount}
            for resource, used in ((cpus, cpu), ("MEMORY_MB", memory))
            for amount in [10] * (used // 10) + [1] * (used % 10)
        ]
    inventory = {"total": size, "reserved": 0, "allocation_ratio": 1, "max_unit": max_unit or size}
    provider = {
        "inventories": {cpus: inventory, "MEMORY_MB": dict(inventory)},
        "allocations": {f"g{n}": {"resources": guest} for n, guest in enumerate(guests)},
    }
    state = {"enabled": True, "up": True, "forced_down": False, "disabled_reason": None}
    return {"zone": "nova", "providers": [provider], "driver": "QEMU", **state, **service}


def nova(fleet, aggregates):
    """The client, on an API that has these hosts. One that is None is in a cell that is down."""
    services, nodes, providers = [], [], {}
    for name, about in fleet.items():
        if about is None:
            services.append({"host": name, "status": "UNKNOWN"})
            continue
        status = "enabled" if about["enabled"] else "disabled"
        state = "up" if about["up"] else "down"
        services.append(about | {"id": name, "host": name, "status": status, "state": state})
        # A hypervisor may have no provider.
        for number, provider in enumerate(about["providers"] or [None]):
            uuid = f"{name}-{number}"
            nodes.append(
                {"id": uuid, "hypervisor_type": about["driver"], "service": {"host": name}}
            )
            providers |= {uuid: provider} if provider else {}
    lists = {
        "services": services,
        "hypervisors": nodes,
        "aggregates": [{"name": name, "hosts": hosts} for name, hosts in aggregates.items()],
        "resource_providers": [{"uuid": uuid} for uuid in providers],
    }

    def request(service, method, path, body):
        assert method == "GET"
        if not path.startswith("/resource_providers/"):
            return lists
        provider = providers[path.split("/")[2]]
        if "error" in provider:
            raise ApiError(provider["error"])
        return provider

    return Nova(request)


def spare(**keys):
    return host(**{"enabled": False, "disabled_reason": "spare", **keys})


def advise(fleet, aggregates=None, surveys=None, **variables):
    findings = Findings("compute1")
    wanted = settings.parse({settings.PREFIX + k: v for k, v in variables.items()}, findings)
    fleet = fleet if isinstance(fleet, dict) else {f"h{n}": h for n, h in enumerate(fleet, 1)}
    api = nova(fleet, aggregates or {"pool": list(fleet)})
    advice = cloud.size(api, surveys or {}, wanted, findings, others={"ceph1"})
    assert not findings.errors, findings.errors
    return advice


def sized(*arguments, **variables):
    result = json.loads(report.document(advise(*arguments, **variables)))["aggregates"]
    return result["pool"] if list(result) == ["pool"] else result


@pytest.mark.parametrize(
    ("one", "other", "result"),
    [
        ("out", "in", "out"),
        ("out", "none", "out"),
        ("in", "none", "none"),
        ("out", "out", "out"),
        ("none", "none", "none"),
        ("in", "in", "in"),
    ],
)
def test_the_safest_check_wins(one, other, result):
    load = {"out": 800, "none": 700, "in": 300}
    for cpu, memory in itertools.permutations((one, other)):
        assert safest([cpu, memory]) == result
        pool = sized([host(load[cpu], load[memory])] * 10)
        assert (pool["votes"]["VCPU"], pool["votes"]["MEMORY_MB"]) == (cpu, memory)
        assert pool["action"] == result


@pytest.mark.parametrize(
    ("count", "used", "needed"),
    [
        # The threshold is 1% of the target, and its edge is inside.
        (10, 707, 10),
        (10, 708, 11),
        (200, 693, 200),
        (200, 692, 198),
        # A host goes at 70 (n - 1) / n percent.
        (3, 467, 3),
        (3, 466, 2),
        (5, 561, 5),
        (5, 560, 4),
        (10, 631, 10),
        (10, 630, 9),
        (10, 770, 11),
        (10, 771, 12),
        (4, 1400, 8),
        (4, 0, 1),
    ],
)
def test_the_edges_of_the_formula(count, used, needed):
    assert sized([host(used)] * count, host_failures=0)["needed"] == needed


def test_equal_hosts_follow_the_autoscalers_formula():
    rng = random.Random(1)
    for _ in range(150):
        count, target = rng.randint(1, 12), rng.randint(20, 95)
        low, high = rng.randint(1, count), rng.randint(count, 20)
        used = rng.randint(1, 100), rng.randint(1, 100)
        factors = [Fraction(amount, target) for amount in used]
        wishes = [count if abs(f - 1) <= 0.01 else math.ceil(count * f) for f in factors]
        fleet = [host(*(10 * amount for amount in used))] * count
        pool = sized(fleet, target=target, min=low, max=high, host_failures=0)
        assert pool["needed"] == min(max(*wishes, low), high), (count, target, used)


def test_the_larger_of_two_counts_wins_in_both_directions():
    assert sized([host(750, 980)] * 10)["needed"] == 14
    assert sized([host(140, 420)] * 10)["needed"] == 6


def test_three_hosts_at_the_target_do_not_survive_a_failure():
    pool = sized([*[host(700)] * 3, spare()])
    assert (pool["votes"]["VCPU"], pool["votes"]["host_failures"]) == ("none", "out")
    assert (pool["needed"], pool["enable"]) == (4, ["h4"])
    assert sized([host(700)] * 3, host_failures=2)["needed"] == 5
    assert sized([host(10)] * 5)["needed"] == 2


def test_the_host_that_fails_is_the_largest():
    pool = sized([host(1500, size=4000), host(500), host(500), spare(size=500)])
    assert pool["resources"]["VCPU"]["percent"] == 41.7
    assert (pool["action"], pool["enable"], pool["lacking"]) == ("out", ["h4"], 0)


def test_the_smallest_spare_that_is_enough_is_enabled():
    spares = [spare(size=100), spare(size=4000), spare(size=1000), spare(size=1000, up=False)]
    assert sized([*[host(800)] * 5, *spares])["enable"] == ["h8"]


def test_a_spare_without_the_scarce_resource_stays_off():
    pool = sized([*[host(800, cpus="PCPU")] * 5, spare()])
    assert (pool["enable"], pool["lacking"], pool["votes"]["PCPU"]) == ([], 1, "out")


def test_a_large_idle_host_stays_where_small_ones_can_go():
    pool = sized([host(0, size=4000), *[host(300)] * 8], host_failures=0)
    assert pool["drain"] == ["h1", "h2", "h3", "h4", "h5"]
    pool = sized([host(0, size=4000), *[host(750)] * 4], host_failures=0)
    assert pool["drain"] == ["h2", "h3", "h4"]


def test_capacity_is_after_reserves_and_ratios():
    one = host(280)
    one["providers"][0]["inventories"]["VCPU"] |= {
        "total": 104,
        "reserved": 4,
        "allocation_ratio": 4.0,
    }
    assert sized([one] * 4)["resources"]["VCPU"]["percent"] == 70


@pytest.mark.parametrize(
    ("service", "state"),
    [
        ({"disabled_reason": None}, "spare"),
        ({"disabled_reason": "Spare: off since May", "up": False}, "spare"),
        ({"disabled_reason": None, "up": False}, "disabled"),
        ({"disabled_reason": "MAINTENANCE"}, "disabled"),
        ({"disabled_reason": "waiting for a spare part"}, "disabled"),
        ({"forced_down": True, "up": False}, "disabled"),
        ({"providers": []}, "disabled"),
    ],
)
def test_only_a_spare_is_enabled(service, state):
    pool = sized([*[host(800)] * 5, spare(**service)])
    assert (pool["hosts"]["h6"], pool["needed"]) == (state, 6)
    assert pool["enable"] == ["h6"] * (state == "spare")


@pytest.mark.parametrize(
    "odd",
    [
        host(up=False),
        host(providers=[]),
        host(providers=[{"error": "placement answered 500"}]),
        spare(providers=[{"error": "placement answered 500"}]),
        host(providers=[{"inventories": {}, "allocations": {}}]),
        host(providers=host()["providers"] * 2),
    ],
)
def test_missing_data_stops_scaling_in_but_not_out(odd):
    pool = sized([*[host(100)] * 5, odd])
    assert (pool["action"], pool["votes"]["data"], list(pool["missing"])) == (
        "none",
        "none",
        ["h6"],
    )
    assert sized([*[host(900)] * 5, odd])["action"] == "out"


def test_a_cell_that_is_down_leaves_its_hosts_unknown():
    assert sized({"far": None})["missing"] == {"far": "is in a cell that does not answer"}


def test_bare_metal_is_in_no_pool():
    fleet = {"a": host(), "metal": host(driver="ironic"), "more": host(driver="ironic")}
    assert list(sized(fleet, {"pool": ["a", "metal"]})["hosts"]) == ["a"]


def test_a_pool_of_which_nothing_is_known_stays():
    pool = sized([host(providers=[])] * 3)
    assert (pool["action"], pool["needed"], pool["resources"]) == ("none", 3, {})
    assert sized({"a": host(), "b": host()}, {"pool": ["a", "b", "gone"]})["action"] == "none"


def test_the_guests_of_a_disabled_host_count():
    draining = host(560, enabled=False, disabled_reason="MAINTENANCE")
    pool = sized([*[host(560)] * 4, draining])
    assert (pool["resources"]["VCPU"]["percent"], pool["action"]) == (70, "none")
    assert sized([spare(cpu=100), spare()])["enable"] == ["h1", "h2"]


def test_min_and_max():
    assert sized([host()] * 5, min=3)["drain"] == ["h1", "h2"]
    pool = sized([host(), spare()], min=3)
    assert (pool["enable"], pool["lacking"]) == (["h2"], 1)
    pool = sized([*[host(990)] * 5, *[spare()] * 3], max=6)
    assert (pool["needed"], pool["enable"]) == (6, ["h6"])
    assert "Its max of 6 leaves it 2 hosts short." in pool["notes"]
    pool = sized([host(700)] * 5, max=3)
    assert (pool["action"], "above its max of 3" in pool["notes"][0]) == ("none", True)


def test_a_host_stays_if_a_guest_fits_nowhere_else():
    fleet = [host(guests=[{"MEMORY_MB": 510}])] * 10
    pool = sized(fleet)
    assert (pool["votes"]["MEMORY_MB"], pool["action"]) == ("in", "none")
    assert "a guest fits on no other host" in pool["notes"][0]
    wide = [host(guests=[{"VCPU": 100}]), *[host(200, max_unit=64)] * 4]
    assert sized(wide)["drain"] == ["h2", "h3", "h4"]


def test_the_guests_of_a_disabled_host_come_first():
    leaving = host(guests=[{"VCPU": 900}], enabled=False, disabled_reason="MAINTENANCE")
    pool = sized([*[host(200)] * 9, leaving])
    assert (pool["action"], "the guests of h10" in pool["notes"][0]) == ("none", True)


def test_guests_do_not_leave_their_zone():
    pool = sized([host(10, zone="b"), *[host(100)] * 4], host_failures=0)
    assert pool["drain"] == ["h2", "h3", "h4"]


def surveyed(*images_type):
    deployed = {"libvirt": {"images_type": images_type}} if images_type else {}
    return json.dumps(EXAMPLE["plain1"].survey() | {"hostname": None, "deployed": deployed})


@pytest.mark.parametrize(
    ("own", "others", "goes"),
    [
        (surveyed("rbd"), surveyed("qcow2", "rbd"), True),
        (surveyed(), surveyed("qcow2"), True),
        (surveyed(), surveyed("rbd"), False),
        (surveyed("rbd"), surveyed(), False),
        (surveyed(None), surveyed(), False),
        ("damaged", surveyed(), False),
    ],
    ids=range(6),
)
def test_guests_do_not_leave_their_kind_of_storage(own, others, goes):
    fleet = {"a.example.org": host(10), "b": host(100), "c": host(100)}
    pool = sized(fleet, surveys={"a": own, "b": others, "c": others}, host_failures=0)
    assert ("a.example.org" in pool["drain"]) == goes


def test_kept_hosts_stay_whatever_their_domain():
    fleet = {"a.example.org": host(), "b": host(), "c": host()}
    assert sized(fleet, keep="a, b.internal, ceph1")["drain"] == ["c"]


def test_a_kept_host_that_nova_does_not_know_could_be_any():
    pool = sized([host()] * 5, keep="h1, hci2")
    assert pool["action"] == "none"
    assert "has hci2, which is not Nova's name for a host" in pool["notes"][-1]
    assert sized([host(900)] * 5, keep="hci2")["action"] == "out"


def test_a_host_in_two_aggregates_goes_only_if_both_agree():
    fleet = {**{f"p{n}": host(700) for n in range(4)}, **{f"s{n}": host(0) for n in range(6)}}
    pools = sized(fleet, {"zone": list(fleet), "pinned": ["p0", "p1", "p2", "p3"]}, target=70)
    assert pools["pinned"]["action"] == "none"
    assert pools["zone"]["drain"] == [f"s{n}" for n in range(6)]


def test_a_spare_in_two_aggregates_serves_both_and_obeys_both():
    fleet = {
        **{f"h{n}": host(800) for n in range(8)},
        "s1": spare(size=2000),
        "s2": spare(size=2000),
    }
    aggregates = {"all": list(fleet), "some": ["h0", "h1", "h2", "h3", "s2"]}
    pools = sized(fleet, aggregates)
    assert pools["all"]["enable"] == pools["some"]["enable"] == ["s2"]
    findings = Findings("")
    wanted = settings.parse(
        {f"{settings.PREFIX}aggregates": "[some, {name: all, max: 8}]"}, findings
    )
    everything, some = cloud.size(nova(fleet, aggregates), {}, wanted, findings)
    assert (everything.needed, some.enable) == (8, [])


def test_hosts_in_no_aggregate_are_a_pool():
    pools = sized({"a": host(), "b": host()}, {"one": ["a"], "empty": []})
    assert {name: list(pool["hosts"]) for name, pool in pools.items()} == {
        "one": ["a"],
        "(no aggregate)": ["b"],
    }


def test_a_limit_picks_the_pools_of_its_hosts():
    fleet = {"a.example.org": host(), "b": host()}
    advice = advise(fleet, {"one": ["a.example.org"], "other": ["b"]})
    assert cloud.concerning(["a", "absent"], advice, fleet) == advice[:1]


def test_the_advice_is_safe_on_random_clouds():
    rng, drains = random.Random(2), 0
    for _ in range(200):
        fleet, level = {}, rng.random()
        for number in range(rng.randint(1, 14)):
            size = rng.choice([500, 1000, 3000])
            guests = [
                {"VCPU": rng.randint(1, 100), "MEMORY_MB": rng.randint(1, 100)}
                for _ in range(int(size / 100 * level * rng.uniform(0.5, 1.5)))
            ]
            fleet[f"h{number}"] = (
                spare(size=size) if rng.random() < 0.2 else host(size=size, guests=guests)
            )
        aggregates = {name: rng.sample(list(fleet), rng.randint(1, len(fleet))) for name in "ab"}
        pools = sized(fleet, aggregates).values()
        drained, enabled = ({h for pool in pools for h in pool[key]} for key in ("drain", "enable"))
        drains += len(drained)
        for pool in pools:
            assert set(pool["drain"]) == drained & pool["hosts"].keys()
            assert set(pool["enable"]) == enabled & pool["hosts"].keys()
            assert not (pool["drain"] and (pool["enable"] or pool["lacking"]))
            left = [
                n for n, state in pool["hosts"].items() if state == "active" and n not in drained
            ]
            sizes = [fleet[name]["providers"][0]["inventories"]["VCPU"]["total"] for name in left]
            for resource in pool["resources"].values() if pool["drain"] else ():
                assert resource["used"] * 100 <= 70 * sum(sizes)
                assert resource["used"] <= sum(sizes) - max(sizes)
    assert drains > 100


def test_the_table_stays_short_for_a_large_cloud():
    guests = [{"VCPU": 10, "MEMORY_MB": 10}] * 20
    lines = report.table(advise([host(guests=guests)] * 1000))
    assert lines[2].split() == ["pool", "1000", "of", "1000", "20%", "-", "20%", "70%", "286", "in"]
    assert "and 704 more, one at a time" in " ".join(" ".join(lines).split())
    assert len(lines) < 10


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"target": 0.7}, "target is 0.7: write a percentage from 1 to 100"),
        ({"target": 0}, "percentage from 1 to 100"),
        ({"min": 5, "max": "3"}, "min is 5, above max, which is 3"),
        ({"max": 3, "aggregates": [{"name": "pool", "min": 4}]}, "pool: min is 4, above max"),
        ({"host_failures": -1}, "whole number"),
        ({"host_failures": 1001}, "at most 1000"),
        ({"aggregates": [{"name": "pool", "targt": 5}]}, "Did you mean target?"),
        ({"aggregates": [{"min": 1}]}, "entry 1 lacks name"),
        ({"aggregates": ["pool", "pool"]}, "has pool twice"),
        ({"aggregates": "poll"}, "has poll, which Nova lacks. Did you mean pool?"),
    ],
)
def test_bad_variables_are_explained(variables, message):
    findings = Findings("compute1")
    wanted = settings.parse({settings.PREFIX + k: v for k, v in variables.items()}, findings)
    cloud.size(nova({}, {"pool": []}), {}, wanted, findings)
    assert message in findings.errors[0].message


@pytest.mark.parametrize(
    ("of_host", "of_play", "name"),
    [(None, None, None), ("admin ", None, "admin"), (None, "admin", "admin"), ("a", " a", "a")],
)
def test_the_clouds_name_is_read_as_the_other_playbooks_read_it(of_host, of_play, name):
    findings = Findings("compute1")
    by_host = {"compute1": {"novatune_flavors": "bad"}, "ctl1": {settings.CLOUD: of_host}}
    assert settings.cloud_name(by_host, {settings.CLOUD: of_play}, findings) == name
    assert not findings.errors


def test_two_names_for_the_cloud_are_traced_to_their_places():
    findings = Findings("compute1")
    settings.cloud_name({"ctl1": {settings.CLOUD: "a"}}, {settings.CLOUD: "b"}, findings)
    (error,) = findings.errors
    assert error.message.startswith("the play: novatune_cloud is b, but a for ctl1")
