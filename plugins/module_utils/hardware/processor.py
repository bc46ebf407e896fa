"""The kind of processor, from /proc/cpuinfo."""

from __future__ import annotations

from typing import NamedTuple

from ..sysroot import Sysroot


class Processor(NamedTuple):
    family: str | None
    """x86, arm or power."""
    vendor: str | None
    model: str | None
    can_virtualize: bool | None
    """Whether an x86 processor offers VMX or SVM."""


def read_cpuinfo(files: Sysroot) -> dict[str, str]:
    """The fields of the first CPU."""
    fields: dict[str, str] = {}
    for line in (files.text("/proc/cpuinfo") or "").splitlines():
        name, _, value = line.partition(":")
        fields.setdefault(name.strip(), value.strip())
    return fields


def read_processor(files: Sysroot) -> Processor:
    fields = read_cpuinfo(files)
    if "CPU implementer" in fields:
        return Processor("arm", fields["CPU implementer"], fields.get("CPU part"), None)
    if fields.get("cpu", "").startswith(("POWER", "Power", "PPC")):
        return Processor("power", "IBM", fields["cpu"].split(",")[0], None)
    if "vendor_id" in fields and "flags" in fields:
        can_virtualize = not {"vmx", "svm"}.isdisjoint(fields["flags"].split())
        return Processor("x86", fields["vendor_id"], fields.get("model name"), can_virtualize)
    return Processor(None, fields.get("vendor_id"), fields.get("model name"), None)
