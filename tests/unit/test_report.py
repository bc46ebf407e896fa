from plugins.plugin_utils.fleet import work
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.report import text
from tests.support.machines import Machine


def fleet(size):
    names = [f"cmp{number:03}" for number in range(size)]
    intents = [
        {"novatune_dedicated_percent": 50, "novatune_hugepages": [{"size": "1G", "pages": "auto"}]},
        {"novatune_nested": True},
        {"novatune_nestd": True},
    ]
    hosts = [InventoryHost(name, intents[index % 3]) for index, name in enumerate(names)]
    surveys = dict.fromkeys(names, dump(Machine().survey()))
    guests = dict.fromkeys(names, Machine().saved_guests())
    return plan_fleet(hosts, [], Repository(surveys, OverlayTree({}), guests=guests)), names


def test_like_hosts_are_shown_once():
    few, many = text.summary(*fleet(9)), text.summary(*fleet(150))
    assert len(few) == len(many)
    assert many[0] == "Compute hosts: 100 planned, 50 refused"
    assert many[4].startswith("cmp000, cmp003 and 48 more  2 nodes, 64 threads, 250 GiB  4 ")
    labels = [line.split()[0] for line in many if line.startswith(("ERROR", "WARNING", "NOTE"))]
    assert labels == ["ERROR", "WARNING", "WARNING"]


def test_like_hosts_share_a_job_and_refused_ones_have_none():
    jobs = work.host_jobs(*fleet(6))
    assert jobs["job_of"] == {"cmp000": 0, "cmp001": 1, "cmp003": 0, "cmp004": 1}
    assert jobs["jobs"][0]["node_memory_mb"] == {"0": 128000, "1": 128000}
    assert jobs["jobs"][1] == {
        "nested": True,
        "kernel_args": [],
        "node_memory_mb": {},
        "surveyed_args": [],
        "surveyed_empty": True,
    }
