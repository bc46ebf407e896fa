"""Nested virtualisation: the KVM module's option, and whether guests get to see it."""

from collections.abc import Iterator
from typing import Any

from ...module_utils.boot import cmdline
from ...module_utils.kvm.options import MODULES
from ...module_utils.parameters import CPU_FLAGS, CPU_MODE, Step
from ..host.audit import Audited
from ..host.context import Context
from ..host.guests import named
from ..host.outcome import Change, HostPlan
from ..host.state import HostState
from ..host.surveys import Survey
from ..host.today import Offer, Today
from ..kolla.lists import names_in
from ..live.checks import REBOOT, Check, drift, judged, unknown
from ..live.subject import Subject
from ..variables import values
from ..variables.model import optional
from .cpu_model.boot import needed, require_flags_kept
from .cpu_model.variables import MODEL, MODES
from .knob import Knob

NESTED = optional(
    "novatune_nested",
    values.boolean,
    "Whether guests can run KVM themselves, C(true) or C(false). It works on Intel and AMD.",
)
FLAGS = {"kvm_intel": "vmx", "kvm_amd": "svm"}
_OFF = ("0", "n", "N", "no", "off", "false")
_WORDS = {True: "on", False: "off", None: "unknown"}


class Nesting(Knob[bool | None]):
    variables = (NESTED,)
    checks = ("nesting",)
    result = "novatune_nested_kvm_result"

    def plan(self, host: Context) -> bool | None:
        nested, processor = host.intent[NESTED], host.survey.processor
        if nested is None:
            if MODULES.get(processor.vendor or "") == "kvm_amd" and not _nests_with(
                host.survey, None
            ):
                host.cpu_flags.append("-svm")
            # Without our option, another's may switch it off.
            lapses = host.survey.own_nested_option and not _nests_with(host.survey, None)
            return True if lapses and _waits_for_deploy(host) else None
        for arg in host.kernel_args:
            if cmdline.key(arg).endswith(".nested"):
                host.findings.error(
                    "kernel-arg-invalid",
                    f"novatune_kernel_args has {arg}, which competes with novatune_nested. Keep "
                    "one of them.",
                )
        if processor.vendor is not None and processor.vendor not in MODULES:
            host.findings.warning(
                "nested-unsupported",
                "Nesting can be set for Intel and AMD only, so novatune_nested is not applied to "
                f"this {processor.family or processor.vendor} processor. Set novatune_nested to "
                "null for this host.",
            )
            return None
        if processor.can_virtualize is False:
            host.findings.warning(
                "nested-unsupported",
                "The processor offers neither VMX nor SVM, so KVM cannot load and novatune_nested "
                "has no effect yet. Enable virtualisation in the firmware.",
            )
        if not processor.vendor:
            return nested
        flag = FLAGS[MODULES[processor.vendor]]
        if nested:
            _pass_flag_on(host, flag)
            return True
        if flag == "svm":
            # AMD's models list it, so Nova would miss it when it starts.
            host.cpu_flags.append("-svm")
        if _waits_for_deploy(host):
            return host.survey.own_nested_option
        _refuse_required_flag(host, flag, f"{NESTED.name} is false")
        return False

    def check(self, host: Context) -> None:
        also = "" if host.intent[MODEL] else f" and {MODEL.name} to your model"
        remedy = f"Take it out and set {NESTED.name} to false{also}, which changes the model first."
        for module, flag in FLAGS.items():
            require_flags_kept(host, f"{module}.nested", {flag}, remedy)
        if self.of(host) is False:
            _refuse_model_with_svm(host, f"{NESTED.name} is false")

    def changes(self, plan: bool | None, survey: Survey) -> dict[Change, Step]:
        if plan in (None, survey.nested):
            return {}
        return {Change("nested", _WORDS[survey.nested], _WORDS[plan]): "drain"}

    def hazards(self, host: HostPlan) -> Iterator[str]:
        """This stages nothing: to lose nesting is what was asked for, often against an exploit."""
        state = host.effective
        if not state or not state.survey.nested:
            return
        own_option = _own_option(host, state.survey)
        # Whether a guest uses the flag cannot be seen from outside.
        users = [guest for guest in host.census.guests if guest.sees_nesting is not False]
        if users and not _nests_after_boot(state, own_option):
            yield (
                "the next boot would take nested virtualisation from guests that may use it"
                + named(users)
            )

    def audit(self, host: Audited) -> None:
        survey = host.state.survey
        module = MODULES.get(survey.processor.vendor or "")
        if module is None:
            return
        for option in survey.nested_options:
            if option.enables is None:
                host.remarks.warning(
                    "nested-option-invalid",
                    f"{option.place} has {option.text}, with which {module} does not load, so the "
                    "next boot would have no KVM. Write nested=1 or nested=0.",
                )

        asked = host.plan.intent[NESTED]
        if asked is None and survey.nested_options:
            asked = survey.nested_options[-1].enables
        if asked is False:
            _refuse_required_flag(host.context(), FLAGS[module], "Nesting is switched off")
        if not _nests_after_boot(host.state, _own_option(host.plan, survey)):
            _refuse_model_with_svm(host.context(), "The next boot switches nesting off")
        # Both modules nest by default, so that alone does not say that anyone wants it.
        if asked or (asked is None and survey.nested):
            flag = FLAGS[module]
            cause = _hidden_by(host, flag)
            # The plan has said why the flag is not there yet.
            if cause and not any(f.code == "cpu-flag-waits" for f in host.plan.findings.items):
                host.remarks.add(
                    "warning" if asked else "note",
                    "nesting-hidden",
                    f"Nested virtualisation is on in {module}, but {cause}, so guests cannot use "
                    f"it. Under [libvirt], put +{flag} into cpu_model_extra_flags, with a "
                    "cpu_mode other than none.",
                )

    def adopt(self, host: Today) -> Iterator[Offer]:
        """A module's default is nobody's tuning, and a change that waits for a boot must come."""
        options, running = host.survey.nested_options, host.survey.nested
        if options and all(option.enables == running for option in options) and running is not None:
            yield Offer("nested virtualisation", {NESTED: running})

    def verify(self, plan: bool | None, host: Subject) -> Iterator[Check]:
        if plan is None:
            return
        live, wanted = host.live, _WORDS[plan]
        if live.survey.processor.vendor is None:
            yield unknown("nesting", wanted, "/proc/cpuinfo names no vendor")
            return
        running, cause = _WORDS[live.survey.nested], None
        if live.survey.nested is None:
            running = "KVM is not loaded"
            cause = drift("See dmesg, and the firmware's setting for virtualisation.")
        elif live.nested_at_load != plan:
            running, cause = f"{running}, and not set to {wanted} at boot", host.untuned
        elif live.survey.nested != plan:
            cause = REBOOT
        elif live.libvirt_restart_due:
            running, cause = f"{running}, but libvirt still has the former module", REBOOT
        yield judged("nesting", wanted, running, cause)

    def job(self, plan: bool | None) -> dict[str, Any]:
        return {"nested": plan}

    def describe(self, plan: bool | None) -> dict[str, Any]:
        return {"nested": plan}

    def cells(self, plan: bool | None) -> dict[str, str]:
        return {"Nested": "-" if plan is None else _WORDS[plan]}

    def found_cells(self, state: HostState) -> dict[str, str]:
        return {"Nested": "?" if state.survey.nested is None else _WORDS[state.survey.nested]}


