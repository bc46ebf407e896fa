"""Boot new arguments once, while the default entry keeps those that are known to boot.

Each step saves its intent before it acts, and GRUB hears of an entry only once that is complete.
"""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..host import Host, HostError, Outcome
from ..hugetlbfs.job import set_units
from . import cmdline, default, durable, menu
from .loader import Loader
from .record import Record, withdrawn_topics
from .trial_record import (
    ARMED,
    FELL_BACK,
    ON_TRIAL,
    PATH,
    Trial,
    phase,
    running_args,
    running_token,
)


def report(host: Host, state: str) -> dict[str, Any]:
    """Reach the state, and return the module's result."""
    outcome = Outcome() if state == "probe" else _STEPS[state](host)
    reason = obstacle(host)
    return {
        "changed": outcome.changed,
        "diff": outcome.diff,
        "phase": phase(host.files),
        "possible": reason is None,
        "reason": reason or "",
    }


def obstacle(host: Host) -> str | None:
    """Say why this host cannot have a trial."""
    try:
        loader = default.find_loader(host)
    except HostError as error:
        return str(error)
    if loader.entry() is None:
        return "The default boot entry cannot be read, or starts no Linux kernel."
    cause = loader.environment.obstacle() or loader.trial_obstacle()
    return cause and f"No entry can be booted just once, because {cause}."


def arm(host: Host) -> Outcome:
    """An attempt that has had its boot stays as it is, so that a resumed run sees the result."""
    outcome = Outcome()
    if phase(host.files) not in (ON_TRIAL, FELL_BACK):
        args = (Trial.load(host.files) or Record.load(host.files)).args
        arm_with(host, default.find_loader(host), args, outcome)
    return outcome


def accept(host: Host) -> Outcome:
    files, outcome = host.files, Outcome()
    trial = Trial.load(files)
    if trial:
        now = phase(files)
        if now != ON_TRIAL and not (trial.is_empty and trial.is_running(files)):
            remedy = {ARMED: "Reboot first", FELL_BACK: "Its console may show why"}
            raise HostError(
                "boot-trial-unproven",
                f"The host does not run a trial of the new arguments (phase: {now}), so they "
                f"cannot become the default. {remedy.get(now, 'Arm a trial and reboot')}.",
            )
        loader = default.find_loader(host)
        if now == ON_TRIAL:
            # grubby may take the arguments for future kernels from any entry, panic=10 included.
            _remove_copies(host, loader, outcome)
        default.ensure(host, loader, trial.args, outcome)
        # To boot the old arguments again says nothing for those that failed.
        remembered = trial.failed and trial.is_empty
        _save(host, Trial(trial.args, trial.args, failed=True) if remembered else None, outcome)
        set_units(host, trial.args, outcome)
    _remove_entry(host, outcome)
    return outcome


def abandon(host: Host) -> Outcome:
    outcome = Outcome()
    trial = Trial.load(host.files)
    if trial is None:
        _remove_entry(host, outcome)
        return outcome
    failed = trial.failed or (phase(host.files) in (ON_TRIAL, FELL_BACK) and not trial.is_empty)
    _hold(host, replace(trial, token=None, failed=failed), outcome)
    if not failed:
        _save(host, None, outcome)
    return outcome


_STEPS = {"armed": arm, "accepted": accept, "abandoned": abandon}


def redirect(host: Host, loader: Loader, trial: Trial, args: Sequence[str]) -> Outcome:
    """Take what `tune` would have put into the default entry."""
    now, outcome = phase(host.files), Outcome()
    if now == ARMED:
        arm_with(host, loader, args, outcome)
        return outcome
    _check(host, loader, args)
    failed = trial.failed or now == FELL_BACK
    if tuple(args) != trial.args:
        trial = Trial(tuple(args), trial.fallback, failed=failed)
        _hold(host, trial, outcome)
    elif now == ON_TRIAL:
        return outcome
    else:
        default.ensure(host, loader, trial.fallback, outcome)
    if not trial.is_empty:
        cause = "A trial boot of this host failed" if failed else "A trial boot is unfinished"
        outcome.pending = (
            f"{cause}, so the default entry keeps its arguments, and a reboot will not bring the "
            "new ones. Run novatune.compute.rollout, which tries them."
        )
    return outcome


