"""Whether a host can run a guest's CPU. Kolla switches Nova's own comparison off."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from ..base.words import some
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
    """A host's flags are known, and those of libvirt's models are not. So it takes a precedent."""

    def __init__(self, lists: Iterable[Census]) -> None:
        self._lists = list(lists)

    def objection(self, guest: GuestCpu | None, source: HostCpu, host: HostCpu) -> str | None:
        if host.vendor != source.vendor:
            return "another make of processor"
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
        return f"a processor without {some(sorted(missing), 4)}" if missing else None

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


def _has_model(guest: GuestCpu, source: HostCpu, host: HostCpu) -> bool:
    """Whether Nova builds such guests there too."""
    return (guest.model or "").lower() in host.models and host.extra_flags == source.extra_flags


@cache
def _named(guest: GuestCpu, sign: str) -> frozenset[str]:
    names = (_bare(name) for name in guest.features.split() if name.startswith(sign))
    return frozenset(_KERNELS_NAME.get(name, name) for name in names)


@cache
def _flags(text: str) -> frozenset[str]:
    return frozenset(flag for flag in text.split() if not _HOSTS_OWN.fullmatch(flag))


def _bare(name: str) -> str:
    return re.sub(r"[+._-]", "", name)
