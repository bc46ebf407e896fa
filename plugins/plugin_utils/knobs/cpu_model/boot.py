"""Flags that the next boot takes from the CPU model, which libvirt shows only after that boot."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from ....module_utils.boot import cmdline
from ....module_utils.parameters import CPU_FLAGS, CPU_MODELS, Parameter
from ...host.context import Context
from ...kolla.lists import names_in
from ..kernel_args.knob import EXTRA
from . import cpuinfo, rules
from .variables import MODEL

TSX = ("hle", "rtm")
_LISTS_SVM = re.compile("epyc|dhyana|opteron_g[2-5]", re.IGNORECASE)


def require_flags_kept(host: Context, key: str, taken: Collection[str], remedy: str) -> None:
    """Refuse an argument in our list that switches `key` off, whoever has named the model."""
    arg = _switching_off(host, key, host.intent[EXTRA])
    if arg and (lost := needed(host, taken)):
        # What an earlier release has written beside the operator's model is not refused.
        stands = host.survey.kernel.has_written(arg) and not host.intent[MODEL]
        text = _loss(f"{EXTRA.name} has {arg}", lost, remedy)
        host.findings.add("warning" if stands else "error", "cpu-model-unfit", text)


def require_tsx_kept(host: Context, entry: Sequence[str], *, deployed: bool) -> None:
    arg = _switching_off(host, "tsx", entry)
    if arg and (lost := needed(host, TSX, deployed=deployed)):
        remedy = f"Set {MODEL.name} to a model without TSX, and deploy that before the boot."
        host.findings.error("cpu-model-unfit", _loss(f"The boot entry has {arg}", lost, remedy))


def needed(host: Context, flags: Collection[str], *, deployed: bool = True) -> list[str]:
    """Which of them Nova's start counts on. The boot may come before the deploy."""
    offer = rules.offer_of(host.survey, host.operators, host.variables)
    if not rules.is_compared(host.operators, offer):
        return []
    theirs = {row: [host.operators.of(row).value] for row in (CPU_MODELS, CPU_FLAGS)}
    # A flag that cannot be read may take them away.
    unknown = host.operators.of(CPU_FLAGS).unknown
    found = set() if unknown else _flags_of({**theirs, **host.options}, offer)
    if deployed:
        found |= _flags_of(host.survey.deployed or {}, offer)
    if isinstance(offer, str):
        return sorted(found.intersection(flags))
    if "svm" in flags:
        flags = {*flags, *" ".join(offer.svm.values()).split()}
    # What the host lacks already is not the next boot's doing.
    return sorted(found.intersection(flags, offer.flags))


def _flags_of(conf: Mapping[Parameter, Sequence[str | None]], offer: rules.HostOffer) -> set[str]:
    names, extra = (conf.get(row, [""])[-1] for row in (CPU_MODELS, CPU_FLAGS))
    flags, found = rules.flags_in(extra), set()
    for name in names_in(names or ""):
        found |= {*cpuinfo.needed_by(name), *(flag.removeprefix("+") for flag in flags)}
        if not isinstance(offer, str):
            found.update(offer.svm.get(offer.spelt(name) or "", "").split())
        elif _LISTS_SVM.match(name):
            found.add("svm")
    return {flag for flag in found if f"-{flag}" not in flags}


def _switching_off(host: Context, key: str, args: Iterable[str]) -> str | None:
    """Return the argument that does so, unless the host has booted with it."""
    for arg in cmdline.on_topic(key, args)[-1:]:
        is_off = cmdline.value(arg).lower() in ("0", "n", "no", "off", "false")
        if is_off and arg not in (host.survey.kernel.running_args or ()):
            return arg
    return None


def _loss(cause: str, lost: Sequence[str], remedy: str) -> str:
    return (
        f"{cause}, which takes {' and '.join(lost)} away at the next boot. The CPU model counts "
        f"on that, so nova-compute would not start. {remedy}"
    )
