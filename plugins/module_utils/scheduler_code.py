"""The scheduler plugin's code on a host: one folder for each version, named by its checksum.

Kolla notices a changed volume but not changed content behind one, so new code gets a new path.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Collection, Mapping

from .host import Host, Outcome
from .sysroot import Sysroot

FOLDER = "/opt/novatune/scheduler"
# A console script's own folder comes first on sys.path, whatever the image's Python version.
MOUNT_POINT = "/var/lib/kolla/venv/bin/novatune_scheduler"
CONFIG_FILE = "plugin.conf"
PLUGIN_FOLDER = "_site"

_VERSION = re.compile(rf"{FOLDER}/([0-9a-f]{{12}})\b")
DEPLOYED_CONF = "/etc/kolla/nova-scheduler/nova.conf"
_NOVA_GID = 42436


def checksum(bundle: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(bundle):
        digest.update(name.encode() + b"\0" + hashlib.sha256(bundle[name]).digest())
    return digest.hexdigest()[:12]


def volume(version: str) -> str:
    return f"{FOLDER}/{version}:{MOUNT_POINT}:ro"


def versions_in(text: str) -> list[str]:
    return _VERSION.findall(text)


def installed(files: Sysroot) -> list[str]:
    """List the versions that are whole."""
    return [version for version in _versions(files) if checksum(_read(files, version)) == version]


def sync(host: Host, bundle: Mapping[str, bytes] | None, keep: Collection[str]) -> Outcome:
    """Install the bundle, and remove the versions that are neither to be kept nor deployed."""
    files, outcome = host.files, Outcome()
    before = installed(files)
    wanted = [checksum(bundle)] if bundle else []
    if bundle and wanted[0] not in before and not host.check_mode:
        _install(files, wanted[0], bundle)

    others = [version for version in _versions(files) if version not in wanted]
    deployed = deployed_versions(host) if others else []
    unused = [v for v in others if deployed is not None and v not in (*keep, *deployed)]
    if not host.check_mode:
        for version in unused:
            shutil.rmtree(files.path(f"{FOLDER}/{version}"))
        if unused:
            _remove_if_empty(files)

    after = sorted({*before, *wanted}.difference(unused))
    outcome.record(
        FOLDER, *("".join(f"{v}\n" for v in state).encode() for state in (before, after))
    )
    outcome.changed = outcome.changed or bool(unused)
    if len(unused) < len(others):
        outcome.pending = (
            "Former scheduler code stays while Kolla's variables or its container may use it: "
            "run configure, deploy Nova, and run tune again."
        )
    return outcome


def _versions(files: Sysroot) -> list[str]:
    return [name for name in files.entries(FOLDER) if _VERSION.fullmatch(f"{FOLDER}/{name}")]


def _read(files: Sysroot, version: str) -> dict[str, bytes]:
    root = files.path(f"{FOLDER}/{version}")
    names = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {
        str(name): files.read_bytes(f"{FOLDER}/{version}/{name}") or b""
        for name in names
        if "__pycache__" not in name.parts
    }


def _install(files: Sysroot, version: str, bundle: Mapping[str, bytes]) -> None:
    """Mend in place, since a container may have the folder mounted. A part counts as absent."""
    present = _read(files, version)
    old_mask = os.umask(0o022)
    try:
        for name in sorted({*present, *bundle}):
            if present.get(name) != bundle.get(name):
                if name == CONFIG_FILE:
                    _create_for_nova(files, f"{FOLDER}/{version}/{name}")
                files.put(f"{FOLDER}/{version}/{name}", bundle.get(name))
    finally:
        os.umask(old_mask)


def _create_for_nova(files: Sysroot, name: str) -> None:
    """Close a file before credentials go in. If it cannot be given to Nova, it stays readable."""
    files.put(name, b"")
    with contextlib.suppress(OSError):
        os.chown(files.path(name), -1, _NOVA_GID)
        files.path(name).chmod(0o640)


def _remove_if_empty(files: Sysroot) -> None:
    with contextlib.suppress(OSError):
        files.path(FOLDER).rmdir()
        files.path(FOLDER).parent.rmdir()


def deployed_versions(host: Host) -> list[str] | None:
    """Return what the container mounts, running or not. None if any version may be needed."""
    mounted = []
    for engine in host.engines:
        sources = "{{range .Mounts}}{{.Source}} {{end}}"
        result = host.run([engine, "inspect", "--format", sources, "nova_scheduler"])
        if result.status and not re.search(r"no such (object|container)", result.stderr.lower()):
            return None
        mounted += versions_in(result.stdout)
    named = "novatune_scheduler" in (host.files.text(DEPLOYED_CONF) or "")
    return None if named and not mounted else mounted
