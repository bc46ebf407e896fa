"""Kolla's nova_libvirt container, and the guests that run under it."""

from __future__ import annotations

from ..host import Host, HostError
from ..sysroot import Sysroot

CONTAINER = "nova_libvirt"
UNIT = f"kolla-{CONTAINER}-container.service"


def guests_are_running(files: Sysroot, module: str) -> bool:
    """Each virtual machine holds the module, whoever started it. QEMU may be just about to."""
    return bool(files.number(f"/sys/module/{module}/refcnt") or qemu_pids(files))


def qemu_pids(files: Sysroot) -> list[int]:
    return [
        pid
        for pid in files.numbered("/proc", r"(\d+)")
        if (files.text(f"/proc/{pid}/comm") or "").startswith(("qemu-system", "qemu-kvm"))
    ]


def restart(host: Host, why: str) -> None:
    """The container keeps the /dev/kvm, the capabilities and the mounts that it started with."""
    for engine in host.engines:
        state = host.run([engine, "inspect", "--format", "{{.State.Running}}", CONTAINER])
        if state.stdout.strip() != "true":
            continue
        # A unit that watches the container would take a restart behind its back for a crash.
        watched = host.run(["systemctl", "is-active", "--quiet", UNIT]).status == 0
        command = ["systemctl", "restart", UNIT] if watched else [engine, "restart", CONTAINER]
        result = host.run(command)
        if result.status:
            raise HostError(
                "libvirt-restart-failed",
                f"`{' '.join(command)}` failed: {result.complaint}. {why}, "
                "so keep guests off this host until a run gets through.",
                changed=True,
            )
        return
