"""Adopt one host: plan with each offer of the knobs, and keep those that change nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ....module_utils.boot import cmdline
from ....module_utils.parameters import OPTIONS
from ...base import catalogue
from ...host.outcome import Change, HostPlan
from ...host.state import running_state
from ...host.today import LeftOut, Offer, Today
from ...knobs.order import KNOBS
from ...planner.host import plan_host
from ...planner.inputs import InventoryHost, Repository
from ...variables.accept import ACCEPT

Values = dict[str, object]
WHOLE_HOST = "the whole host"


@dataclass(frozen=True)
class Adoption:
    values: Values = field(default_factory=dict)
    """The variables to add."""
    left_out: Sequence[LeftOut] = ()

    @classmethod
    def refused(cls, why: str) -> "Adoption":
        return cls(left_out=[LeftOut(WHOLE_HOST, why)])


@dataclass(frozen=True)
class _Attempt:
    values: Values
    plan: HostPlan


def adopt_host(host: InventoryHost, repository: Repository) -> Adoption:
    best = _attempt(host, {}, repository)
    written = best.plan.written
    if not written or not best.plan.tuning:
        return Adoption.refused(objection(best.plan))
    if written.survey.kernel.running_args is None:
        return Adoption.refused(
            "The survey could not read /proc/cmdline. Survey again, as a user who can read it."
        )

    today = Today(best.plan.intent, running_state(written.survey, written.merged), written)
    left_out, choices = [], defaultdict(list)
    for answer in (answer for knob in KNOBS for answer in knob.adopt(today)):
        if isinstance(answer, LeftOut):
            left_out.append(answer)
        else:
            choices[answer.what].append(answer)
    for what, offers in choices.items():
        best, why = _first_that_holds(offers, best, host, repository)
        if why:
            left_out.append(LeftOut(what, why))
    if why := objection(best.plan):
        return Adoption.refused(why)
    return Adoption(best.values, left_out)


def objection(plan: HostPlan) -> str:
    """Say why this plan does not leave the host just as it is. Empty if it does."""
    if not plan.tuning or not plan.impact:
        return " ".join(f"{error.text} [{error.code}]" for error in plan.findings.errors)
    if departures := _departures(plan):
        return (
            f"Whatever is adopted, the plan changes {_listed(departures)}. Deploy or boot that "
            "change, or take it back. Then survey again."
        )
    if not plan.approved or plan.impact.takes != "nothing":
        return "Its plan is held back. Run novatune.compute.plan, which says why."
    return ""


def _first_that_holds(
    offers: Sequence[Offer], best: _Attempt, host: InventoryHost, repository: Repository
) -> tuple[_Attempt, str]:
    """Our own block may stand without its variables, so an offer need only add no change."""
    why, known = "", _departures(best.plan)
    for offer in offers:
        offered = {variable.name: value for variable, value in offer.values.items()}
        values = {name: value for name, value in offered.items() if name not in host.settings}
        if nulls := [name for name in offered if host.settings.get(name, ...) is None]:
            return best, f"{nulls[0]} is set to null, so you keep this setting unmanaged."
        if not values:
            # With what an earlier run has chosen, the offers before that one still fail.
            return best, ""
        tried = _attempt(host, best.values | values, repository)
        if not tried.plan.tuning:
            why = f"If it were adopted, the plan would refuse the host: {objection(tried.plan)}"
        elif new := [change for change in _departures(tried.plan) if change not in known]:
            why = (
                f"The variables would change {_listed(new)}. If a deploy or a reboot is due, "
                "finish that and survey again. If you want that change, set the variables yourself."
            )
        else:
            return tried, ""
    return best, why


def _attempt(host: InventoryHost, values: Mapping[str, object], repository: Repository) -> _Attempt:
    """Accept what would refuse the host, as far as that can be accepted."""
    values = dict(values)
    while True:
        plan = plan_host(replace(host, settings={**host.settings, **values}), repository)
        codes = {e.code for e in plan.findings.errors if catalogue.can_be_accepted(e.code)}
        if ACCEPT.name in host.settings or codes <= plan.findings.accepted:
            return _Attempt(values, plan)
        values[ACCEPT.name] = sorted(codes | plan.findings.accepted)


def _departures(plan: HostPlan) -> list[Change]:
    """What it changes of the running host, and of what the next deploy and boot would bring."""
    changes = {change.name: change for change in _pending(plan)}
    changes |= {change.name: change for change in (plan.impact.changes if plan.impact else ())}
    return list(changes.values())


def _pending(plan: HostPlan) -> Iterator[Change]:
    """A change that the operator has written and not yet deployed or booted must not be undone."""
    written, planned = plan.written, plan.planned
    if not written or not planned:
        return
    running = running_state(written.survey, written.merged)
    for row in OPTIONS:
        # A template is taken to give what it gave when it was deployed.
        was = running if row in written.unknown else written
        if row not in planned.unknown and was.values[row] != planned.values[row]:
            before, after = (state.spelt(row) or "none" for state in (was, planned))
            yield Change(row.name, f"{before} in the overlays", after)
    kernel = written.survey.kernel
    entry = kernel.next_boot(written.own_args)
    ours = cmdline.tuning_only(planned.own_args, kernel.looked_for)
    for topic in cmdline.differing(map(cmdline.topic, ours), entry, ours):
        before, after = (" ".join(cmdline.on_topic(topic, line)) for line in (entry, ours))
        if topic not in cmdline.REPEATABLE_KEYS:
            yield Change(f"kernel: {topic}", f"{before or 'none'} in the boot entry", after)


def _listed(changes: Sequence[Change]) -> str:
    return "; ".join(f"{name} from {before} to {after}" for name, before, after in changes)
