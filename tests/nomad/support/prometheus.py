"""A real Prometheus as Kolla sets it up: behind basic authentication and a private CA."""

import subprocess
from contextlib import contextmanager

import yaml

from tests.nomad.support.agent import eventually
from tests.support import write_tree

# The suite's network is its own, so the port is free.
ADDRESS = "127.0.0.1:9091"
PASSWORD = 's3cr3t "q" \\n ${x} %{y} {{ z }} `:é '
# bcrypt of it, at the lowest cost.
HASH = "$2b$04$/aJbV7FrsmPznbpfUFRm1ekdsClzCd1RLJS3WdWqRkbYWcAMfIUUu"


@contextmanager
def serving(folder, agent):
    """It borrows the agent's certificate."""
    tls = {
        "cert_file": str(agent.work / "global-server-nomad.pem"),
        "key_file": str(agent.work / "global-server-nomad-key.pem"),
    }
    web = {"basic_auth_users": {"autoscaler": HASH}, "tls_server_config": tls}
    write_tree(folder, {"prometheus.yml": "scrape_configs: []\n", "web.yml": yaml.safe_dump(web)})
    command = ["prometheus", "--config.file=prometheus.yml", "--web.config.file=web.yml"]
    command += [f"--web.listen-address={ADDRESS}", "--storage.tsdb.path=data"]
    log = folder / "log"
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, stderr=file) as server:
        try:
            eventually(lambda: "ready to receive web requests" in log.read_text())
            yield
        finally:
            server.kill()
