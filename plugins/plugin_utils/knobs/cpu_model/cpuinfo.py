"""What a host plainly lacks by /proc/cpuinfo, where libvirt has not answered.

That can rule a model out, and never in: it hides some flags, and knows nothing of QEMU.
"""

import re
from collections.abc import Iterable
from functools import cache

from ....module_utils.hardware.flag_names import from_kernel

_SANDY = "sse4.2 aes avx"
_HASWELL = f"{_SANDY} avx2 bmi2 fma"
_BROADWELL = f"{_HASWELL} adx rdseed smap"
_SKYLAKE = f"{_BROADWELL} avx512bw avx512f clwb xsavec"
_ICELAKE = f"{_SKYLAKE} avx512vnni avx512vbmi2 gfni vaes"
_SAPPHIRE = f"{_ICELAKE} amx-tile avx512-bf16 serialize"
_EPYC = f"{_BROADWELL} sha-ni sse4a"
GENERATIONS = {
    "Nehalem": "sse4.2",
    "Westmere": "sse4.2 aes",
    "SandyBridge": _SANDY,
    "IvyBridge": f"{_SANDY} f16c rdrand smep",
    "Haswell-noTSX": _HASWELL,
    "Broadwell-noTSX": _BROADWELL,
    "Skylake-Client-noTSX-IBRS": f"{_BROADWELL} xsavec",
    "Skylake-Server-noTSX-IBRS": _SKYLAKE,
    "Cascadelake-Server-noTSX": f"{_SKYLAKE} avx512vnni",
    "Cooperlake": f"{_SKYLAKE} avx512vnni avx512-bf16",
    "Icelake-Server-noTSX": _ICELAKE,
    "GraniteRapids": _SAPPHIRE,
    "SapphireRapids": _SAPPHIRE,
    "Opteron_G3": "sse4a",
    "Opteron_G4": f"{_SANDY} fma4 sse4a xop",
    "Opteron_G5": f"{_SANDY} fma4 sse4a tbm xop",
    "EPYC": _EPYC,
    "EPYC-Rome": f"{_EPYC} clwb",
    "EPYC-Milan": f"{_EPYC} clwb invpcid pcid pku",
    "EPYC-Genoa": f"{_EPYC} clwb invpcid pcid pku avx512f gfni",
}
"""Flags that every version of a model has. Of those that a host may run, the last is likeliest."""

_VARIANT = re.compile(r"-(notsx|ibrs|ibpb|v\d+)")
_BY_STEM = {_VARIANT.sub("", name.lower()): flags.split() for name, flags in GENERATIONS.items()}
_WITH_TSX = re.compile(r"(haswell|broadwell|\w+lake(-server|-client)?|\w+rapids)(-ibrs|-v1)?")
# The kernel shows these whenever KVM can offer them, and KVM emulates none of them.
_SHOWN = frozenset(
    " ".join(
        (
            *GENERATIONS.values(),
            "amx-bf16 amx-int8 avx-vnni avx512-fp16 avx512-vpopcntdq avx512bitalg avx512cd",
            "avx512dq avx512ifma avx512vbmi avx512vl bmi1 clflushopt erms fsgsbase hle md-clear",
            "mpx pdpe1gb rtm sse4.1 ssse3 svm vmx vpclmulqdq xsave xsaveopt xsaves",
        )
    ).split()
)


def needed_by(model: str) -> list[str]:
    """Nothing for a name that is not known here."""
    name = model.lower()
    flags = _BY_STEM.get(_VARIANT.sub("", name), [])
    return [*flags, "hle", "rtm"] if flags and _WITH_TSX.fullmatch(name) else flags


def lacked(shown: str, flags: Iterable[str]) -> list[str]:
    """`shown` are the host's flags. Every x86-64 has sse2, so a list without it says nothing."""
    has = _translated(shown)
    return sorted(_SHOWN.intersection(flags) - has) if "sse2" in has else []


def newest(hosts: Iterable[str]) -> str | None:
    """The last generation that none of these lists of flags rules out."""
    lists = {shown for shown in hosts if "sse2" in _translated(shown)}
    fitting = (
        name
        for name in reversed(GENERATIONS)
        if not any(lacked(shown, needed_by(name)) for shown in lists)
    )
    return next(fitting, None) if lists else None


@cache
def _translated(shown: str) -> frozenset[str]:
    return frozenset(filter(None, map(from_kernel, shown.split())))
