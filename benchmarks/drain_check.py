"""Time the check of every host's guests, as `rollout --check` makes it, in two sizes of cloud."""

import json
import sys
import time
from dataclasses import replace

from benchmarks.api import Api
from benchmarks.rollout import CHANGE, MACHINE, arguments, report, residents
from plugins.plugin_utils.base.findings import Finding
from plugins.plugin_utils.cloud.nova import Nova
from plugins.plugin_utils.destinations.members import members
from plugins.plugin_utils.destinations.room import Rooms
from plugins.plugin_utils.destinations.roster import Fleet, take_roll
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.verbs.rollout import drain
from plugins.plugin_utils.verbs.rollout.settings import Settings
from tests.support.machines import Machine

_DEPLOYED = {"/etc/kolla/nova-compute/nova.conf": "[DEFAULT]"}


def measure(size: int) -> dict[str, float]:
    """Return the CPU seconds for each host, without those of the stand-in."""
    api, standins = Api(MACHINE, residents(size)), []

    def request(service: str, _method: str, path: str, body: object) -> object:
        start = time.thread_time()
        text = api.answer(service, path, body)
        standins.append(time.thread_time() - start)
        return json.loads(text)

    survey, small = replace(MACHINE, extra=_DEPLOYED).survey(), Machine({0: 1}, 1, extra=_DEPLOYED)
    repository = Repository(
        {host: dump(survey | {"hostname": host}) for host in api.guests},
        OverlayTree({}),
        guests={h: replace(small, guests=tuple(on)).saved_guests() for h, on in api.guests.items()},
    )
    hosts, nova = [InventoryHost(host, CHANGE) for host in api.guests], Nova(request)
    found: list[Finding] = []

    start = time.process_time()
    services = nova.services()
    fleet = members(plan_fleet(hosts, [], repository), {}, services)
    planned = time.process_time()
    rooms = Rooms(nova, Fleet(take_roll(fleet.values(), services), lambda _: fleet), 1.0)
    for member in fleet.values():
        drain.check(nova, [(member, Settings())], rooms, found)
    checked = time.process_time() - sum(standins[1:])

    assert all(member.due for member in fleet.values())
    assert not found, found[0]
    return {
        "the plan": (planned - start - standins[0]) / size,
        "the check": (checked - planned) / size,
    }


def main() -> int:
    asked = arguments(__doc__)
    return report({size: measure(size) for size in asked.hosts}, ["the check"], asked.json)


if __name__ == "__main__":
    sys.exit(main())
