"""Kernel samepage merging: read it, and switch it now and at each boot."""

from __future__ import annotations

import os
from typing import Any

from . import atomic
from .host import Host, HostError, Outcome
from .sysroot import Sysroot

RUN = "/sys/kernel/mm/ksm/run"
_UNITS, _NAME = "/etc/systemd/system", "novatune-ksm.service"
UNIT, LINK = f"{_UNITS}/{_NAME}", f"{_UNITS}/multi-user.target.wants/{_NAME}"
TUNER_REMEDY = "Run `systemctl disable --now ksmtuned` on the host, or unset novatune_ksm."

# These write the same file when they start, so tmpfiles.d would come too early. The first is
# Ubuntu's, and the second comes with ksmtuned.
_PACKAGED = ("qemu-kvm.service", "ksm.service")
_TEXT = f"""\
# Written by novatune.compute.
[Unit]
Description=Switch kernel samepage merging {{word}}
After={" ".join(_PACKAGED)}
PartOf={" ".join(_PACKAGED)}
ConditionPathExists={RUN}

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c "echo {{value}} > {RUN}"

[Install]
WantedBy=multi-user.target
"""


def read_ksm(files: Sysroot) -> dict[str, Any]:
    run, unit = files.number(RUN), files.read_bytes(UNIT)
    at_boot = [value for value in (True, False) if unit == _unit(value) and files.link(LINK)]
    return {
        "running": None if run is None else run == 1,
        "has_own_unit": unit is not None or bool(files.link(LINK)),
        "own_at_boot": at_boot[0] if at_boot else None,
        "packaged_unit": any(_is_enabled(files, name) for name in _PACKAGED),
        "ksmtuned": _has_tuner(files),
    }


def set_ksm(host: Host, enabled: bool | None) -> Outcome:
    """None takes our unit away and leaves the kernel as it is."""
    files, outcome = host.files, Outcome()
    run = files.number(RUN)
    if enabled is not None and _has_tuner(files):
        raise HostError("ksm-conflict", f"ksmtuned switches KSM every minute. {TUNER_REMEDY}")
    if enabled and run is None:
        raise HostError("ksm-unsupported", f"The kernel has no {RUN}. Unset novatune_ksm.")
    _set_unit(host, outcome, None if enabled is None else _unit(enabled))
    if enabled is not None and enabled != (run == 1):
        # Never 2, which unmerges every page at once and can exhaust the memory.
        value = b"1\n" if enabled else b"0\n"
        outcome.record(RUN, f"{run}\n".encode(), value)
        if not host.check_mode:
            files.path(RUN).write_bytes(value)
    return outcome


def _unit(enabled: bool) -> bytes:
    return _TEXT.format(word="on" if enabled else "off", value=int(enabled)).encode()


def _set_unit(host: Host, outcome: Outcome, text: bytes | None) -> None:
    files = host.files
    before, link = files.read_bytes(UNIT), files.path(LINK)
    if before == text and link.is_symlink() == bool(text):
        return
    outcome.changed = True
    outcome.record(UNIT, before, text)
    if host.check_mode:
        return
    if text is None:
        link.unlink(missing_ok=True)
    if files.link(UNIT):
        # It is masked, and to write through the link would replace /dev/null.
        files.put(UNIT, None)
    files.put(UNIT, text)
    if text and not link.is_symlink():
        atomic.make_folder(link.parent)
        link.symlink_to(f"../{_NAME}")
    # Or else a restart of the packaged units would run the former command.
    host.run(["systemctl", "daemon-reload"])


def _has_tuner(files: Sysroot) -> bool:
    if not files.exists("/usr/sbin/ksmtuned"):
        return False
    programs = (files.text(f"/proc/{pid}/comm") for pid in files.numbered("/proc", r"(\d+)"))
    return _is_enabled(files, "ksmtuned.service") or "ksmtuned" in programs


def _is_enabled(files: Sysroot, unit: str) -> bool:
    wanted = unit in files.entries(f"{_UNITS}/multi-user.target.wants")
    return wanted and files.link(f"{_UNITS}/{unit}") != os.devnull
