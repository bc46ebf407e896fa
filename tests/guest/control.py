"""What tests do to the running guest."""

import json
import os
import subprocess
import time

from tests.guest.vm import BOOT_SECONDS, RUN
from tests.support import CHECKOUT, tool

TESTINFRA_HOSTS = [f"ssh://guest?ssh_config={RUN}/ssh_config&timeout=60&controlpersist=0"]
SSH = ["ssh", "-F", RUN / "ssh_config", "guest"]


def ansible(program, *arguments):
    inventory = CHECKOUT / "molecule/guest/inventory/hosts.yml"
    return subprocess.run(
        [tool("dev", program), "-i", inventory, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        env={**os.environ, "ANSIBLE_FORCE_COLOR": "0", "ANSIBLE_PIPELINING": "1"},
    )


def playbook(name, **variables):
    return ansible("ansible-playbook", "-e", json.dumps(variables), f"novatune.compute.{name}")


def module(name, **arguments):
    result = ansible("ansible", "guest", f"-mnovatune.compute.{name}", "-a", json.dumps(arguments))
    assert " => {" in result.stdout, result.stdout
    return json.loads(result.stdout.partition(" => ")[2])


def reset():
    """Restart with no shutdown, and wait for ssh. Return what the console showed meanwhile."""
    probe = [*SSH, "cat /proc/sys/kernel/random/boot_id"]
    former = subprocess.check_output(probe)
    console = RUN / "console.log"
    start = console.stat().st_size
    # The guest would never close a connection that waited for this.
    subprocess.run([*SSH, "sync; (sleep 1; reboot -ff) >/dev/null 2>&1 &"], check=True)
    deadline = time.monotonic() + BOOT_SECONDS
    while subprocess.run(probe, capture_output=True, check=False).stdout in (b"", former):
        assert time.monotonic() < deadline, console.read_bytes()[-3000:]
        time.sleep(2)
    return console.read_bytes()[start:].decode(errors="replace")
