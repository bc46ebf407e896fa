"""Debian 13 in a folder, with OpenStack, libvirt and Ceph. It is built once, and only read."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

from tests.support import CHECKOUT

HERE = Path(__file__).parent
BUILDER = HERE / "build-root.sh"
ROOTS = CHECKOUT / ".cache/roots"


def build(*extra_packages):
    """Return the root that has `packages.txt` and these. Copy it or overlay it to change it."""
    lines = (HERE / "packages.txt").read_text().splitlines()
    listed = [name for line in lines for name in line.partition("#")[0].split()]
    packages = sorted({*listed, *extra_packages})
    root = ROOTS / hashlib.sha256(BUILDER.read_bytes() + repr(packages).encode()).hexdigest()[:12]
    ROOTS.mkdir(parents=True, exist_ok=True)
    with root.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            partial = root.with_suffix(".partial")
            subprocess.run(["rm", "-rf", "--one-file-system", partial], check=True)
            subprocess.run([BUILDER, partial, *packages], stdin=subprocess.DEVNULL, check=True)
            partial.rename(root)
    return root


if __name__ == "__main__":
    print(build(*sys.argv[1:]))
