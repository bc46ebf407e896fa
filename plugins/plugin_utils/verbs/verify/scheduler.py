"""Compare a scheduler's code and filters, and the series that it judges a compute host by."""

from collections.abc import Iterator
from itertools import compress

from ....module_utils.scheduler_code import DEPLOYED_CONF
from ...base import filters
from ...kolla.lists import names_in
from ...live.checks import DEPLOY, NOT_CONFIGURED, Check, compared, drift, judged, unknown
from ...live.reading import Reading
from ...scheduler import options
from ...scheduler.plan import SchedulerPlan

_FILTER, _GUARD = "ExternalFilter", "OrdinaryMemoryFilter"
_PLUGIN = (_FILTER, options.WEIGHER, _GUARD)


def is_concerned(plan: SchedulerPlan, host: str) -> bool:
    return bool(plan.filters or plan.version or plan.edit.old_body or host in plan.versions_in_use)


def check_code(plan: SchedulerPlan, host: str, live: Reading) -> Iterator[Check]:
    version, mounted = plan.version, live.scheduler_mounts
    if not version and host not in plan.versions_in_use:
        return
    planned = version or "none"
    if version and version not in live.survey.scheduler_code:
        missing = drift("The code is missing or was changed. Run site, and deploy Nova.")
        yield judged("scheduler-code", planned, "not installed, or not whole", missing)
    elif mounted is None:
        yield unknown("scheduler-code", planned, "no engine says what nova_scheduler mounts")
    else:
        edit = plan.volumes[host]
        written = edit.before == edit.after and (version or "") in edit.new_body
        cause = DEPLOY if written else NOT_CONFIGURED
        # Where `docker` is Podman's wrapper, both engines name the same container.
        yield compared("scheduler-code", planned, ", ".join(sorted(set(mounted))) or "none", cause)


def check_filters(plan: SchedulerPlan, live: Reading) -> Iterator[Check]:
    """The operator's own filters are theirs, and Kolla alone can render some."""
    parts = compress(_PLUGIN, (True, plan.load_aware, plan.guards))
    wanted = [*plan.filters, *(parts if plan.version else ())]
    planned = ", ".join(wanted) or "none of ours"
    # The block goes without the plugin until a survey shows its code.
    held_back = plan.version and options.FILTER not in plan.edit.new_body
    cause = NOT_CONFIGURED if held_back or plan.edit.old_body != plan.edit.new_body else DEPLOY
    if live.scheduler_options is None:
        if DEPLOYED_CONF in live.closed:
            yield unknown("scheduler-filters", planned, f"{DEPLOYED_CONF} cannot be read")
        elif wanted:
            yield judged("scheduler-filters", planned, f"there is no {DEPLOYED_CONF}", cause)
        return
    section = live.scheduler_options.get(filters.ENABLED[0], {})
    enabled = section.get(filters.ENABLED[1], [",".join(filters.DEFAULT)])[-1]
    weighers = section.get(options.WEIGHERS[1], [""])[-1]
    if enabled is None or weighers is None:
        yield unknown("scheduler-filters", planned, "its filters or weighers are no plain list")
        return
    names = [*names_in(enabled), *(name for name in names_in(weighers) if name in _PLUGIN)]
    guard = live.scheduler_options.get(options.SECTION, {}).get(options.GUARD, [""])[-1]
    if _FILTER in names and options.is_on(guard):
        names.append(_GUARD)
    same = {name for name in names if name in (*wanted, *_PLUGIN)} == set(wanted)
    yield judged("scheduler-filters", planned, ", ".join(names), None if same else cause)
