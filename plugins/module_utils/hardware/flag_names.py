"""How libvirt spells the x86 flags. It rejects any other name, even after a minus sign."""

from __future__ import annotations

import difflib
import re

# Those of libvirt 11.3, but for the many that begin with vmx-.
_LISTED = """
3dnow 3dnowext 3dnowprefetch abm acpi adx aes amd-no-ssb amd-psfd amd-ssbd amd-stibp amx-bf16
amx-complex amx-fp16 amx-int8 amx-tile apic arat arch-capabilities arch-lbr auto-ibrs avic avx
avx-ifma avx-ne-convert avx-vnni avx-vnni-int16 avx-vnni-int8 avx10 avx10-128 avx10-256 avx10-512
avx2 avx512-4fmaps avx512-4vnniw avx512-bf16 avx512-fp16 avx512-vp2intersect avx512-vpopcntdq
avx512bitalg avx512bw avx512cd avx512dq avx512er avx512f avx512ifma avx512pf avx512vbmi avx512vbmi2
avx512vl avx512vnni bhi-ctrl bmi1 bmi2 bus-lock-detect cid cldemote clflush clflushopt clwb clzero
cmov cmp_legacy cmpccxadd cmt core-capability cr8legacy cvt16 cx16 cx8 dca ddpd-u de decodeassists
ds ds_cpl dtes64 eraps erms est extapic f16c fb-clear fbsdp-no fdp-excptn-only flush-l1d flushbyasid
fma fma4 fpu fred fsgsbase fsrc fsrm fsrs fxsr fxsr_opt fzrm gds-no gfni hle ht hypervisor ia64 ibpb
ibpb-brtype ibrs ibrs-all ibs intel-psfd intel-pt intel-pt-lip invpcid invtsc ipred-ctrl la57
lahf_lm lam lbrv lfence-always-serializing lkgs lm lwp mbm_local mbm_total mca mcdt-no mce md-clear
mds-no misalignsse mmx mmxext monitor movbe movdir64b movdiri mpx msr mtrr no-nested-data-bp
nodeid_msr npt nrip-save null-sel-clr-base nx ospke osvw osxsave overflow-recov pae pat pause-filter
pbe pbrsb-no pcid pclmuldq pcommit pconfig pdcm pdpe1gb perfctr_core perfctr_nb perfmon-v2
pfthreshold pge pks pku pn pni popcnt prefetchiti pschange-mc-no psdp-no pse pse36 rdctl-no rdpid
rdrand rdseed rdtscp rfds-clear rfds-no rrsba-ctrl rsba rtm sbdr-ssdp-no sbpb sep serialize sgx
sgx-aex-notify sgx-debug sgx-edeccssa sgx-exinfo sgx-kss sgx-mode64 sgx-provisionkey sgx-tokenkey
sgx1 sgx2 sgxlc sha-ni sha512 skinit skip-l1dfl-vmentry sm3 sm4 smap smep smx spec-ctrl
split-lock-detect srso-no srso-user-kernel-no ss ssb-no ssbd sse sse2 sse4.1 sse4.2 sse4a ssse3
stibp stibp-always-on succor svm svm-lock svme-addr-chk syscall taa-no tbm tce tm tm2 topoext tsc
tsc-deadline tsc-scale tsc_adjust tsx-ctrl tsx-ldtrk umip v-vmsave-vmload vaes vgif virt-ssbd
vmcb-clean vme vmx vnmi vpclmulqdq waitpkg wbnoinvd wdt wrmsrns x2apic xfd xgetbv1 xop xsave xsavec
xsaveerptr xsaveopt xsaves xtpr zero-fcs-fds
"""
NAMES = frozenset(_LISTED.split())
_KERNELS = {"pclmulqdq": "pclmuldq", "sse3": "pni", "tsc_deadline_timer": "tsc-deadline"}


def is_known(flag: str) -> bool:
    return flag in NAMES or flag.startswith("vmx-")


def bare(flag: str) -> str:
    """The kernel, QEMU and libvirt mostly differ in punctuation alone."""
    return re.sub(r"[._-]", "", flag)


_BY_BARE = {bare(name): name for name in sorted(NAMES)}


def from_kernel(flag: str) -> str | None:
    return _KERNELS.get(flag) or _BY_BARE.get(bare(flag))


def meant_by(flag: str, likeness: float) -> str | None:
    swapped = [name for name in sorted(NAMES) if sorted(name) == sorted(flag)]
    close = swapped or difflib.get_close_matches(flag, NAMES, 1, likeness)
    return from_kernel(flag) or next(iter(close), None)
