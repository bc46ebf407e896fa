"""Keep Nova's containers, and only those, from starting while their folder is not mounted."""

from __future__ import annotations

from ..host import Host
from ..sysroot import Sysroot
from .mounts import FOLDER
from .nova import CONTAINERS

DROP_INS = tuple(
    f"/etc/systemd/system/kolla-{name}-container.service.d/novatune.conf" for name in CONTAINERS
)
# The first line waits for the mount. The second holds even if nothing is set up to mount it.
DROP_IN = (
    "# Written by novatune.compute.\n"
    f"[Unit]\nRequiresMountsFor={FOLDER}\nAssertPathIsMountPoint={FOLDER}\n"
).encode()


def is_present(files: Sysroot) -> bool:
    return any(map(files.exists, DROP_INS))


def seal(host: Host, sealed: bool) -> None:
    """An immutable mount point also stops a container that is started without systemd.

    Not every root file system has that flag, and there the drop-ins stand alone.
    """
    host.run(["chattr", "+i" if sealed else "-i", FOLDER])
