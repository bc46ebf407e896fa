"""Compare the isolated CPUs, in the place where the mechanism in use shows them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from ...module_utils.boot import cmdline
from ...module_utils.cpuset import CpuSet, to_text
from ..live import boot
from ..live.checks import Check, compared, drift, unknown
from ..live.reading import Subject

_TUNED = "TuneD's cpu-partitioning"


def check_isolation(host: Subject) -> Iterator[Check]:
    shown, cpus = host.live.isolation, host.tuning.survey.cpus
    planned = _asked_of_the_kernel(host)
    cause = boot.pending(host, *planned) or drift(
        "The kernel was asked for the planned CPUs. See dmesg, and look for what sets the masks."
    )
    housekeeping = shown["tuned"]
    if not planned and housekeeping and host.planned.dedicated and host.plan.intent.concerns_nova:
        # It leaves the file `isolated` empty, and moves the kernel's work away with masks.
        planned = {_TUNED: cpus - housekeeping}
        workqueue = shown["workqueue"]
        shown = {_TUNED: None if workqueue is None else cpus - workqueue}
        cause = drift("The workqueue mask is not that of tuned.non_isolcpus. Run tuned-adm verify.")
    if not planned:
        return
    live = {name: found & cpus for name in planned if (found := shown[name]) is not None}
    unread = [name for name in planned if name not in live]
    if unread and all(live[name] == planned[name] for name in live):
        yield unknown("isolation", _text(planned), f"the kernel does not show {', '.join(unread)}")
    else:
        yield compared("isolation", _text(planned), _text(live), cause)


def _asked_of_the_kernel(host: Subject) -> dict[str, CpuSet]:
    """rcu_nocbs shows nowhere but on the command line."""
    survey, asked = host.tuning.survey, {}
    last_cpu = max(survey.online | survey.offline, default=0)
    for arg in host.tuning.kernel_args:
        name = cmdline.key(arg)
        if name == "isolcpus":
            asked[name] = host.planned.isolated & survey.cpus
        elif name in ("nohz_full", "irqaffinity"):
            with contextlib.suppress(ValueError):
                cpus = cmdline.cpu_list(arg, last_cpu)[1] & survey.cpus
                # The boot CPU keeps its tick, and always takes interrupts.
                asked[name] = cpus - {0} if name == "nohz_full" else cpus | {0}
    return asked


def _text(mechanisms: Mapping[str, CpuSet]) -> str:
    return "; ".join(f"{name}: {to_text(cpus) or 'none'}" for name, cpus in mechanisms.items())