def arm_with(host: Host, loader: Loader, args: Sequence[str], outcome: Outcome) -> None:
    files = host.files
    reason = obstacle(host)
    if reason:
        raise HostError("boot-trial-impossible", f"{reason} Mend that, or reboot without a trial.")
    earlier = Trial.load(files)
    # A trial that runs and was not accepted is nothing to fall back on.
    fallback = (
        earlier.fallback if earlier and running_token(files) else _running(host, loader, args)
    )
    default.check_words([*args, *fallback])
    token = earlier.token if earlier and earlier.args == tuple(args) else None
    token = token or secrets.token_hex(4)
    trial = Trial(tuple(args), fallback, token, bool(earlier and earlier.failed))
    _check(host, loader, args)

    _save(host, trial, outcome)
    default.ensure(host, loader, fallback, outcome)
    entry = loader.trial_entry(trial.entry_args, Record.load(files))
    _put(host, entry.file, entry.content, outcome)
    outcome.changed |= loader.environment.choose(entry.id, token)
    for name, content in loader.without_trial().items():
        if name != entry.file:  # It is a copy of a former kernel's entry.
            _put(host, name, content, outcome)


def _running(host: Host, loader: Loader, args: Sequence[str]) -> tuple[str, ...]:
    """Return what the default entry needs from us to boot as the running kernel did."""
    files = host.files
    running = running_args(files)
    if running is None:
        raise HostError("boot-trial-impossible", "/proc/cmdline cannot be read. Mount /proc.")
    topics = {*map(cmdline.topic, (*args, *Record.load(files).ours)), *withdrawn_topics(files)}
    foreign = default.foreign_args(host, loader)
    ours = [arg for arg in cmdline.without(running, foreign) if cmdline.topic(arg) in topics]
    # What another file has taken over since is no longer ours to set.
    return tuple(cmdline.without(ours, cmdline.clashes(foreign, ours)))


def _check(host: Host, loader: Loader, args: Sequence[str]) -> None:
    """Refuse now what the default entry would refuse after the trial."""
    entry = loader.entry()
    if entry:
        foreign = default.foreign_args(host, loader)
        line = [*cmdline.without(foreign, cmdline.replaced(args, foreign)), *args]
        fault = default.find_fault(loader, menu.Entry([], entry.source, [line]), args)
        if fault:
            raise fault


def _hold(host: Host, trial: Trial, outcome: Outcome) -> None:
    _save(host, trial, outcome)
    _remove_entry(host, outcome)
    default.ensure(host, default.find_loader(host), trial.fallback, outcome)


def _remove_entry(host: Host, outcome: Outcome) -> None:
    try:
        loader = default.find_loader(host)
    except HostError:
        return  # No trial was ever armed here.
    outcome.changed |= loader.environment.clear()
    _remove_copies(host, loader, outcome)


def _remove_copies(host: Host, loader: Loader, outcome: Outcome) -> None:
    for name, content in loader.without_trial().items():
        _put(host, name, content, outcome)


def _save(host: Host, trial: Trial | None, outcome: Outcome) -> None:
    earlier = Trial.load(host.files)
    before, after = (default.lines(each.args) if each else None for each in (earlier, trial))
    outcome.record("kernel arguments for a trial", before, after)
    _put(host, PATH, trial.to_bytes() if trial else None, outcome)


def _put(host: Host, name: str, content: bytes | None, outcome: Outcome) -> None:
    """An entry shows no diff, since the arguments of others may hold passwords."""
    outcome.changed |= host.files.read_bytes(name) != content
    if not host.check_mode:
        durable.put(host.files, name, content)
