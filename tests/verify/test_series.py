"""`verify` against real Prometheus, which runs the rules that `configure` wrote."""

import re
import subprocess
from contextlib import contextmanager

import yaml

from plugins.plugin_utils.scheduler import rules
from plugins.plugin_utils.verbs.verify.settings import NAMES
from tests.openstack import monitoring
from tests.support import live, write_tree
from tests.support.cloud import Cloud, recap

# bcrypt of monitoring.PASSWORD, at the lowest cost.
HASH = "$2b$04$FzovMiRY3sxDlfIhNjVFu.NZ3FE5Xm/FE9GCGDiNrLFn9ajY/6NOS"


@contextmanager
def prometheus(folder, rules_text, target):
    scrape = {
        "job_name": "node",
        "scrape_interval": "1s",
        "static_configs": [{"targets": [target]}],
    }
    configuration = {"rule_files": ["novatune.rules"], "scrape_configs": [scrape]}
    files = {
        "prometheus.yml": yaml.safe_dump(configuration),
        "novatune.rules": re.sub(r"interval: \w+", "interval: 1s", rules_text),
        "web.yml": yaml.safe_dump({"basic_auth_users": {"admin": HASH}}),
    }
    write_tree(folder, files)
    log = folder / "log"
    command = ["prometheus", "--config.file=prometheus.yml", "--web.config.file=web.yml"]
    command += ["--web.listen-address=127.0.0.1:0", "--storage.tsdb.path=data"]
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, stderr=file) as server:
        try:
            monitoring.wait_for(lambda: "ready to receive web requests" in log.read_text())
            yield re.search(r'Listening on".* address=(\S+)', log.read_text())[1]
        finally:
            server.kill()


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
        prometheus(tmp_path / "prometheus", written, target) as address,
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