def _pass_flag_on(host: Context, flag: str) -> None:
    """A named model comes without the flag, and Nova stops if it is asked for too early."""
    models = host.survey.cpu_models
    if host.intent[MODEL] in (None, *MODES) or isinstance(models, str):
        return
    if flag in models.flags and _nests_with(host.survey, host.survey.own_nested_option):
        host.cpu_flags.append(f"+{flag}")
    else:
        host.findings.warning(
            "cpu-flag-waits",
            f"+{flag} is not added to the CPU model yet, because the survey does not show that "
            "libvirt offers it, now and after a reboot. Run tune, or rollout if the host has "
            "guests. Then run site.",
        )


def _waits_for_deploy(host: Context) -> bool:
    """Nesting stays on while a CPU model of ours, written or deployed, needs the flag."""
    survey = host.survey
    flag = FLAGS.get(MODULES.get(survey.processor.vendor or "", ""))
    if not flag or not survey.nested or _demands(host.operators.of(CPU_FLAGS).value, flag):
        return False
    confs = [(host.own_line(CPU_MODE), host.own_line(CPU_FLAGS))]
    if host.intent[MODEL]:
        mode, flags = (
            (survey.deployed or {}).get(row, [None])[-1] for row in (CPU_MODE, CPU_FLAGS)
        )
        confs.append((mode, flags))
    if not any(
        _demands(flags, flag) or (mode, flag, "-svm" in (flags or "")) == ("custom", "svm", False)
        for mode, flags in confs
    ):
        return False
    host.findings.warning(
        "cpu-flag-waits",
        f"Nesting is not switched off yet, because the guests' CPU model still counts on {flag}, "
        "and nova-compute would not start without it. Run configure, deploy Nova, and run site.",
    )
    return True


