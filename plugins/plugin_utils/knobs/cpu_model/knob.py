"""The CPU that guests get. A model is written only where the host's libvirt has said it runs."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ....module_utils.parameters import CPU_FLAGS, CPU_MODE, CPU_MODELS, Parameter
from ...host.audit import Audited
from ...host.context import Context, PoolChoice
from ...host.cpu_models import CpuModels, best_model
from ...host.state import HostState
from ...host.today import LeftOut, Offer, Today
from ...kolla.lists import names_in
from ...kolla.overlays import Merged
from ...live.checks import Check, drift, judged, unknown
from ...live.subject import Subject
from ...variables.model import Intent
from ..knob import Knob
from . import cpuinfo, pools, rules
from .boot import TSX, require_flags_kept, require_tsx_kept
from .variables import AUTO, MODEL, MODES, POOL

_ROWS = (CPU_MODE, CPU_MODELS, CPU_FLAGS)
_ASK_AGAIN = "Run site once nova_libvirt runs there. On a new host, that is after its first deploy."


class ModelPlan(NamedTuple):
    model: str | None = None
    """A name or a mode. None where we write none."""
    pool: str | None = None
    loss: str | None = None
    """What the guests would lose."""


class CpuModel(Knob[ModelPlan]):
    variables = (MODEL, POOL)
    checks = ("cpu-model",)

    def concerns_nova(self, intent: Intent) -> bool:
        return intent[MODEL] is not None

    def plan(self, host: Context) -> ModelPlan:
        wanted, pool = host.intent[MODEL], host.intent[POOL]
        choice = host.cpu_pools.get(pools.key(pool, host.survey.processor.vendor))
        if choice and pool and wanted != AUTO:
            _check_membership(host, choice)
        if wanted is None:
            return ModelPlan(None, pool, _loss(host, None) if host.own_line(CPU_MODE) else None)
        _require_support(host, wanted)
        if wanted in MODES:
            if wanted == "host-model" and host.survey.processor.family == "x86":
                _require_flags(host, compared=False)
            host.set(CPU_MODE, wanted)
            # Nova allows no models beside these modes, and an overlay may name some.
            host.set(CPU_MODELS, "")
            return ModelPlan(wanted, pool)

        if wanted == AUTO and choice is None and host.survey.processor.vendor:
            # The host is planned by itself, as `adopt` does, so its pool is not known.
            return ModelPlan(_keep(host), pool)
        model = _pools_model(host, choice) if wanted == AUTO else wanted
        models, chosen = host.survey.cpu_models, choice if wanted == AUTO else None
        if isinstance(models, str) or model is None:
            _require_fit(host, model, [], chosen)
            if not host.findings.errors:
                _report_waiting(host, model, chosen)
            return ModelPlan(_keep(host), pool)
        model = _set_model(host, models, model, chosen)
        loss = _loss(host, model)
        if loss and wanted == AUTO and _standing(host) not in MODES:
            host.findings.warning(
                "cpu-model-lowered",
                f"In {_pool_name(host)}, {loss}. To keep the present model, name it in "
                f"{MODEL.name}, or give the hosts that run it a {POOL.name} of their own.",
            )
        return ModelPlan(model, pool, loss)

    def check(self, host: Context) -> None:
        remedy = (
            f"Take it out, and set {MODEL.name} to a model without TSX. Add it again once that is "
            "deployed and surveyed."
        )
        require_flags_kept(host, "tsx", TSX, remedy)
        if host.intent[MODEL]:
            # The deployed model is left to the audit, or nothing could replace it.
            require_tsx_kept(host, host.survey.kernel.foreign_boot_args, deployed=False)

    def disruptions(self, plan: ModelPlan) -> list[str]:
        return [plan.loss] if plan.loss else []

    def audit(self, host: Audited) -> None:
        merged, survey = host.state.merged, host.state.survey
        if merged.of(CPU_FLAGS).unknown or merged.of(CPU_MODE).unknown:
            return
        if survey.processor.family != "x86":
            return
        for code, text in _faults(merged, rules.offer_of(survey, merged, host.variables)):
            host.remarks.warning(code, text)
        entry = survey.kernel.next_boot(host.state.own_args)
        require_tsx_kept(host.context(), entry, deployed=True)

    def adopt(self, host: Today) -> Iterator[Offer | LeftOut]:
        mode, what = host.option(CPU_MODE), "the CPU model"
        names = names_in(host.running.merged.of(CPU_MODELS).value or "")
        if mode in MODES:
            yield Offer(what, {MODEL: mode})
        elif mode == "custom" and len(names) == 1:
            yield Offer(what, {MODEL: names[0]})
        elif mode:
            yield LeftOut(
                what,
                f"{MODEL.name} can only express one model in cpu_models, host-model or "
                "host-passthrough. Your lines stay in force.",
            )

    def verify(self, plan: ModelPlan, host: Subject) -> Iterator[Check]:
        """New microcode or a new QEMU can take a flag away, which shows at Nova's next start."""
        if plan.model is None or plan.model in MODES:
            return
        models, planned = host.live.survey.cpu_models, f"libvirt runs {plan.model}"
        if isinstance(models, str):
            yield unknown("cpu-model", planned, models)
        elif faults := [text for _, text in _faults(host.planned.merged, models)]:
            yield judged("cpu-model", planned, "it does not", drift(" ".join(faults)))
        else:
            yield judged("cpu-model", planned, planned, None)

    def describe(self, plan: ModelPlan) -> dict[str, Any]:
        return {"cpu_model": plan.model, "cpu_pool": plan.pool}

    def cells(self, plan: ModelPlan) -> Mapping[str, str]:
        return {"CPU model": plan.model} if plan.model else {}

    def found_cells(self, state: HostState) -> Mapping[str, str]:
        if not state.unknown.isdisjoint((CPU_MODE, CPU_MODELS)):
            return {"CPU model": "?"}
        return {"CPU model": state.spelt(CPU_MODELS) or state.spelt(CPU_MODE) or "default"}


