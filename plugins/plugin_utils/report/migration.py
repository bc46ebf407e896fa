"""Between which kinds of host a guest can migrate live, by the rules that `rollout` goes by."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...module_utils.parameters import CPU_FLAGS, CPU_MODE, CPU_MODELS
from ..base.words import plural, some
from ..destinations import likeness
from ..destinations.members import Member, members, nests
from ..destinations.processors import Processors
from ..fleet.plan import FleetPlan
from ..host.guests import GuestCpu
from ..host.outcome import HostPlan
from ..host.platform import Platform
from ..kolla.lists import names_in
from .groups import group_hosts

_MOST_KINDS = 12
"""The table grows with the square of this."""


class _Setting(NamedTuple):
    mode: str
    model: str | None
    flags: tuple[str, ...]

    @property
    def label(self) -> str:
        return " ".join((self.model or self.mode, *self.flags))


class Way(NamedTuple):
    objection: str | None
    """For a guest that starts after the next deploy."""
    running: str | None
    """For those that run now, where they fare otherwise."""


class Kind(NamedTuple):
    names: list[str]
    processor: str
    guest_cpu: str
    ways: list[Way]
    """To each kind, this one included."""


def describe_page(plan: FleetPlan) -> dict[str, Any]:
    groups = sorted(group_hosts(plan.hosts, _kind).values(), key=len, reverse=True)[:_MOST_KINDS]
    firsts = {names[0]: plan.hosts[names[0]] for names in groups}
    speakers = list(members(replace(plan, hosts=firsts), {}, ()).values())
    processors = Processors(host.census for host in plan.hosts.values())
    kinds = [
        _describe({name: plan.hosts[name] for name in names}, source, speakers, processors)
        for names, source in zip(groups, speakers, strict=True)
    ]
    shown = {name for names in groups for name in names}
    return {"kinds": kinds, "left_out": [name for name in plan.hosts if name not in shown]}


def _kind(host: HostPlan) -> object:
    platform, setting = host.census.platform, _setting(host)
    if not (host.written and setting and platform and platform.cpu):
        return None
    models = host.written.survey.cpu_models
    offered = None if isinstance(models, str) else (models.listed_flags, *models.runs)
    return platform, setting, offered, nests(host)


def _setting(host: HostPlan) -> _Setting | None:
    state = host.effective
    if not state or not state.unknown.isdisjoint((CPU_MODE, CPU_MODELS, CPU_FLAGS)):
        return None
    # Without an overlay, the mode is Kolla's, which the last deploy shows, or else Nova's.
    deployed = (state.survey.deployed or {}).get(CPU_MODE, (None,))[-1]
    default = "host-passthrough" if state.survey.processor.family == "arm" else "host-model"
    mode = state.values[CPU_MODE] or (deployed != "custom" and deployed) or default
    models = names_in(state.merged.of(CPU_MODELS).value or "") if mode == "custom" else []
    flags = (flag if flag[0] in "+-" else f"+{flag}" for flag in names_in(state.values[CPU_FLAGS]))
    return _Setting(mode, next(iter(models), None), tuple(flags))


def _new_guest(setting: _Setting, source: Member) -> tuple[GuestCpu, bool]:
    """Its CPU as libvirt spells that out, and whether it may run guests of its own."""
    flags = set(setting.flags)
    if setting.mode == "host-model" and source.cpu_models:
        flags |= {f"+{flag}" for flag in source.cpu_models.flags if f"-{flag}" not in flags}
    if setting.mode in ("custom", "none"):
        may_nest = not flags.isdisjoint(("+vmx", "+svm"))
    else:
        may_nest = flags.isdisjoint(("-vmx", "-svm"))
    mode = setting.mode if setting.mode == "host-passthrough" else "custom"
    return GuestCpu(mode, setting.model, " ".join(sorted(flags))), may_nest


def _describe(
    hosts: Mapping[str, HostPlan],
    source: Member,
    destinations: Sequence[Member],
    processors: Processors,
) -> Kind:
    setting = _setting(hosts[source.name]) or _Setting("host-model", None, ())
    new = _new_guest(setting, source)
    running = Counter(
        (guest.cpu, likeness.may_nest(guest))
        for host in hosts.values()
        for guest in host.census.guests
        if guest.running
    )

    def way(host: Member) -> Way:
        def objection(guest: tuple[GuestCpu | None, bool]) -> str | None:
            return likeness.processor_objection(*guest, source, host, processors)

        # A host that was never deployed has no cell or storage yet to differ in.
        deployed = all((m.census.platform or Platform()).cell for m in (source, host))
        if reason := objection(new) or (deployed and likeness.place_objection(None, source, host)):
            return Way(reason, None)
        stuck = {guest: why for guest in running if (why := objection(guest))}
        count = plural(sum(running[guest] for guest in stuck), "running guest")
        return Way(None, f"{count} cannot: {next(iter(stuck.values()))}" if stuck else None)

    names = {host.written.survey.processor.model for host in hosts.values() if host.written}
    processor = some(sorted(name or "Unknown processor" for name in names), 2)
    return Kind(list(hosts), processor, setting.label, list(map(way, destinations)))
