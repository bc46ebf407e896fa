"""A real Nomad agent, server and client, with ACLs and mutual TLS, that can reach nothing."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from plugins.module_utils.nomad.api import Nomad, NomadError
from tests.support import tool, write_tree
from tests.support.commands import output_of

CONFIGURATION = """\
data_dir                    = "WORK/data"
bind_addr                   = "127.0.0.1"
disable_update_check        = true
disable_anonymous_signature = true

advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}
acl {
  enabled = true
}
tls {
  http                = true
  verify_https_client = true
  ca_file             = "WORK/nomad-agent-ca.pem"
  cert_file           = "WORK/global-server-nomad.pem"
  key_file            = "WORK/global-server-nomad-key.pem"
}
server {
  enabled          = true
  bootstrap_expect = 1
}
client {
  enabled           = true
  servers           = ["127.0.0.1:4647"]
  network_interface = "lo"
  cpu_total_compute = 2000
  memory_total_mb   = 2048
  options = {
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist"     = "raw_exec"
  }
}
consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
plugin "raw_exec" {
  config {
    enabled = true
  }
}
"""
# The two stand in for systemd: the loop starts the agent again when `restart` has ended it.
SUPERVISOR = """\
#!/bin/sh
while [ ! -e WORK/stop ]; do
    WORK/bin/nomad agent -config WORK/nomad.d >>WORK/log 2>&1 &
    echo $! >WORK/pid
    wait
done
"""
SYSTEMCTL = """\
#!/bin/sh
[ "$1" = restart ] || exec kill -0 "$(cat WORK/pid)"
count() { grep -c 'node registration complete' WORK/log; }
before=$(count)
kill "$(cat WORK/pid)"
for _ in $(seq 900); do
    [ "$(count)" -gt "$before" ] && exit
    sleep 0.1
done
exit 1
"""
ENVIRONMENT = {"CHECKPOINT_DISABLE": "1", "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin"}


def eventually(ask, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        try:
            if answer := ask():
                return answer
        except (NomadError, OSError, ValueError) as error:
            answer = error
        assert time.monotonic() < deadline, answer
        time.sleep(0.2)


class Agent:
    def __init__(self, work):
        # Whatever its configuration says, the agent polls for Consul.
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "use `make test SUITES=nomad-2.22`, which isolates Nomad"
        assert os.path.ismount("/run")
        assert not os.listdir("/run"), "the client's job must not write to this machine's /run"
        self.work = work
        texts = {
            "nomad.d/nomad.hcl": CONFIGURATION,
            "bin/run": SUPERVISOR,
            "bin/systemctl": SYSTEMCTL,
        }
        write_tree(work, {name: text.replace("WORK", str(work)) for name, text in texts.items()})
        # Copies, since the agent's user may have no way into the checkout.
        shutil.copy(tool("nomad", "nomad"), work / "bin")
        shutil.copy(Path(__file__).with_name("autoscaler.py"), work / "bin/autoscaler")
        for program in (work / "bin").iterdir():
            program.chmod(0o755)
        for command in ("ca create", "cert create -server", "cert create -cli"):
            self.cli("tls", *command.split())
        self.connection = {
            "address": "https://127.0.0.1:4646",
            "ca_cert": str(work / "nomad-agent-ca.pem"),
            "client_cert": str(work / "global-cli-nomad.pem"),
            "client_key": str(work / "global-cli-nomad-key.pem"),
            "tls_server_name": "server.global.nomad",
        }

    def cli(self, *arguments):
        return output_of([self.work / "bin/nomad", *arguments], cwd=self.work, env=ENVIRONMENT)

    def start(self):
        command = [self.work / "bin/run"]
        if os.geteuid() == 0:
            # As root, the client would make cgroups on this machine.
            subprocess.run(["chown", "-R", "nobody:", self.work], check=True)
            command[:0] = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        self._supervisor = subprocess.Popen(command, env=ENVIRONMENT, cwd=self.work)
        bootstrap = eventually(lambda: Nomad(self.connection).call("POST", "acl/bootstrap"))
        self.connection["token"] = bootstrap["SecretID"]
        self.api = Nomad(self.connection)

    def stop(self):
        """Its tasks end with the suite's process namespace."""
        (self.work / "stop").touch()
        os.kill(int((self.work / "pid").read_text()), 9)
        self._supervisor.wait()

    def autoscaler(self, path, data=None):
        """Find the stand-in through its registered service, and ask it."""
        (service,) = self.api.get("service/nomad-autoscaler")
        assert service["Address"] == "127.0.0.1"
        url = f"http://127.0.0.1:{service['Port']}{path}"
        with build_opener(ProxyHandler({})).open(url, data and json.dumps(data).encode()) as answer:
            return json.load(answer)

    def as_the_autoscaler(self, method, path, body=None):
        return self.autoscaler("/", [method, path, body])
