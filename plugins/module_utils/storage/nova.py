"""Nova as Kolla has deployed it: where it keeps its state, and what lives there."""

from __future__ import annotations

import os
import posixpath
import re
from typing import NamedTuple

from ..host import Host, HostError, Outcome
from ..kvm import libvirt, options
from ..sysroot import Sysroot
from .mounts import FOLDER, is_in_folder

CONTAINERS = ("nova_compute", "nova_libvirt", "nova_ssh")
OWNER = 42436
IDENTITY = "compute_id"

_VOLUME = "nova_compute"
_FORMAT = "{{.State.Running}}{{range .Mounts}}|{{.Destination}}:{{.Source}}{{end}}"
_INSTANCE = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(_resize)?")


class Deployment(NamedTuple):
    folder: str | None
    """The host's folder that holds Nova's state, or None where Nova has never run."""
    users: dict[str, bool]
    """The containers that mount our folder or a part of it, and whether each is running."""


class EngineError(Exception):
    """The container engine gave no answer."""


def inspect(host: Host) -> Deployment:
    folder, users = None, {}
    engines = host.engines
    for engine in engines:
        for container in CONTAINERS:
            answer = _ask(host, engine, "container", _FORMAT, container)
            running, *volumes = answer.split("|")
            for target, _, source in (volume.partition(":") for volume in volumes):
                if posixpath.normpath(target) == FOLDER:
                    folder = folder or posixpath.normpath(source)
                if is_in_folder(source):
                    users[container] = running == "true"
    # The volume outlives its containers.
    for engine in engines:
        folder = folder or _ask(host, engine, "volume", "{{.Mountpoint}}", _VOLUME) or None
    return Deployment(folder, users)


def sign_of_instances(files: Sysroot, folder: str | None) -> str | None:
    """Every instance has a folder, when it is shut off and when its disks are on Ceph too."""
    for entry in files.entries(f"{folder}/instances") if folder else ():
        if _INSTANCE.fullmatch(entry):
            return f"{folder}/instances/{entry} exists"
    if any(libvirt.guests_are_running(files, module) for module in options.MODULES.values()):
        return "guests are running"
    return None


def read_identity(files: Sysroot, folder: str | None) -> bytes | None:
    name = f"{folder}/{IDENTITY}"
    return files.path(name).read_bytes() if folder and files.exists(name) else None


def keep_identity(host: Host, outcome: Outcome, identity: bytes | None) -> None:
    """With a new id, nova-compute would not start on a host that the cloud already knows."""
    name = f"{FOLDER}/{IDENTITY}"
    present = read_identity(host.files, FOLDER)
    if identity is None:
        return
    if present is not None and present.strip() != identity.strip():
        raise HostError(
            "compute-id-conflict",
            f"{name} is not the id with which Nova runs on this host, so the file system may be "
            "another host's. Check what it holds, delete that file and run again.",
            changed=outcome.changed,
        )
    if present is None:
        outcome.record(name, None, identity)
        if not host.check_mode:
            host.files.put(name, identity)
            # It has the folder's owner, and a strict umask must not hide it from Nova.
            os.chmod(host.files.path(name), 0o644)


def _ask(host: Host, engine: str, kind: str, template: str, name: str) -> str:
    """Empty if there is no such thing."""
    result = host.run([engine, kind, "inspect", "--format", template, name])
    if result.status and not re.search(r"no such (object|container|volume)", result.stderr.lower()):
        raise EngineError(f"{engine} does not say what Nova uses: {result.complaint}")
    return "" if result.status else result.stdout.strip()
