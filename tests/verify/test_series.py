"""`verify` against real Prometheus, which runs the rules that `configure` wrote."""

import re

from plugins.plugin_utils.scheduler import rules
from plugins.plugin_utils.verbs.verify.settings import NAMES
from tests.openstack import monitoring
from tests.support import live, prometheus
from tests.support.cloud import Cloud, recap


def test_a_host_needs_fresh_series(tmp_path):
    cloud = Cloud.example(tmp_path / "cloud")
    skip = [name for name in NAMES if name != "prometheus"]
    cloud.set("group_vars/all", novatune_external_scheduler=True, novatune_verify_skip=skip)
    cloud.run("configure")
    for name in ("hci1", "hci2"):
        live.finished(cloud, name, tmp_path / name)
    written = cloud.files("overlays")[rules.FILE].decode()

    def verify(hosts, password):
        cloud.set("group_vars/all", novatune_verify_prometheus_password=password)
        output = cloud.run("verify", "-vvv", "--limit", hosts, status=2)
        assert password not in output
        return output, live.checks(cloud, "prometheus")

    with (
        monitoring.exporter("hci1", ()) as target,
        prometheus.running(tmp_path / "prometheus", [target], written) as address,
    ):
        cloud.set("group_vars/all", novatune_verify_prometheus_url=f"http://{address}/")
        _, found = verify("hci1", "not-the-password")
        assert found["hci1"]["live"] == "unknown: HTTP Error 401: Unauthorized"

        monitoring.wait_for(lambda: monitoring.query(address, rules.BUSY_QUANTILE))
        output, found = verify("hci1,hci2", monitoring.PASSWORD)
    # The rules name hci1's shared CPUs, which must be found in Prometheus's spelling of them.
    assert re.search(r'cpu=~"\d+\|.*hci1', written)
    assert (found["hci1"]["status"], found["hci2"]["status"]) == ("in-sync", "drifted")
    assert found["hci2"]["live"].startswith(f"no {rules.BUSY}, ")
    assert recap(output, "failed") == {"hci2"}
