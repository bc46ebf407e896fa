"""Ceph OSDs on a host. They are counted by their files, so that stopped ones count too."""

from __future__ import annotations

import os

from ..sysroot import Sysroot

_CEPH = "/var/lib/ceph"
_ROOK = "/var/lib/rook"
_UNITS = "/etc/systemd/system"


def count_osds(files: Sysroot) -> int | None:
    # Packages and ceph-ansible, then cephadm, which has a folder for each cluster.
    ids = set(files.numbered(f"{_CEPH}/osd", r".+-(\d+)"))
    for cluster in files.entries(_CEPH):
        ids.update(files.numbered(f"{_CEPH}/{cluster}", r"osd\.(\d+)"))
    for target in files.entries(_UNITS):
        if target.endswith(".wants"):
            ids.update(
                files.numbered(f"{_UNITS}/{target}", r"ceph-.*(?:osd@|@osd\.)(\d+)\.service")
            )
    for namespace in files.entries(_ROOK):
        for osd in files.entries(f"{_ROOK}/{namespace}"):
            whoami = files.number(f"{_ROOK}/{namespace}/{osd}/whoami")
            if whoami is not None:
                ids.add(whoami)

    hidden = not files.exists("/var/lib") or any(
        files.exists(folder) and not os.access(files.path(folder), os.R_OK)
        for folder in (_CEPH, _ROOK)
    )
    return None if hidden and not ids else len(ids)
