"""Four machines as namespaces over one root, on a bridge with no route out."""

import contextlib
import ctypes
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support import CHECKOUT
from tests.support.commands import output_of

WORK = CHECKOUT / ".cache/cloud"
_OWN_ADDRESS = "198.51.100.1"
_CLONE_NEWNET = 0x40000000
_NAMESPACES = ("--mount", "--uts", "--ipc", "--net", "--pid")
_DROPPED = "-sys_module,-sys_boot,-sys_time,-sys_rawio,-mknod"
_PATH = "/usr/local/bin:/usr/sbin:/usr/bin"


@dataclass(frozen=True)
class Node:
    name: str
    address: str

    @property
    def pid(self):
        return (WORK / f"{self.name}.pid").read_text().strip()

    @property
    def prefix(self):
        """What follows these words runs on the machine."""
        enter = ["nsenter", "--target", self.pid, *_NAMESPACES]
        environment = ["env", "-i", f"PATH={_PATH}", "HOME=/root", "LANG=C.UTF-8"]
        return [*enter, *environment, "setpriv", f"--bounding-set={_DROPPED}"]

    def run(self, *command):
        return output_of([*self.prefix, *command], timeout=600)

    def path(self, name):
        return Path(f"/proc/{self.pid}/root{name}")


CTL1 = Node("ctl1", "198.51.100.10")
CMP1, CMP2, CMP3 = COMPUTES = [Node(f"cmp{n}", f"198.51.100.1{n}") for n in (1, 2, 3)]
NODES = {node.name: node for node in (CTL1, *COMPUTES)}


@contextlib.contextmanager
def booted(root, machines=(CTL1, *COMPUTES)):
    """Meanwhile this thread and all that it starts are on the bridge, and reach nothing else."""
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    output_of(["ssh-keygen", "-t", "ed25519", "-N", "", "-C", "", "-f", WORK / "id_ed25519"])
    (WORK / "id_ed25519.pub").rename(WORK / "authorized_keys")
    hosts = ["127.0.0.1 localhost", *(f"{node.address} {node.name}" for node in NODES.values())]
    (WORK / "hosts").write_text("".join(f"{line}\n" for line in hosts))
    with contextlib.ExitStack() as stack:
        stack.enter_context(_own_network())
        _ip("link add bridge0 type bridge")
        _ip(f"address add {_OWN_ADDRESS}/24 dev bridge0")
        _ip("link set bridge0 up")
        for node in machines:
            _plug_in(node, stack.enter_context(_init(root, node)))
        yield


@contextlib.contextmanager
def _own_network():
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as former:
        assert libc.unshare(_CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        try:
            _ip("link set lo up")
            yield
        finally:
            assert libc.setns(former.fileno(), _CLONE_NEWNET) == 0


def _init(root, node):
    """It holds the other end of a pipe, and so does not outlive this process."""
    script = Path(__file__).with_name("boot-node.sh")
    command = ["unshare", *_NAMESPACES, "--kill-child", script, root, WORK, node.name]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _plug_in(node, init):
    pid = init.stdout.readline()
    assert pid, f"{node.name} did not boot"
    (WORK / f"{node.name}.pid").write_text(pid)
    _ip(f"link add {node.name} up master bridge0 type veth peer name eth0 netns {pid}")
    node.run("ip", "address", "add", f"{node.address}/24", "dev", "eth0")
    for device in ("lo", "eth0"):
        node.run("ip", "link", "set", device, "up")


def _ip(words):
    output_of(["ip", *words.split()])
