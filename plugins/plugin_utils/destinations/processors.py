"""Whether a host can run a guest's CPU. Kolla switches Nova's own comparison off."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from ...module_utils.hardware.cpu_models import MORE
from ..base.words import some
from ..host.cpu_models import CpuModels
from ..host.guests import Census, GuestCpu
from ..host.platform import HostCpu

# Flags that reach a guest only if its domain names them. Many differ by kernel or firmware setting.
_HOSTS_OWN = re.compile(
    "acpi|amd_dcm|amd_lbr.*|aperfmperf|arat|arch_lbr|arch_perfmon|art|avic|bpext|brs|bts|"
    "cat_l.|cdp_l.|constant_tsc|cpb|cppc|cpuid.*|cqm.*|dca|ds_cpl|dtes64|dtherm|dts|eagerfpu|"
    "epb|ept.*|est|extapic|extd_apicid|flexpriority|hfi|ht|hw_pstate|hwp.*|hypervisor|"
    "ibrs_enhanced|ibpb_exit_to_user|ibs|ida|intel_pt|invpcid_single|irperf|mba|monitor|mwaitx|"
    "nonstop_tsc.*|nopl|ospke|pbe|pconfig|pebs|perfctr_llc|perfctr_nb|pln|.*_ppin|pti|pts|rapl|"
    "rdt_a|rep_good|retpoline.*|sdbg|sev.*|sgx.*|skinit|smca|sme|smx|split_lock_detect|tce|"
    "tdx.*|tm2?|tme|tpr_shadow|tsc_known_freq|tsc_reliable|user_shstk|vnmi|vpid|wdt|x2apic|"
    "x2avic|xtopology|xtpr"
)
_EMULATED = frozenset(("acpi", "arat", "ht", "hypervisor", "monitor", "x2apic"))
# libvirt's names, where they differ from the kernel's by more than punctuation.
_KERNELS_NAME = {
    "amdssbd": "ssbd",
    "amdstibp": "stibp",
    "ibrsall": "ibrsenhanced",
    "pclmuldq": "pclmulqdq",
    "specctrl": "ibrs",
    "tscdeadline": "tscdeadlinetimer",
}


class Processors:
    """Goes by what libvirt on both hosts has said.

    Without that, the hosts' flags are known and those of the models are not, so it takes a
    precedent.
    """

    def __init__(self, lists: Iterable[Census]) -> None:
        self._lists = list(lists)

    def objection(
        self,
        guest: GuestCpu | None,
        source: HostCpu,
        host: HostCpu,
        here: CpuModels | None,
        there: CpuModels | None,
    ) -> str | None:
        if host.vendor != source.vendor:
            return "another make of processor"
        if guest and guest.mode == "custom" and here and there:
            if guest.model and not there.spelt(guest.model):
                return f"a libvirt that does not know {guest.model}"
            lacking = _by_libvirt(guest, here, there)
            # A list that was cut short, and of which the guest needs nothing, proves nothing.
            if lacking != {MORE}:
                return _without(lacking - {MORE})
        missing = _flags(source.flags) - _flags(host.flags)
        if guest is None or guest.mode != "custom":
            # It sees the processor itself, which must not change under it.
            if host.generation != source.generation:
                return "another generation of processor"
        elif source.flags != host.flags:
            gone = set(source.flags.split()).difference(host.flags.split(), _EMULATED)
            required, unused = _named(guest, "+"), _named(guest, "-")
            missing = frozenset(flag for flag in missing if _bare(flag) not in unused)
            if missing and (_has_model(guest, source, host) or self._runs(guest, host)):
                missing = frozenset()
            missing |= {flag for flag in gone if _bare(flag) in required}
        return _without(missing)

    def _runs(self, guest: GuestCpu, host: HostCpu) -> bool:
        """Whether such a guest runs on a processor that has nothing that this one lacks."""
        return any(
            other.vendor == host.vendor and _flags(other.flags) <= _flags(host.flags)
            for other in self._precedents.get(guest, ())
        )

    @cached_property
    def _precedents(self) -> dict[GuestCpu | None, set[HostCpu]]:
        found: dict[GuestCpu | None, set[HostCpu]] = {}
        for census in self._lists:
            if census.platform and census.platform.cpu:
                for guest in census.guests:
                    found.setdefault(guest.cpu, set()).add(census.platform.cpu)
        return found


def _without(flags: frozenset[str]) -> str | None:
    return f"a processor without {some(sorted(flags), 4)}" if flags else None


def _by_libvirt(guest: GuestCpu, here: CpuModels, there: CpuModels) -> frozenset[str]:
    """What the source's libvirt does not list either, QEMU has added of its own, or left out."""
    required, unused = _signed(guest, "+"), _signed(guest, "-")
    missing = (required & here.flags) - there.flags
    model = there.spelt(guest.model) if guest.model else None
    if model and model not in there.runs:
        missing |= {f for f in there.lacking(model) - unused if f in here.flags or f == MORE}
    return missing


@cache
def _signed(guest: GuestCpu, sign: str) -> frozenset[str]:
    return frozenset(name[1:] for name in guest.features.split() if name.startswith(sign))


def _has_model(guest: GuestCpu, source: HostCpu, host: HostCpu) -> bool:
    """Whether Nova builds such guests there too."""
    return (guest.model or "").lower() in host.models and host.extra_flags == source.extra_flags


@cache
def _named(guest: GuestCpu, sign: str) -> frozenset[str]:
    return frozenset(_KERNELS_NAME.get(name, name) for name in map(_bare, _signed(guest, sign)))


@cache
def _flags(text: str) -> frozenset[str]:
    return frozenset(flag for flag in text.split() if not _HOSTS_OWN.fullmatch(flag))


def _bare(name: str) -> str:
    return re.sub(r"[+._-]", "", name)
