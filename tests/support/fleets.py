"""A large made-up cloud with all sorts of trouble, planned without Ansible."""

from dataclasses import replace
from functools import cache

from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.glue.templates import report_templates
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.report.page import report_html
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from tests.support.guests import Domain
from tests.support.machines import CPUINFO, Machine

HOSTILE = "<img src=x onerror=alert(1)>&amp;{{ 1 }}"
PAGES = [{"size": "1G", "pages": "auto"}]
KINDS = [
    (Machine(), {"reserved_cpus": 4}),
    (Machine(cores_per_node=20, osds=6), {"dedicated_percent": 50}),
    (
        Machine(dict.fromkeys(range(4), 96), 24, processor="amd"),
        {"dedicated_percent": 75, "hugepages": PAGES},
    ),
    (Machine({0: 256}, 80, 1, processor="arm"), {}),
]
SIZES = {"vcpus": 4, "ram": "8G"}
FLAVORS = [
    {"name": "shared", **SIZES},
    {"name": "paged", "vcpus": 8, "ram": "96G", "cpu_policy": "dedicated", "page_size": "1G"},
    {"name": "pinned", **SIZES, "cpu_policy": "dedicated", "page_size": "small"},
]
OVERLAYS = {
    "nova.conf": "[DEFAULT]\nscheduler_default_filters = RamFilter\n",
    "nova/cmp0003/nova.conf": "[DEFAULT]\nvcpu_pin_set = 0-30\nreserved_host_cpus = {{ kollas }}\n",
    "nova/cmp0007.example.test/nova-compute.conf": "[compute]\n",
}


def large_report(size):
    @cache
    def survey(kind):
        return dump(KINDS[kind][0].survey())

    hosts, surveys, guests = [], {}, {}
    for number in range(size):
        name, (_, intent) = f"cmp{number:04}", KINDS[number % len(KINDS)]
        intent = intent | {"reserved_memory_mb": "auto"} | ({"nestd": 1} if number == 9 else {})
        hosts.append(InventoryHost(name, {f"novatune_{k}": value for k, value in intent.items()}))
        surveys[name] = survey(number % len(KINDS))
        domains = [Domain(number * 20 + n, f"app-{n}") for n in range(number % 3 * 6)]
        guests[name] = Machine({0: 1}, 1, guests=tuple(domains)).saved_guests()
    surveys["cmp0004"] = dump(Machine({0: 128, 1: 112}).survey())
    del guests["cmp0008"]

    name, cpuinfo = f"host{HOSTILE}", CPUINFO["intel"].replace("Example Xeon", f"model{HOSTILE}")
    odd = Machine({0: 16, 2: 16}, 2, cpuless=(2,), extra={"/proc/cpuinfo": cpuinfo})
    hosts.append(
        InventoryHost(name, {"novatune_cpu_dedicated_set": "1", "novatune_flavors": FLAVORS})
    )
    surveys[name] = dump(odd.survey())
    guests[name] = replace(odd, guests=(Domain(title=f"guest{HOSTILE}"),)).saved_guests()

    repository = Repository(surveys, OverlayTree(OVERLAYS), guests=guests, listing=list(OVERLAYS))
    plan = plan_fleet(hosts, [], repository)
    audit_fleet(plan, hosts, [], list(surveys), repository)
    return report_html(plan, report_templates())
