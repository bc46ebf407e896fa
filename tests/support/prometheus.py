"""Real Prometheus on loopback, behind a password as under Kolla."""

import re
import subprocess
from contextlib import contextmanager

import yaml

from tests.openstack import monitoring
from tests.support import write_tree

# bcrypt of monitoring.PASSWORD, at the lowest cost.
HASH = "$2b$04$FzovMiRY3sxDlfIhNjVFu.NZ3FE5Xm/FE9GCGDiNrLFn9ajY/6NOS"


@contextmanager
def running(folder, targets, rules_text="groups: []"):
    """Yield its address. It scrapes and applies the rules every second."""
    scrape = {
        "job_name": "node",
        "scrape_interval": "1s",
        "static_configs": [{"targets": targets}],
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
