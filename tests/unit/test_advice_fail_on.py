"""The remedies for what novatune_plan_fail_on makes an error."""

from plugins.plugin_utils.fleet.fail_on import judge
from plugins.plugin_utils.planner.locations import Locations
from tests.support.advice import Cloud
from tests.support.guests import Domain

WHERE = Locations("localhost", "/config", "/state", "/inventory")


class Judged(Cloud):
    def __init__(self, fail_on):
        super().__init__()
        self.fail_on = fail_on

    def plan(self):
        planned = super().plan()
        fleet = planned.fleet
        fleet.findings.items += judge(fleet, [self.fail_on], WHERE, list(self.machines), {})
        return planned


def test_stale_files():
    cloud = Judged("stale")
    cloud.set(dedicated_percent=50)
    with cloud.advised("plan-stale", "Run configure"):
        cloud.configure()


def test_a_staged_host():
    cloud = Judged("staged")
    cloud.machine(guests=(Domain(),))
    cloud.set(dedicated_percent=100)
    with cloud.advised("plan-staged", "take it back"):
        cloud.set(dedicated_percent=None)


def test_a_warning():
    cloud = Judged("warning")
    cloud.set(cpu_dedicated_set="1-3,9-10")
    with cloud.advised("plan-warning", "core-split.*Follow the advice"):
        cloud.set(cpu_dedicated_set="1-3,9-11")
