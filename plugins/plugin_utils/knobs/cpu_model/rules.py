"""Hold a guest CPU to what libvirt on the host has said, as Nova does when it starts."""

import difflib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ....module_utils.hardware.cpu_models import MORE
from ...base.words import some
from ...host.cpu_models import CpuModels, best_model
from ...kolla.lists import names_in
from ...kolla.overlays import Merged

# QEMU gives these to a guest that asks, although libvirt leaves them out of the host's model.
_UNLISTED = frozenset(("ht", "invtsc", "monitor", "topoext"))


class Fault(NamedTuple):
    what: str
    remedy: str


def flags_in(text: str | None) -> list[str]:
    return names_in((text or "").lower())


def is_compared(merged: Merged, models: CpuModels) -> bool:
    """Whether nova-compute tests a named model when it starts."""
    skipped = merged.get("workarounds", "skip_cpu_compare_at_startup").is_on
    return models.virt_type == "kvm" and not skipped


def outcome(*, at_start: bool) -> str:
    return "nova-compute would not start" if at_start else "guests would not start"


def lacked(models: CpuModels, model: str, flags: Collection[str]) -> list[str]:
    """The model's flags that the host lacks, and that these extra flags do not take away."""
    return sorted(flag for flag in models.lacking(model) if f"-{flag}" not in flags)


def model_fault(
    models: CpuModels, model: str, flags: Collection[str], *, compared: bool
) -> Fault | None:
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


def flag_faults(models: CpuModels, flags: Sequence[str], *, compared: bool) -> Iterator[Fault]:
    demanded = (flag.lstrip("+") for flag in flags if not flag.startswith("-"))
    missing = [f for f in demanded if f not in models.flags and (compared or f not in _UNLISTED)]
    if missing and models.virt_type == "kvm":
        close = difflib.get_close_matches(missing[0], models.flags, 1, 0.8)
        spelling = f", or spell it as libvirt does: {close[0]}" if close else ""
        yield Fault(
            f"{some(missing, 8)}, which libvirt on this host does not offer, so "
            + outcome(at_start=compared),
            f"Take that out of cpu_model_extra_flags{spelling}.",
        )


def _choose(models: CpuModels) -> str:
    return f"Name a model that it runs. The best is {best_model([models])}."