def _require_support(host: Context, wanted: str) -> None:
    family, models = host.survey.processor.family, host.survey.cpu_models
    if family not in ("x86", None) and wanted != "host-passthrough":
        if (family, wanted) != ("power", "host-model"):
            host.findings.refuse(
                "cpu-model-unfit",
                f"{MODEL.name} is {wanted}, which cannot be planned for this {family} processor. "
                "Set it to host-passthrough or null for this host.",
            )
    elif wanted in MODES and not isinstance(models, str) and wanted not in models.modes:
        host.findings.refuse(
            "cpu-model-unfit",
            f"{MODEL.name} is {wanted}, which libvirt does not offer with virt_type = "
            f"{models.virt_type}, so guests would not start. Set it to auto.",
        )


def _pool_name(host: Context) -> str:
    pool = host.intent[POOL]
    return f"the pool {pool}" if pool else f"the pool of the hosts without a {POOL.name}"


def _pools_model(host: Context, choice: PoolChoice | None) -> str | None:
    if choice is None:
        return None
    if choice.mixed:
        host.findings.warning(
            "cpu-pool-mixed",
            f"There are processors of several makes in {_pool_name(host)}. Guests cannot migrate "
            f"live between makes, so each gets a model of its own. Give each make a {POOL.name}.",
        )
    if choice.can_rise:
        host.findings.note(
            "cpu-model-can-rise",
            f"All hosts of {_pool_name(host)} could run {choice.common}, but auto keeps "
            f"{choice.model}. To raise it, set {MODEL.name} to {choice.common} for them all. Once "
            "that is written, auto keeps it.",
        )
    if choice.model:
        host.explain(f"CPU model: {choice.model}, that of {_pool_name(host)}")
    return choice.model


