"""Hold a guest CPU to what the host offers, as Nova does when it starts."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ....module_utils.hardware import flag_names
from ....module_utils.hardware.cpu_models import MORE
from ...base.words import some
from ...host.cpu_models import CpuModels, best_model
from ...host.surveys import Survey
from ...kolla.lists import names_in
from ...kolla.overlays import Merged
from . import cpuinfo

HostOffer = CpuModels | str
"""libvirt's answer, or else the flags of /proc/cpuinfo."""

# QEMU gives these to a guest that asks, although libvirt leaves them out of the host's model.
_UNLISTED = frozenset(("ht", "invtsc", "monitor", "topoext"))


class Fault(NamedTuple):
    what: str
    remedy: str


def flags_in(text: str | None) -> list[str]:
    return names_in((text or "").lower())


def offer_of(survey: Survey, merged: Merged, variables: Mapping[str, object]) -> HostOffer:
    if isinstance(survey.cpu_models, CpuModels):
        return survey.cpu_models
    virt_type = merged.get("libvirt", "virt_type").value or variables.get("nova_compute_virt_type")
    # The emulator does not need the host's flags.
    return survey.cpuinfo if virt_type in (None, "kvm") else ""


def is_compared(merged: Merged, offer: HostOffer) -> bool:
    """Whether nova-compute tests a named model when it starts."""
    skipped = merged.get("workarounds", "skip_cpu_compare_at_startup").is_on
    return (isinstance(offer, str) or offer.virt_type == "kvm") and not skipped


def outcome(*, at_start: bool) -> str:
    return "nova-compute would not start" if at_start else "guests would not start"


def lacked(models: CpuModels, model: str, flags: Collection[str]) -> list[str]:
    """The model's flags that the host lacks, and that these extra flags do not take away."""
    return sorted(flag for flag in models.lacking(model) if f"-{flag}" not in flags)


def model_fault(
    models: HostOffer, model: str, flags: Collection[str], *, compared: bool
) -> Fault | None:
    if isinstance(models, str):
        return _plain_fault(models, model, flags, compared=compared)
    name = models.spelt(model)
    if name is None:
        close = difflib.get_close_matches(model, models.names, 1)
        return Fault(
            f"which libvirt on this host does not know, so {outcome(at_start=True)}",
            f"Did you mean {close[0]}?" if close else _choose(models),
        )
    missing = lacked(models, name, flags)
    # The emulator leaves out what it lacks, and so does QEMU for a model that it runs.
    if not missing or (not compared and (name in models.runs or models.virt_type != "kvm")):
        return None
    named = ", ".join(flag for flag in missing if flag != MORE)
    lacks = f"{named} and more" if MORE in missing and named else named or "many flags"
    remedy = _choose(models)
    if name in models.runs:
        remedy = f"Add {', '.join(f'-{flag}' for flag in missing)} to cpu_model_extra_flags."
    return Fault(f"for which this host lacks {lacks}, so {outcome(at_start=compared)}", remedy)


def _plain_fault(shown: str, model: str, flags: Collection[str], *, compared: bool) -> Fault | None:
    needed = (flag for flag in cpuinfo.needed_by(model) if f"-{flag}" not in flags)
    if not (missing := cpuinfo.lacked(shown, needed)):
        return None
    newest = cpuinfo.newest([shown])
    return Fault(
        f"for which /proc/cpuinfo lacks {', '.join(missing)}, so {outcome(at_start=compared)}",
        "Name a model that it runs." + (f" The best looks to be {newest}." if newest else ""),
    )


def flag_faults(offer: HostOffer, flags: Sequence[str], *, compared: bool) -> Iterator[Fault]:
    """Each `what` goes on from the place of cpu_model_extra_flags."""
    misspelt = [flag for flag in flags if _is_misspelt(offer, _unsigned(flag))]
    for flag in misspelt:
        meant = flag_names.meant_by(_unsigned(flag), 0.75)
        spelling = f", or spell it as libvirt does: {meant}" if meant else ""
        yield Fault(
            f"has {flag}, which is no flag that libvirt knows, so {outcome(at_start=compared)}",
            f"Take that out of cpu_model_extra_flags{spelling}.",
        )
    demanded = [_unsigned(f) for f in flags if f not in misspelt and not f.startswith("-")]
    if isinstance(offer, str):
        missing, lack = cpuinfo.lacked(offer, demanded), "/proc/cpuinfo lacks"
    else:
        asked = demanded if offer.virt_type == "kvm" else ()
        missing = [f for f in asked if f not in offer.flags and (compared or f not in _UNLISTED)]
        lack = "libvirt on this host does not offer"
    if missing:
        yield Fault(
            f"demands {some(missing, 8)}, which {lack}, so {outcome(at_start=compared)}",
            "Take that out of cpu_model_extra_flags.",
        )


def _unsigned(flag: str) -> str:
    """Nova takes one sign off."""
    return flag[1:] if flag.startswith(("+", "-")) else flag


def _is_misspelt(offer: HostOffer, flag: str) -> bool:
    if flag_names.is_known(flag):
        return False
    if isinstance(offer, str):
        # A later libvirt may know more flags, but hardly one so like an old one.
        return bool(flag_names.meant_by(flag, 0.88))
    return flag not in offer.flags and not any(flag in offer.lacking(m) for m in offer.lacks)


def _choose(models: CpuModels) -> str:
    return f"Name a model that it runs. The best is {best_model([models])}."
