"""A sandbox whose root is a loop device, and which sees no disk but the loop devices made for it.

It has its own mounts and processes. Scripts stand in for Docker and systemctl.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import CHECKOUT, write_tree
from tests.support.storage_job import MARKER

PYTHON = Path(sys.executable).resolve()
PATH = "/standins:/usr/sbin:/usr/bin:/sbin:/bin"
FSTAB = "# The operator's\n//nas/share /mnt cifs password=secret 0 0"
# /docker/KIND-NAME holds the answer for a container or a volume.
DOCKER = """#!/bin/sh
[ -e /docker/down ] && { echo Cannot connect to the daemon >&2; exit 1; }
cat "/docker/$1-$5" 2>/dev/null || { echo "Error: No such $1: $5" >&2; exit 1; }
"""
SHELL = """
import json, subprocess, sys
for line in sys.stdin:
    done = subprocess.run(["sh", "-ec", json.loads(line)], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)
    print(json.dumps([done.returncode, done.stdout, done.stderr]), flush=True)
"""


def outside(*command):
    environment = {**os.environ, "PATH": PATH}
    return subprocess.check_output(command, env=environment, text=True).strip()


class Sandbox:
    def __init__(self, folder):
        self.folder = folder
        self.images = {}
        self.process = None

    def attach(self, name, mib=16):
        image = self.folder / name
        image.touch()
        os.truncate(image, mib << 20)
        device = outside("losetup", "--find", "--show", image)
        self.images[device] = image
        return device

    def start(self):
        tree = self.folder / "tree"
        files = {"/etc/fstab": FSTAB, MARKER: "", "/docker/.keep": "", "/var/lib/.keep": ""}
        programs = {"/standins/docker": DOCKER, "/standins/systemctl": "#!/bin/sh\n"}
        write_tree(tree, files | programs)
        for name in programs:
            (tree / name[1:]).chmod(0o755)
        self.root = self.attach("root")
        outside("mke2fs", "-q", "-t", "ext4", "-d", tree, self.root)

        command = ["bwrap", "--die-with-parent", "--cap-add", "ALL", "--bind", str(tree), "/"]
        command += ["--unshare-pid", "--unshare-net", "--proc", "/proc", "--dev", "/dev"]
        for folder in ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/sys", sys.base_prefix):
            command += ["--ro-bind-try", folder, folder]
        for part in ("plugins", "tests"):
            command += ["--ro-bind", str(CHECKOUT / part), f"/opt/{part}"]
        for device in self.images:
            command += ["--dev-bind", device, device]
        command += ["--chdir", "/opt", "--clearenv", "--setenv", "PATH", PATH]
        script = f'mount {self.root} {shlex.quote(str(tree))} && exec {shlex.join(command)} "$@"'
        self.process = subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", script, "sh", PYTHON, "-S", "-c", SHELL],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def stop(self):
        if self.process:
            self.process.communicate()
        for device in self.images:
            outside("losetup", "--detach", device)
        for image in set(self.images.values()):
            image.unlink()

    def run(self, script):
        print(json.dumps(script), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def sh(self, script):
        status, output, errors = self.run(script)
        assert status == 0, errors
        return output.strip()

    def job(self, **arguments):
        """None if the job was killed."""
        words = [str(PYTHON), "-S", "-m", "tests.support.storage_job", json.dumps(arguments)]
        status, output, errors = self.run(shlex.join(words))
        assert status in (0, 137, -9), errors
        return json.loads(output) if output else None

    def state(self):
        """Every bit of the disks, and the files of the root."""
        disks = {
            device: hashlib.sha256(Path(device).read_bytes()).hexdigest()
            for device in self.images
            if device != self.root
        }
        return disks, self.sh("find /etc /var -xdev -type f -exec sha256sum {} + -o -print | sort")


@pytest.fixture
def sandbox(tmp_path):
    sandbox = Sandbox(tmp_path)
    yield sandbox
    sandbox.stop()


@pytest.fixture
def box(sandbox):
    """Started, with two blank disks. The job finds a stand-in for mdadm that always fails."""
    sandbox.a, sandbox.b = sandbox.attach("a"), sandbox.attach("b")
    sandbox.start()
    sandbox.sh("cp /bin/false /standins/mdadm")
    return sandbox
