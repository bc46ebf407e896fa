"""Time the plan and the audit under an overlay that has a branch for each host."""

import sys
import time
from collections.abc import Callable

from plugins.module_utils.parameters import RESERVED_MEMORY
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from tests.support.machines import Machine

TARGET_GROWTH = 1.5
ROUNDS = 3
BY_FACT = "`elif ansible_facts.hostname == ...`"


def line(number: int) -> str:
    return f"reserved_host_memory_mb = {30000 + number}\n"


def chain(tests: list[str]) -> str:
    branches = (f"if {test} %}}\n{line(number)}" for number, test in enumerate(tests))
    return "{% " + "{% el".join(branches) + "{% endif %}\n"


def separate(names: list[str]) -> str:
    return "".join(
        f"# {name}\n{{% if inventory_hostname == '{name}' %}}\n{line(number)}{{% endif %}}\n\n"
        for number, name in enumerate(names)
    )


def table(names: list[str]) -> str:
    sizes = {name: 30000 + number for number, name in enumerate(names)}
    return f"{{% set mb = {sizes} %}}\nreserved_host_memory_mb = {{{{ mb[inventory_hostname] }}}}\n"


FORMS: dict[str, Callable[[list[str]], str]] = {
    "`elif inventory_hostname == ...`": lambda names: chain(
        [f"inventory_hostname == '{name}'" for name in names]
    ),
    "`elif inventory_hostname in groups[...]`": lambda names: chain(
        [f"inventory_hostname in groups['of_{name}']" for name in names]
    ),
    "`elif ... in group_names`": lambda names: chain([f"'of_{n}' in group_names" for n in names]),
    "`elif inventory_hostname is match(...)`": lambda names: chain(
        [f"inventory_hostname is match('^{name}([.].*)?$')" for name in names]
    ),
    BY_FACT: lambda names: chain([f"ansible_facts.hostname == '{name}'" for name in names]),
    "An `if` for each host": separate,
    "A table of hosts": table,
}


def seconds_a_host(form: Callable[[list[str]], str], size: int, run: int) -> float:
    """Each run has names of its own, so that it finds nothing parsed."""
    names = [f"cmp{run}-{size}-{number:04}" for number in range(size)]
    groups = {f"of_{name}": [name] for name in names}
    hosts = [
        InventoryHost(
            name,
            {"novatune_dedicated_percent": 50},
            {"inventory_hostname": name, "groups": groups, "group_names": [f"of_{name}"]},
        )
        for name in names
    ]
    repository = Repository(
        dict.fromkeys(names, dump(Machine().survey())),
        OverlayTree({"nova/nova-compute.conf": f"[DEFAULT]\n{form(names)}"}),
        guests=dict.fromkeys(names, Machine().saved_guests()),
    )
    start = time.process_time()
    plan = plan_fleet(hosts, [], repository)
    audit_fleet(plan, hosts, [], names, repository)
    spent = time.process_time() - start
    states = [host.planned for host in plan.hosts.values()]
    if form is FORMS[BY_FACT]:
        # Only Kolla has the facts, so every branch stays possible.
        assert all(state and RESERVED_MEMORY in state.unknown for state in states)
    else:
        assert [state and state.reserved_mb for state in states] == [*range(30000, 30000 + size)]
    return spent / size


def main() -> int:
    print("| Overlay | At 100 hosts | At 1,000 hosts | Ratio |\n|---|--:|--:|--:|")
    met = True
    for name, form in FORMS.items():
        small = min(seconds_a_host(form, 100, run) for run in range(ROUNDS))
        large = seconds_a_host(form, 1000, 0)
        print(f"| {name} | {small * 1e3:.1f} ms | {large * 1e3:.1f} ms | {large / small:.2f} |")
        met &= large / small <= TARGET_GROWTH
    print(f"\nAt most {TARGET_GROWTH} times the time a host: {'met' if met else 'MISSED'}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
