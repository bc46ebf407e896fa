"""The CPU models that libvirt on this host can give a guest.

/proc/cpuinfo cannot tell: it spells flags differently, hides some, and knows nothing of QEMU.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..host import Host
from ..kvm.libvirt import VIRSH, ask
from ..sysroot import Sysroot
from . import deployed
from .processor import read_cpuinfo, read_processor

MORE = "..."
"""Ends a list of flags that was cut short."""

_MOST_LACKING, _EXAMPLES = 8, 2
# A microcode update may take these away, and Nova then stops with a model that has them.
_TSX = frozenset(("hle", "rtm"))
# AMD's models list these, and KVM offers them only while it lets guests virtualise.
_SVM = re.compile(
    "svm|svme-addr-chk|npt|nrip-save|lbrv|tsc-scale|vmcb-clean|flushbyasid|pause-filter|"
    "pfthreshold|v-vmsave-vmload|vgif|vnmi"
)
# Takes pairs of a command and its XML. One virsh answers all, and no file is left behind.
_BATCH = (
    'while (($#)); do exec {fd}<<<"$2"; all+="echo @@; $1 /dev/fd/$fd;"; shift 2; done; '
    f'{" ".join(VIRSH)} "$all echo @@" 2>&1'
)


class _NoAnswerError(Exception):
    pass


def read_cpu_models(host: Host) -> dict[str, Any]:
    """Return the survey's entry, which is `unknown` and the reason if libvirt has not answered."""
    if read_processor(host.files).family != "x86":
        return {"unknown": "the processor is not x86"}
    try:
        return _read(host, _virt_type(host.files))
    except _NoAnswerError as error:
        return unanswered(host.files, str(error))
    except ElementTree.ParseError:
        return unanswered(host.files, "its answer cannot be read")


def unanswered(files: Sysroot, why: str) -> dict[str, Any]:
    """The kernel's flags can still rule a model out, though not for the emulator."""
    flags = read_cpuinfo(files).get("flags", "") if _virt_type(files) == "kvm" else ""
    return {"unknown": why, "cpuinfo": " ".join(sorted(flags.split()))}


def _virt_type(files: Sysroot) -> str:
    conf = deployed.read_deployed(files, deployed.PATH, {"libvirt": ("virt_type",)}) or {}
    return "qemu" if conf.get("libvirt", {}).get("virt_type", ["kvm"])[-1] == "qemu" else "kvm"


def _read(host: Host, virt_type: str) -> dict[str, Any]:
    # Left to itself, libvirt would answer for the emulator while KVM is not loaded.
    capabilities = ElementTree.fromstring(
        _ask(host, [*VIRSH, "domcapabilities", "--virttype", virt_type])
    )
    own = capabilities.find("cpu/mode[@name='host-model']")
    models = {m.text or "": m for m in capabilities.findall("cpu/mode[@name='custom']/model")}
    usable = [name for name, model in models.items() if model.get("usable") == "yes"]
    if own is None or not usable:
        raise _NoAnswerError("it names no usable model")

    expand = f"hypervisor-cpu-baseline --virttype {virt_type} --features"
    # This is the test of nova-compute's start, which can fail for a model that QEMU runs.
    compare = f"hypervisor-cpu-compare --virttype {virt_type} --error"
    questions = [(expand, "".join(ElementTree.tostring(e, encoding="unicode") for e in own))]
    questions += [(expand, f"<model>{name}</model>") for name in usable]
    questions += [(compare, f"<model>{name}</model>") for name in models]
    hosts_own, *answers = _ask_each(host, questions)

    features = {name: _features(answer) for name, answer in zip(usable, answers)}
    missing = dict(zip(models, map(_missing, answers[len(usable) :])))
    usable = [name for name in usable if MORE not in missing[name]]
    lacks = {name: " ".join(flags) for name, flags in missing.items() if name in usable and flags}
    lacks |= {name: _cut_short(flags) for name, flags in missing.items() if name not in usable}
    svm = {name: " ".join(sorted(filter(_SVM.fullmatch, features[name]))) for name in usable}
    return {
        "virt_type": virt_type,
        "modes": [m.get("name") for m in capabilities.findall("cpu/mode[@supported='yes']")],
        "flags": " ".join(sorted(_features(hosts_own))),
        "runs": _joined({name: _worth(features[name], models[name]) for name in usable}),
        "lacks": _joined(lacks),
        "svm": _joined({name: flags for name, flags in svm.items() if flags}),
    }


def _joined(by_model: Mapping[str, object]) -> dict[str, object]:
    """Models with the same value share a line."""
    names: dict[object, list[str]] = {}
    for name, value in by_model.items():
        names.setdefault(value, []).append(name)
    return {" ".join(alike): value for value, alike in names.items()}


def _worth(features: set[str], model: Element) -> int:
    """The number of flags that a guest gains. A model that QEMU is about to drop has none."""
    if model.get("deprecated") == "yes":
        return 0
    lasting = [
        flag
        for flag in features - _TSX - {"mpx"}
        if not flag.startswith("vmx") and not _SVM.fullmatch(flag)
    ]
    return len(lasting) - 1 if features & _TSX else len(lasting)


def _features(answer: str) -> set[str]:
    if "</cpu>" not in answer:
        raise _NoAnswerError(_last_line(answer))
    return set(re.findall(r"<feature policy='require' name='([^']+)'", answer))


def _missing(answer: str) -> list[str]:
    if listed := re.search(r"does not provide required features: (.+)", answer):
        return sorted(listed[1].replace(",", " ").split())
    if "incompatible" in answer:
        return [MORE]
    if "error:" in answer or not answer.strip():
        raise _NoAnswerError(_last_line(answer))
    return []


def _cut_short(flags: list[str]) -> str:
    """A model of a far later generation lacks dozens, and the survey is a file that people read."""
    return " ".join([*flags[:_EXAMPLES], MORE] if flags[_MOST_LACKING:] else flags)


def _last_line(answer: str) -> str:
    return answer.strip().rpartition("\n")[2][:200] or "it has stopped answering"


def _ask_each(host: Host, questions: Sequence[tuple[str, str]]) -> list[str]:
    pairs = (word for command, cpu in questions for word in (command, f"<cpu>{cpu}</cpu>"))
    answers = _ask(host, ["bash", "-c", _BATCH, "bash", *pairs]).split("@@")[1:-1]
    if len(answers) != len(questions):
        raise _NoAnswerError("its answer cannot be read")
    return answers


def _ask(host: Host, command: Sequence[str]) -> str:
    result = ask(host, command)
    if result.status:
        raise _NoAnswerError(_last_line(result.complaint))
    return result.stdout
