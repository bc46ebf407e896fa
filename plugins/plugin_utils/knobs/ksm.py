"""Kernel samepage merging, which lets guests share the pages that they have in common."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...module_utils.ksm import RUN, TUNER_REMEDY
from ...module_utils.parameters import Step
from ..host.audit import Audited
from ..host.context import Context
from ..host.outcome import Change
from ..host.state import running_state
from ..host.surveys import Survey
from ..host.today import LeftOut, Offer, Today
from ..live.checks import Check, drift, judged, unknown
from ..live.subject import Subject
from ..variables import values
from ..variables.model import optional
from .knob import Knob

ENABLED = optional(
    "novatune_ksm",
    values.boolean,
    "Whether the kernel merges identical pages (KSM), C(true) or C(false). It applies at once "
    "and at each boot. C(false) does not split the pages that are already merged.",
)
_WORDS = {True: "on", False: "off", None: "unknown"}


class KsmPlan(NamedTuple):
    enabled: bool | None = None
    has_unit: bool = False
    relied_on: bool = False
    """Whether the guests may fit only since their pages are merged."""


class Ksm(Knob[KsmPlan]):
    variables = (ENABLED,)
    checks = ("ksm",)
    result = "novatune_ksm_result"

    def plan(self, host: Context) -> KsmPlan:
        enabled, found = host.intent[ENABLED], host.survey.ksm
        if enabled is None:
            return KsmPlan(has_unit=bool(found and found.has_own_unit))
        if found is None:
            host.findings.note(
                "survey-unknown",
                "The survey is of an older release, which did not look at KSM. Run "
                "novatune.compute.survey.",
            )
        elif found.ksmtuned:
            host.findings.error(
                "ksm-conflict",
                f"{ENABLED.name} is {str(enabled).lower()}, but ksmtuned switches KSM on and off "
                f"every minute. {TUNER_REMEDY} Then survey again.",
            )
        elif found.running is None and enabled:
            host.findings.warning(
                "ksm-unsupported",
                f"The survey found no {RUN}, so {ENABLED.name} is not applied. Set it to null for "
                "this host, or boot a kernel with KSM and survey again.",
            )
            return KsmPlan(has_unit=found.has_own_unit)
        host.explain(f"KSM: {_WORDS[enabled]}")
        stops = not enabled and (found is None or bool(found.running))
        return KsmPlan(enabled, relied_on=stops and _is_overfull(host))

    def changes(self, plan: KsmPlan, survey: Survey) -> dict[Change, Step]:
        found, wanted = survey.ksm, plan.enabled
        running = bool(found.running) if found else None
        if wanted not in (None, running):
            return {Change("ksm", _WORDS[running], _WORDS[wanted]): "nothing"}
        # It is off by default, so what has switched it on is taken to do so at the next boot too.
        if not found or found.own_at_boot == wanted or (wanted and not found.has_own_unit):
            return {}
        before, after = (
            "unset" if on is None else _WORDS[on] for on in (found.own_at_boot, wanted)
        )
        return {Change("ksm at boot", before, after): "nothing"}

    def disruptions(self, plan: KsmPlan) -> Iterator[str]:
        if plan.relied_on:
            yield (
                "KSM would stop while guests may have more memory than the host, which could then "
                "run out as they write to their merged pages"
            )

    def audit(self, host: Audited) -> None:
        state, asked = host.state, host.plan.intent[ENABLED]
        found = state.survey.ksm
        merges = found and (found.running or found.ksmtuned) if asked is None else asked
        # Hugepages are never merged.
        if merges and state.dedicated and not state.pages:
            first = "Disable ksmtuned, and set" if found and found.ksmtuned else "Set"
            host.remarks.note(
                "ksm-slows-pinned",
                "KSM also merges the memory of pinned guests, by default across NUMA nodes, which "
                f"makes their latency uneven. {first} {ENABLED.name} to false if that matters.",
            )

    def adopt(self, host: Today) -> Iterator[Offer | LeftOut]:
        found = host.survey.ksm
        if found and found.ksmtuned:
            yield LeftOut("KSM", "ksmtuned switches it on and off, which novatune_ksm cannot do.")
        elif found and found.running and not found.packaged_unit:
            yield Offer("KSM", {ENABLED: True})

    def verify(self, plan: KsmPlan, host: Subject) -> Iterator[Check]:
        if plan.enabled is None:
            return
        found, wanted = host.live.survey.ksm, _WORDS[plan.enabled]
        if found is None or (found.running is None and plan.enabled):
            yield unknown("ksm", wanted, "sysfs does not show the setting")
            return
        live, cause = _WORDS[bool(found.running)], None
        if found.ksmtuned:
            live, cause = f"{live}, under ksmtuned", drift(TUNER_REMEDY)
        elif found.own_at_boot != plan.enabled:
            live, cause = f"{live}, and not set to {wanted} at boot", host.untuned
        elif live != wanted:
            cause = drift(f"Something else writes to {RUN}. Remove that, and run tune.")
        yield judged("ksm", wanted, live, cause)

    def job(self, plan: KsmPlan) -> dict[str, Any]:
        """A host that neither has nor wants our unit gets no job, and so no call of the module."""
        if plan.enabled is not None:
            return {"ksm": {"enabled": plan.enabled}}
        return {"ksm": {}} if plan.has_unit else {}

    def describe(self, plan: KsmPlan) -> dict[str, Any]:
        return {"ksm": plan.enabled}

    def cells(self, plan: KsmPlan) -> dict[str, str]:
        return {} if plan.enabled is None else {"KSM": _WORDS[plan.enabled]}


def _is_overfull(host: Context) -> bool:
    """We unmerge nothing, but each page that a guest writes to stays its own from then on."""
    state = running_state(host.survey, host.operators)
    if host.census.gaps:
        return state.ram_ratio > 1
    parts = (part for guest in host.census.guests for part in guest.memory)
    return sum(part.mb for part in parts if not part.page_kb) > state.ordinary_mb


KSM = Ksm()
