"""Nested virtualisation: the option that we set, and what a boot makes of all that set one."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils.boot import cmdline
from ...module_utils.kvm.options import MODULES
from ..host import nova_options as nova
from ..host.context import Context
from ..host.surveys import Survey
from ..kolla.lists import names_in

FLAGS = {"kvm_intel": "vmx", "kvm_amd": "svm"}
_OFF = ("0", "n", "N", "no", "off", "false")


def plan_nested(context: Context) -> bool | None:
    nested, processor = context.intent.nested, context.survey.processor
    if nested is None:
        return None
    if processor.vendor is not None and processor.vendor not in MODULES:
        context.findings.warning(
            "nested-unsupported",
            f"Nesting can be set for Intel and AMD only, so novatune_nested is not applied to this "
            f"{processor.family or processor.vendor} processor. Set it to null for this host.",
        )
        return None
    if processor.can_virtualize is False:
        context.findings.warning(
            "nested-unsupported",
            "The processor offers neither VMX nor SVM, so KVM cannot load and novatune_nested has "
            "no effect yet. Enable virtualisation in the firmware.",
        )
    if not nested and processor.vendor:
        _refuse_required_flag(context, FLAGS[MODULES[processor.vendor]])
    return nested


def _refuse_required_flag(context: Context, flag: str) -> None:
    flags = context.operators.get(*nova.CPU_FLAGS)
    if not flags.unknown and {flag, f"+{flag}"} & set(names_in((flags.value or "").lower())):
        context.findings.error(
            "nesting-required",
            f"novatune_nested is false, but {flags.place} demands {flag} for every guest, so none "
            "would start, nor nova-compute with cpu_mode = custom. Take it out of "
            "cpu_model_extra_flags.",
        )


def nests_after_boot(survey: Survey, own_option: bool | None, own_args: Sequence[str]) -> bool:
    """`own_args` may be masked. Both modules nest by default."""
    key = f"{MODULES.get(survey.processor.vendor or '')}.nested"
    if args := [arg for arg in own_args if cmdline.key(arg) == key]:
        off = [f"{name}={value}" for name in (key, key.replace("_", "-")) for value in _OFF]
        return args[-1] not in (*off, *map(cmdline.masked, off))
    if own_option is not None:
        return own_option
    return not survey.nested_options or survey.nested_options[-1].enables is not False