def _check_membership(host: Context, choice: PoolChoice) -> None:
    offer, model = rules.offer_of(host.survey, host.operators, host.variables), choice.model
    if model and (
        cpuinfo.lacked(offer, cpuinfo.needed_by(model))
        if isinstance(offer, str)
        else offer.worth(model) is None
    ):
        host.findings.warning(
            "cpu-pool-outgrown",
            f"This host cannot run {model}, the model of {_pool_name(host)}, so the pool's "
            f"guests cannot migrate to it. Give it another {POOL.name}.",
        )


def _report_waiting(host: Context, model: str | None, choice: PoolChoice | None) -> None:
    models, standing = host.survey.cpu_models, _standing(host)
    if isinstance(models, str):
        why = f"libvirt on this host has not said which CPU models it runs ({models})"
    elif choice and choice.silent:
        why = f"libvirt has not said which CPU models it runs on {choice.silent} of the same pool"
    else:
        host.findings.refuse(
            "cpu-model-unfit",
            f"No CPU model runs on all hosts of {_pool_name(host)}. Divide them with {POOL.name}.",
        )
    if standing.lower() == (model or "").lower():
        host.findings.note(
            "cpu-model-waits",
            f"The CPU model stays {standing} unchecked, because {why}. {_ASK_AGAIN}",
        )
        return
    likely = choice.likely if choice and not model else None
    guess = f" By /proc/cpuinfo, auto will come to {likely} or the like." if likely else ""
    host.findings.warning(
        "cpu-model-waits",
        f"{f'{model} is not written' if model else 'No CPU model is chosen'} yet, and guests keep "
        f"{standing}, because {why}. A wrong model would stop nova-compute.{guess} {_ASK_AGAIN}",
    )


def _keep(host: Context) -> str | None:
    """Repeat our lines, since to drop them would change the guests' CPU too."""
    for row in _ROWS:
        if (line := host.own_line(row)) is not None:
            host.set(row, line)
    return host.own_line(CPU_MODELS) or host.own_line(CPU_MODE)


def _set_model(host: Context, models: CpuModels, wanted: str, pool: PoolChoice | None) -> str:
    host.require_known(CPU_FLAGS, "Write it without Jinja, there or in a later overlay.")
    theirs = rules.flags_in(host.operators.of(CPU_FLAGS).value)
    model = models.spelt(wanted) or wanted
    compared = rules.is_compared(host.operators, models)
    ours = _added_flags(host, models, model, theirs, compared=compared)
    _require_fit(host, model, ours, pool)
    host.set(CPU_MODE, "custom")
    host.set(CPU_MODELS, model)
    if ours:
        host.set(CPU_FLAGS, ",".join([*theirs, *ours]))
    return model


def _require_flags(host: Context, *, compared: bool) -> None:
    offer = rules.offer_of(host.survey, host.operators, host.variables)
    theirs = host.operators.of(CPU_FLAGS)
    for what, remedy in rules.flag_faults(offer, rules.flags_in(theirs.value), compared=compared):
        host.findings.error("cpu-flag-missing", f"{theirs.place} {what}. {remedy}")


def _require_fit(
    host: Context, model: str | None, ours: list[str], pool: PoolChoice | None
) -> None:
    offer = rules.offer_of(host.survey, host.operators, host.variables)
    theirs, compared = host.operators.of(CPU_FLAGS), rules.is_compared(host.operators, offer)
    flags = rules.flags_in(theirs.value)
    _require_flags(host, compared=compared)
    # A flag that cannot be read may take away what the host lacks.
    if model is None or theirs.unknown:
        return
    fault = rules.model_fault(offer, model, [*flags, *ours], compared=compared)
    may_run = isinstance(offer, str) or model in offer.runs or model == host.own_line(CPU_MODELS)
    if pool and (fault or not may_run):
        best = pool.likely if isinstance(offer, str) else pool.common
        lower = f", or set {MODEL.name} to {best} for the whole pool" if best else ""
        host.findings.error(
            "cpu-pool-outgrown",
            f"The model of {_pool_name(host)} is {model}, "
            f"{fault.what if fault else 'which this host does not run'}. auto does not lower a "
            f"pool's model for one host. Give this host another {POOL.name}{lower}.",
        )
    elif fault:
        host.findings.error(
            "cpu-model-unfit", f"{MODEL.name} is {model}, {fault.what}. {fault.remedy}"
        )


