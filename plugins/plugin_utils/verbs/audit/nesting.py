"""Audit nested virtualisation: the module's option, and whether guests get to see it."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils.kvm.options import MODULES
from ...base.findings import Findings
from ...host import nova_options as nova
from ...host.outcome import HostPlan
from ...host.state import HostState
from ...knobs.nesting import FLAGS
from ...kolla.lists import names_in


def audit_nesting(
    plan: HostPlan, state: HostState, variables: Mapping[str, object], findings: Findings
) -> None:
    survey = state.survey
    module = MODULES.get(survey.processor.vendor or "")
    if module is None:
        return
    for option in survey.nested_options:
        if option.enables is None:
            findings.warning(
                "nested-option-invalid",
                f"{option.place} has {option.text}, with which {module} does not load, so the "
                "next boot would have no KVM. Write nested=1 or nested=0.",
            )

    asked = plan.intent.nested
    if asked is None and survey.nested_options:
        asked = survey.nested_options[-1].enables
    # Both modules nest by default, so that alone does not say that anyone wants it.
    if asked or (asked is None and survey.nested):
        flag = FLAGS[module]
        cause = _hidden_by(plan, state, variables.get("nova_libvirt_cpu_mode"), flag)
        if cause:
            findings.add(
                "warning" if asked else "note",
                "nesting-hidden",
                f"{module} nests, but {cause}, so guests cannot use that. Under [libvirt], put "
                f"+{flag} into cpu_model_extra_flags, with a cpu_mode other than none.",
            )


def _hidden_by(plan: HostPlan, state: HostState, kollas_mode: object, flag: str) -> str | None:
    mode, flags = state.merged.get(*nova.CPU_MODE), state.merged.get(*nova.CPU_FLAGS)
    if mode.unknown or flags.unknown:
        return None
    names = names_in((flags.value or "").lower())
    value, place = (
        (mode.value, mode.place) if mode.entries else (kollas_mode, "nova_libvirt_cpu_mode")
    )
    if f"-{flag}" in names:
        return f"{flags.place} takes {flag} away"
    if value == "none":
        return f"{place} sets cpu_mode to none"
    if flag in names or f"+{flag}" in names:
        return None
    if value == "custom":
        return f"{place} sets cpu_mode to custom, and named models come without {flag}"
    # Guests that were started before nesting was switched on prove nothing.
    seen = [guest.sees_nesting for guest in plan.census.guests if guest.sees_nesting is not None]
    if seen and not any(seen) and state.survey.nested and value != "host-passthrough":
        return f"no running guest has {flag} in its CPU model"
    return None
