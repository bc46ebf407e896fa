"""What a host's guests stand on, and must find again on a host that they move to."""

from __future__ import annotations

import hashlib
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from ..hardware import deployed
from ..hardware.processor import read_cpuinfo, read_processor
from ..sysroot import Sysroot

_OPTIONS = {
    "DEFAULT": ("compute_driver", "transport_url", "use_cow_images"),
    "libvirt": (
        "cpu_mode",
        "cpu_model_extra_flags",
        "cpu_models",
        "images_rbd_ceph_conf",
        "images_rbd_pool",
        "images_type",
    ),
    "workarounds": ("skip_cpu_compare_at_startup",),
}
_TRUE = ("true", "1", "on", "yes")


def read_platform(files: Sysroot) -> dict[str, Any]:
    """None stands for unknown."""
    text = files.text(deployed.PATH)
    conf = _conf(text or "")
    storage = None if text is None else _storage(files, conf)
    # After `genconfig`, or a deploy that died, the file is ahead of the running Nova.
    settled = all(_storage(files, running) == storage for running in _running_confs(files))
    return {
        "cpu": _cpu(files, conf),
        "storage": storage if settled else None,
        "cell": None if text is None else _cell(conf.get("transport_url", "")),
    }


def backend(images_type: str, *, cow: bool = True) -> str:
    """Nova's backend, by one name for each."""
    default = "qcow2" if cow else "flat"
    return {"": default, "default": default, "raw": "flat"}.get(images_type, images_type)


def _conf(text: str) -> dict[str, str]:
    return {key: value for _, key, value in deployed.option_lines(text, _OPTIONS)}


def _running_confs(files: Sysroot) -> Iterator[dict[str, str]]:
    """Kolla's container copies its nova.conf when it starts."""
    for pid in filter(str.isdecimal, files.entries("/proc")):
        if files.text(f"/proc/{pid}/comm") != "nova-compute":
            continue
        text = files.text(f"/proc/{pid}/root/etc/nova/nova.conf")
        if text and "--config-" not in (files.text(f"/proc/{pid}/cmdline") or ""):
            conf = _conf(text)
            if "ironic" not in conf.get("compute_driver", ""):
                yield conf


def _cpu(files: Sysroot, conf: dict[str, str]) -> dict[str, Any] | None:
    processor, fields = read_processor(files), read_cpuinfo(files)
    if not processor.family:
        return None
    if processor.family == "x86":
        generation = f"{fields.get('cpu family')}/{fields.get('model')}"
        flags = fields["flags"].split()
    else:
        # Their flags leave much unsaid, so only the same kind will do.
        generation = str(processor.model)
        flags = [*fields.get("Features", "").split(), generation]
    proven = (
        conf.get("cpu_mode") == "custom"
        and conf.get("skip_cpu_compare_at_startup", "").lower() not in _TRUE
    )
    return {
        "family": processor.family,
        "vendor": processor.vendor,
        "generation": generation,
        "flags": " ".join(sorted(flags)),
        "models": _listed(conf.get("cpu_models", "") if proven else ""),
        "extra_flags": _listed(conf.get("cpu_model_extra_flags", "")),
    }


def _storage(files: Sysroot, conf: dict[str, str]) -> dict[str, Any] | None:
    cow = conf.get("use_cow_images", "true").lower() in _TRUE
    name = backend(conf.get("images_type", ""), cow=cow)
    if name != "rbd":
        return {"backend": name, "pool": None} if name.isalnum() else None
    cluster = _ceph_cluster(files, conf.get("images_rbd_ceph_conf") or "/etc/ceph/ceph.conf")
    pool = conf.get("images_rbd_pool") or "rbd"
    return {"backend": name, "pool": f"{cluster}/{pool}"} if cluster else None


def _ceph_cluster(files: Sysroot, path: str) -> str | None:
    """The path is the container's. Kolla keeps that file beside nova.conf."""
    kollas = posixpath.join(posixpath.dirname(deployed.PATH), posixpath.basename(path))
    text = files.text(kollas) or files.text(path) or ""
    fsid = re.search(r"(?im)^\s*fsid\s*=\s*[\"']?([0-9a-f-]{36})", text)
    return fsid[1].lower() if fsid else None


def _cell(transport_url: str) -> list[str]:
    """A cell has a message queue of its own. Name each way to it, without the passwords."""
    brokers, _, queue = transport_url.partition("://")[2].partition("?")[0].partition("/")
    ways = (f"{broker.rpartition('@')[2]}/{queue.strip('/')}" for broker in brokers.split(","))
    return sorted(hashlib.sha256(way.encode()).hexdigest()[:12] for way in ways)


def _listed(text: str) -> list[str]:
    return sorted(re.findall(r"[\w.+-]+", text.lower()))