def _demands(flags: str | None, flag: str) -> bool:
    return not {flag, f"+{flag}"}.isdisjoint(names_in((flags or "").lower()))


def _refuse_required_flag(context: Context, flag: str, cause: str) -> None:
    """The option may reach the module before Kolla deploys anything."""
    flags = context.operators.of(CPU_FLAGS)
    deployed = (context.survey.deployed or {}).get(CPU_FLAGS, [None])[-1]
    for place, value, remedy in (
        (flags.place, flags.value, f"Take {flag} out of cpu_model_extra_flags."),
        ("the deployed nova.conf", deployed, "Deploy Nova without it first, and survey again."),
    ):
        if _demands(value, flag):
            context.findings.error(
                "nesting-required",
                f"{cause}, but {place} demands {flag} for every guest, so no guest would start. "
                f"With cpu_mode = custom, nova-compute would not start either. {remedy}",
            )
            return


def _refuse_model_with_svm(context: Context, cause: str) -> None:
    """AMD's models list it. Where an overlay demands it by name, that has been reported."""
    reported = any(finding.code == "nesting-required" for finding in context.findings.items)
    # With a model of ours, the deployed one is left to the audit, or nothing could replace it.
    lost = needed(context, ["svm"], deployed=not context.intent[MODEL])
    if lost and context.survey.nested and not reported:
        context.findings.error(
            "nesting-required",
            f"{cause}, but the named CPU model needs nesting for {' and '.join(lost)}, so "
            f"nova-compute would not start. Name the model in {MODEL.name}, which does without "
            "that. Then run configure, deploy Nova, and run site.",
        )


def _own_option(host: HostPlan, survey: Survey) -> bool | None:
    """What our option will be after this run."""
    tuning = host.approved_for("tune")
    return NESTING.of(tuning) if tuning else survey.own_nested_option


def _nests_after_boot(state: HostState, own_option: bool | None) -> bool:
    """Both modules nest by default."""
    survey = state.survey
    key = f"{MODULES.get(survey.processor.vendor or '')}.nested"
    if args := [arg for arg in state.own_args if cmdline.key(arg) == key]:
        off = [f"{name}={value}" for name in (key, key.replace("_", "-")) for value in _OFF]
        return args[-1] not in (*off, *map(cmdline.masked, off))
    return _nests_with(survey, own_option)


def _nests_with(survey: Survey, own_option: bool | None) -> bool:
    if own_option is not None:
        return own_option
    return not survey.nested_options or survey.nested_options[-1].enables is not False


def _hidden_by(host: Audited, flag: str) -> str | None:
    state, kollas_mode = host.state, host.variables.get("nova_libvirt_cpu_mode")
    mode, flags = state.merged.of(CPU_MODE), state.merged.of(CPU_FLAGS)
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
    seen = {guest.sees_nesting for guest in host.plan.census.guests} - {None}
    if seen and not any(seen) and state.survey.nested and value != "host-passthrough":
        return f"no running guest has {flag} in its CPU model"
    return None


NESTING = Nesting()
