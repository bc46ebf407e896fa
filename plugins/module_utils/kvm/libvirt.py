"""Kolla's nova_libvirt container, and the guests that run under it."""

from __future__ import annotations

from collections.abc import Sequence

from ..host import Completed, Host, HostError
from ..sysroot import Sysroot

CONTAINER = "nova_libvirt"
UNIT = f"kolla-{CONTAINER}-container.service"
VIRSH = ("virsh", "--connect", "qemu:///system")
_NO_WAY = "the host has none of Docker, Podman and virsh"


def ask(host: Host, command: Sequence[str]) -> Completed:
    """Run a command where libvirt is: in the container, or else on the host itself."""
    # A daemon that hangs is one of the things that a nightly run is there to find.
    limited = ["env", "LC_ALL=C", "timeout", "30", *command]
    ways = [[engine, "exec", CONTAINER, *limited] for engine in host.engines]
    if host.has_program("virsh"):
        ways.append(limited)
    failures = []
    for way in ways:
        result = host.run(way)
        if not result.status:
            return result
        failures.append(result)
    return failures[0] if failures else Completed(127, "", _NO_WAY)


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
