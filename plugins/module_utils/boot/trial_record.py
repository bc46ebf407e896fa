"""The host's note of arguments that are kept out of the default entry until they have booted."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from ..masking import SHORTEST
from ..sysroot import Sysroot
from . import cmdline, menu
from .record import Record

PATH = "/var/lib/novatune/boot-trial.json"
FORMAT = 1
NONE, ARMED, ON_TRIAL, FELL_BACK = "none", "armed", "on-trial", "fell-back"
# In GRUB's environment. It is set in one write with next_entry, which GRUB clears as it boots.
TOKEN_VARIABLE = "novatune_trial"

_PANIC = "panic=10"
# With a dot in its name, the kernel does not hand it to init.
_MARK = "novatune.trial"


@dataclass(frozen=True)
class Trial:
    args: tuple[str, ...]
    fallback: tuple[str, ...]
    """Our arguments in the default entry."""
    token: str | None = None
    """Names one attempt. Without it the arguments only wait for one."""
    failed: bool = False
    """An earlier attempt on this host was not accepted, so no change goes in untried."""

    @classmethod
    def load(cls, files: Sysroot) -> Trial | None:
        if not files.exists(PATH):
            return None
        try:
            stored = json.loads(files.text(PATH) or "")
            args, fallback = tuple(stored["args"]), tuple(stored["fallback"])
            return cls(args, fallback, stored["token"], stored["failed"])
        except (ValueError, KeyError, TypeError):
            # It may have told of a failure.
            own = Record.load(files).args
            return cls(own, own, failed=True)

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode() + b"\n"

    @property
    def entry_args(self) -> list[str]:
        return [*self.args, _PANIC, f"{_MARK}={self.token}"]

    @property
    def is_empty(self) -> bool:
        topics = map(cmdline.topic, (*self.args, *self.fallback))
        return not cmdline.differing(topics, self.args, self.fallback)

    def is_running(self, files: Sysroot) -> bool:
        entry = menu.default_entry(files)
        foreign = Record.load(files).foreign(entry.command_lines[0]) if entry else []
        topics = map(cmdline.topic, (*self.args, *self.fallback))
        line = cmdline.combined(foreign, self.args)
        return not cmdline.differing(topics, line, running_args(files) or ())


def phase(files: Sysroot) -> str:
    trial = Trial.load(files)
    if trial is None or trial.token is None:
        return NONE
    if running_token(files) == trial.token:
        return ON_TRIAL
    for name in (menu.GRUBENV, menu.BLS_GRUBENV):
        variables = menu.read_grubenv(files, name)
        if variables.get(TOKEN_VARIABLE) == trial.token:
            if menu.is_trial(variables.get("next_entry", "")):
                return ARMED
            # After a power cut in the midst of accepting, the default entry boots them.
            return ON_TRIAL if trial.is_running(files) else FELL_BACK
    return NONE


def own_args(files: Sysroot) -> Sequence[str]:
    """Return our arguments as written: those of a trial while it lasts, or else the default's."""
    trial = Trial.load(files)
    return trial.args if trial and phase(files) in (ARMED, ON_TRIAL) else Record.load(files).args


def maybe_secret(files: Sysroot, known: Sequence[str]) -> list[str]:
    """No record says which arguments came from a vault, so any with a long value may have."""
    trial = Trial.load(files)
    others = {*Record.load(files).ours, *(trial.args if trial else ())}.difference(known)
    long = (arg for arg in sorted(others) if len(cmdline.value(arg)) >= SHORTEST)
    return [arg for arg in long if not cmdline.tuning_only([arg])]


def running_args(files: Sysroot) -> list[str] | None:
    """Return the running kernel's arguments, less the two that a trial entry adds."""
    text = files.text("/proc/cmdline")
    if text is None:
        return None
    token = running_token(files)
    return cmdline.without(cmdline.split(text), [_PANIC, f"{_MARK}={token}"] if token else [])


def running_token(files: Sysroot) -> str | None:
    args = cmdline.split(files.text("/proc/cmdline") or "")
    return next((cmdline.value(arg) for arg in reversed(args) if cmdline.key(arg) == _MARK), None)
