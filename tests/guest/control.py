"""What tests do to the running guest."""

import json
import os
import subprocess

from tests.guest.vm import GUEST, RUN
from tests.support import CHECKOUT, tool

TESTINFRA_HOSTS = [f"ssh://guest?ssh_config={RUN}/ssh_config&timeout=60&controlpersist=0"]
SSH = GUEST.ssh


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
    return GUEST.restart("reboot -ff")