def _added_flags(
    host: Context, models: CpuModels, model: str, theirs: list[str], *, compared: bool
) -> list[str]:
    """Where the operator has named a flag, that stands."""
    needless: set[str] = set()
    if compared and model in models.runs:
        # Guests never get these, and Nova's test would fail for them.
        needless |= models.lacking(model)
        if "-svm" in host.cpu_flags:
            needless.update(models.svm.get(model, "").split())
    wanted = dict.fromkeys([*host.cpu_flags, *(f"-{flag}" for flag in sorted(needless))])
    named = {flag.lstrip("+-") for flag in theirs}
    return [flag for flag in wanted if flag[1:] not in named]


def _model_of(mode: str | None, names: str | None) -> str:
    """What an ordinary guest gets: Nova takes the first of its models."""
    return next(iter(names_in(names or "")), "custom") if mode == "custom" else mode or MODES[0]


def _operators_model(host: Context) -> str:
    return _model_of(host.operators.of(CPU_MODE).value, host.operators.of(CPU_MODELS).value)


def _standing(host: Context) -> str:
    """The model or mode that the overlays give before this run."""
    mode = host.own_line(CPU_MODE)
    return _model_of(mode, host.own_line(CPU_MODELS)) if mode else _operators_model(host)


def _further(names: str | None) -> list[str]:
    """Nova gives these to the guests whose flavor asks for a flag that the first model lacks."""
    return names_in(names or "")[1:]


def _loss(host: Context, model: str | None) -> str | None:
    """A guest keeps its CPU while it runs, and may rely on a flag that its next start lacks."""
    models, lines = host.survey.cpu_models, host.survey.deployed
    if isinstance(models, str):
        return None

    def worth(name: str) -> int | None:
        return models.worth((best_model([models]) or "") if name in MODES else name)

    def deployed(row: Parameter) -> str | None:
        return (lines or {}).get(row, (None,))[-1]

    new, old = model or _operators_model(host), _standing(host)
    running = _model_of(deployed(CPU_MODE), deployed(CPU_MODELS)) if lines is not None else old
    new_worth = worth(new)
    # A model that the host does not run in full may be anything.
    if new_worth is None:
        return None
    if all(new_worth < (worth(name) or 0) for name in (old, running)):
        return f"guests would get the poorer CPU model {new} in place of {old} at their next start"
    if model is None or host.own_line(CPU_MODE):
        return None
    listed = _further(host.operators.of(CPU_MODELS).value)
    in_use = listed if lines is None else _further(deployed(CPU_MODELS))
    if richer := [name for name in listed if name in in_use and new_worth < (worth(name) or 0)]:
        return f"guests whose flavor needs a flag of {richer[-1]} would not start again with {new}"
    return None


def _faults(merged: Merged, models: rules.HostOffer) -> Iterator[tuple[str, str]]:
    """Word what is wrong with the CPU in these overlays, with each finding's code."""
    named, extra = merged.of(CPU_MODELS), merged.of(CPU_FLAGS)
    named = named if named.entries else merged.get("libvirt", "cpu_model")
    is_custom, flags = merged.of(CPU_MODE).value == "custom", rules.flags_in(extra.value)
    compared = is_custom and rules.is_compared(merged, models)
    for model in names_in(named.value or "") if is_custom else ():
        if fault := rules.model_fault(models, model, flags, compared=compared):
            yield "cpu-model-unfit", f"{named.place} names {model}, {fault.what}. {fault.remedy}"
    for what, remedy in rules.flag_faults(models, flags, compared=compared):
        yield "cpu-flag-missing", f"{extra.place} {what}. {remedy}"


CPU_MODEL = CpuModel()
