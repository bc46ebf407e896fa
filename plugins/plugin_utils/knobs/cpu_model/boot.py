"""Kernel arguments that take flags away, which libvirt shows only after the boot."""

from ....module_utils.boot import cmdline
from ....module_utils.parameters import CPU_FLAGS, CPU_MODELS
from ...host.context import Context
from ...kolla.lists import names_in
from ..kernel_args.knob import EXTRA
from . import cpuinfo, rules
from .variables import MODEL


def require_flags_kept(host: Context, key: str, taken: set[str], remedy: str) -> None:
    """The boot may come before the deploy, so the deployed model counts as well."""
    running = host.survey.kernel.running_args or ()
    for arg in host.intent[EXTRA] if host.intent[MODEL] else ():
        is_off = cmdline.value(arg).lower() in ("0", "n", "no", "off", "false")
        if cmdline.key(arg) != key or not is_off or arg in running:
            continue
        if lost := sorted(taken & _needed(host)):
            host.findings.error(
                "cpu-model-unfit",
                f"{EXTRA.name} has {arg}, which takes {' and '.join(lost)} away at the next boot. "
                f"The CPU model counts on that, so nova-compute would not start. {remedy}",
            )


def _needed(host: Context) -> set[str]:
    offer = rules.offer_of(host.survey, host.operators, host.variables)
    if not rules.is_compared(host.operators, offer):
        return set()
    planned = {CPU_FLAGS: [host.operators.of(CPU_FLAGS).value or ""]} | host.options
    needed = set()
    for conf in (planned, host.survey.deployed or {}):
        names, extra = (conf.get(row, [""])[-1] for row in (CPU_MODELS, CPU_FLAGS))
        flags = rules.flags_in(extra)
        for name in names_in(names or ""):
            own = [*cpuinfo.needed_by(name), *(flag.removeprefix("+") for flag in flags)]
            if not isinstance(offer, str):
                own += offer.svm.get(offer.spelt(name) or "", "").split()
            needed |= {flag for flag in own if f"-{flag}" not in flags}
    # What the host lacks already is no argument's doing.
    return needed if isinstance(offer, str) else needed & offer.flags
