"""Real Prometheus on loopback, with the rules and the passwords that Kolla generated.

It scrapes stand-ins for the node exporters of hci1, whose shared CPUs are full while the rest idle,
and of hci2, which is quiet. `instance` is an address and a port, as under Kolla.
"""

import base64
import json
import re
import subprocess
import threading
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

from plugins.module_utils import cpuset
from plugins.plugin_utils.scheduler import rules
from tests.support import write_tree
from tests.support.machines import EXAMPLE

PASSWORD = "with$dollar"


@contextmanager
def exporter(name, busy):
    start = time.monotonic()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            idle = time.monotonic() - start
            lines = [f'node_uname_info{{nodename="{name}.example.test"}} 1'] + [
                f'node_cpu_seconds_total{{cpu="{cpu}",mode="idle"}} {idle * (cpu not in busy)}'
                for cpu in sorted(EXAMPLE[name].cpus)
            ]
            self.send_response(200 if self.path == "/metrics" else 404)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write("\n".join([*lines, ""]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@contextmanager
def running(deployment, work):
    """Yield the exporters' addresses, once the rules have a value for both."""
    generated = deployment.output / "ctl1/prometheus-server"
    shared = cpuset.parse(deployment.cloud.plan["hosts"]["hci1"]["cpus"]["shared"])
    address = "{}:{}".format(*deployment.prometheus)
    with ExitStack() as stack:
        targets = [
            stack.enter_context(exporter(*host)) for host in (("hci1", shared), ("hci2", ()))
        ]
        scrape = {
            "job_name": "node",
            "scrape_interval": "2s",
            "static_configs": [{"targets": targets}],
        }
        # The one change to the rules is that they run every second, to spare minutes of waiting.
        hurried = re.sub(
            r"interval: \w+", "interval: 1s", (generated / "novatune.rules").read_text()
        )
        configuration = {"rule_files": ["novatune.rules"], "scrape_configs": [scrape]}
        write_tree(
            work, {"prometheus.yml": yaml.safe_dump(configuration), "novatune.rules": hurried}
        )
        options = {
            "config.file": work / "prometheus.yml",
            "storage.tsdb.path": work / "data",
            "web.config.file": generated / "web.yml",
            "web.listen-address": address,
        }
        process = subprocess.Popen(["prometheus", *(f"--{k}={v}" for k, v in options.items())])
        stack.callback(process.wait)
        stack.callback(process.kill)
        wait_for(lambda: len(query(address, rules.BUSY_QUANTILE)) == len(targets))
        yield targets


def query(address, expression):
    credentials = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
    request = urllib.request.Request(
        f"http://{address}/api/v1/query?query={expression}",
        headers={"Authorization": f"Basic {credentials}"},
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=10
        ) as reply:
            return json.load(reply)["data"]["result"]
    except OSError:
        return []


def wait_for(condition, seconds=180, explain=str):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.5)
