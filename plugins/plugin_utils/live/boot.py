"""Compare the kernel's arguments, of this boot and of the next."""

from collections.abc import Iterator, Sequence

from ...module_utils.boot import cmdline
from ...module_utils.boot.trial_record import ARMED, ON_TRIAL
from .checks import REBOOT, Cause, Check, drift, judged, unknown
from .subject import Subject

_DURING_A_TRIAL = {
    ARMED: Cause("waiting-for-reboot", "A trial boot is armed. Let rollout finish."),
    ON_TRIAL: drift("This boot is a trial that was not accepted. Let rollout finish."),
}
_TRIAL_FAILED = drift("A trial boot failed, so the old arguments stay. Mend that, and run rollout.")
_NOT_APPLIED = drift(
    "The host has rebooted since tune, and did not get the default entry's arguments. Look for "
    "another boot loader or entry in use, or a reboot through kexec."
)


def check_arguments(host: Subject, *, final: bool) -> Iterator[Check]:
    """Unless the verdict is `final`, a trial's default entry may have the old arguments."""
    boot, args = host.live.boot, host.tuning.kernel_args
    if not (args or boot.ours or boot.withdrawn_topics):
        return
    planned = " ".join(args) or "none of ours"
    if boot.running is None:
        yield unknown("kernel-args", planned, "/proc/cmdline cannot be read")
    else:
        cause = _cause(host) if _stale_now(host) else None
        yield judged("kernel-args", planned, _text(host, boot.running), cause)

    if boot.next_boot is None:
        yield unknown("boot-entry", planned, "the default boot entry cannot be read")
    elif final or not boot.on_trial:
        cause = _cause(host) if _stale(host, boot.next_boot) else None
        yield judged("boot-entry", planned, _text(host, boot.next_boot), cause)


def pending(host: Subject, *topics: str) -> Cause | None:
    """Why the kernel was not told the plan on one of these topics. None if it was."""
    return _cause(host) if _stale_now(host).intersection(topics) else None


def _cause(host: Subject) -> Cause:
    boot = host.live.boot
    # `tune` keeps its record only if the entry has taken the arguments.
    if not _stale(host, boot.ours if boot.next_boot is None else boot.next_boot):
        return _NOT_APPLIED if boot.rebooted and not boot.trial else REBOOT
    return _DURING_A_TRIAL.get(boot.trial, _TRIAL_FAILED) if boot.trial else host.untuned


def _stale_now(host: Subject) -> set[str]:
    boot = host.live.boot
    if boot.running is None:
        return set()
    stale = _stale(host, boot.running)
    if not boot.on_trial:
        # What we have taken out of the entry runs on until the reboot.
        gone = set(boot.withdrawn_topics) - _exclusive_topics(host)
        next_boot = boot.ours if boot.next_boot is None else boot.next_boot
        stale.update(cmdline.differing(gone, next_boot, boot.running))
    return stale


def _stale(host: Subject, line: Sequence[str]) -> set[str]:
    """Return the topics on which a command line departs from the plan."""
    args, exclusive = host.tuning.kernel_args, _exclusive_topics(host)
    missing = cmdline.without(args, line)
    left_over = [arg for arg in cmdline.without(host.live.boot.ours, args) if arg in line]
    others = set(map(cmdline.topic, (*missing, *left_over))) - exclusive
    return others.union(cmdline.differing(exclusive, args, line))


def _exclusive_topics(host: Subject) -> set[str]:
    return set(map(cmdline.topic, host.tuning.kernel_args)) - cmdline.REPEATABLE_KEYS


def _text(host: Subject, line: Sequence[str]) -> str:
    """The reading also has the topics of other hosts' plans."""
    boot = host.live.boot
    topics = {*map(cmdline.topic, (*host.tuning.kernel_args, *boot.ours)), *boot.withdrawn_topics}
    return " ".join(arg for arg in line if cmdline.topic(arg) in topics) or "none of these"
