import re

import pytest

from tests.support import CHECKOUT
from tests.support.cloud import Cloud, recap


@pytest.mark.one_release
def test_the_api_gets_the_alias_and_keeps_it_for_a_host_outside_the_limit(tmp_path):
    cloud = Cloud.example(tmp_path, whole=True)
    cloud.set("hosts", **{"nova-api": {"hosts": {"api1": None}}})
    output = cloud.run("configure", "--limit", "gpu1,ctl1")
    assert "--tags nova --limit api1,ctl1,gpu1\n" in output
    alias = next(line for line in cloud.overlay("gpu1").splitlines() if line.startswith("alias"))
    assert alias in cloud.files("overlays")["nova/nova-api.conf"].decode()
    guide = (CHECKOUT / "docs/guides/devices.md").read_text()
    assert re.findall(r"(?s)```ini\n(.*?)```", guide)[0] in cloud.overlay("gpu1")
    fit = cloud.plan["hosts"]["gpu1"]["flavors"][-1]
    assert (fit["count"], fit["reason"]) == (4, "limited by a100 devices")
    report = cloud.files()["state/report.html"]
    assert (report.count(b"a100: 10de:20b5 at"), report.count(b"a100, 4 devices")) == (4, 1)

    written = cloud.files("overlays")
    cloud.set("group_vars/gpu", novatune_pci_devices=None)
    assert not recap(cloud.run("configure", "--limit", "ctl1"), "failed")
    assert cloud.files("overlays") == written
