import re

import pytest

from plugins.plugin_utils.planner.locations import Locations
from plugins.plugin_utils.report.next_steps import Written, next_steps


@pytest.mark.parametrize(
    "overlays", ["/etc/kolla/config", "/opt/configuration/environments/kolla/files/overlays"]
)
def test_the_rules_are_deployed_before_the_scheduler_that_reads_them(overlays):
    where = Locations("localhost", overlays, "/state")
    paths = [where.overlay("nova/nova-scheduler.conf"), where.overlay("prometheus/novatune.rules")]
    text = "\n".join(next_steps(where, Written(paths, ["ctl1"], []), ["multinode"]))
    assert re.findall(r"(?:--tags|osism apply) (\w+)", text) == ["prometheus", "nova"]
