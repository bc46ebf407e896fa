"""Hold each host's reading, and what the cloud's services say of it, to the plan."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ....module_utils.boot import cmdline
from ...base import hostnames
from ...fleet import work
from ...fleet.plan import FleetPlan
from ...knobs.cpu_model.knob import CPU_MODEL
from ...knobs.order import KNOBS
from ...kolla.overlays import compute_files
from ...live import boot, nova
from ...live.checks import Check, unknown
from ...live.reading import Reading
from ...live.subject import Subject
from . import api, guests, placement, scheduler, series
from .settings import NAMES

Answer = Mapping[str, Any] | str
"""What a service has said, or why it has not."""


def kernel_topics(plan: FleetPlan) -> list[str]:
    tunings = filter(None, (host.tuning for host in plan.hosts.values()))
    return sorted({cmdline.topic(arg) for tuning in tunings for arg in tuning.kernel_args})


def needless_checks(plan: FleetPlan) -> list[str]:
    """Those that cost the hosts a command, and that no host's plan has."""
    tunings = filter(None, (host.tuning for host in plan.hosts.values()))
    return [] if any(CPU_MODEL.of(tuning).model for tuning in tunings) else [*CPU_MODEL.checks]


def needs_reading(plan: FleetPlan, host: str) -> bool:
    """A controller that the plan does not concern is not even reached."""
    is_planned = bool(host in plan.hosts and plan.hosts[host].tuning)
    return is_planned or _has_scheduler_checks(plan, host) or _has_api_checks(plan, host)


def _has_api_checks(plan: FleetPlan, host: str) -> bool:
    return bool(plan.api and plan.api.ours and host in plan.api.hosts)


def _has_scheduler_checks(plan: FleetPlan, host: str) -> bool:
    return bool(
        plan.scheduler
        and host in plan.scheduler.volumes
        and scheduler.is_concerned(plan.scheduler, host)
    )


@dataclass(frozen=True)
class Verification:
    plan: FleetPlan
    schedulers: Collection[str]
    readings: Mapping[str, Reading | str]
    """For each host of this run. A text says why there is none."""
    skip: Collection[str] = ()
    final: bool = True
    overlay_times: Mapping[str, float] = field(default_factory=dict)
    load_aware: bool = False
    """By the intent, since a refused plan does not tell."""

    @cached_property
    def placement_names(self) -> list[str]:
        """The names to look for in Placement. Empty if it need not be asked."""
        asked = [name for name, host in self._subjects.items() if self._uses_placement(host)]
        return sorted({alias for name in asked for alias in self._aliases[name]})

    @property
    def needs_prometheus(self) -> bool:
        wanted = self.load_aware and self.plan.scheduler
        return bool(wanted and self._subjects and "prometheus" not in self.skip)

    def checks(self, providers: Answer, prometheus: Answer) -> dict[str, list[Check]]:
        found = {name: list(self._on_the_host(name)) for name in sorted(self.readings)}
        for name, check in (
            *self._in_placement(providers),
            *self._in_prometheus(prometheus).items(),
        ):
            found[name].append(check)
        order = ("plan", "host", *NAMES)
        return {
            name: sorted(
                (check for check in checks if check.name not in self.skip),
                key=lambda check: order.index(check.name),
            )
            for name, checks in found.items()
        }

    def _on_the_host(self, name: str) -> Iterator[Check]:
        plan, live = self.plan, self.readings[name]
        if name in plan.hosts and not plan.hosts[name].tuning:
            yield _refused(work.refusal(plan.hosts[name].findings).replace(f"{name}: ", ""))
        elif name in self.schedulers and not (plan.scheduler and plan.api):
            yield _refused(work.refusal(plan.findings))
        elif name not in plan.hosts and name not in self.schedulers:
            if not plan.api:
                yield _refused(work.refusal(plan.findings))
            elif name not in plan.api.hosts:
                yield _refused("it is in none of the groups compute, nova-scheduler and nova-api")
        if isinstance(live, str):
            if needs_reading(plan, name):
                yield unknown("host", "it can be read", live)
            return
        if host := self._subjects.get(name):
            yield from boot.check_arguments(host, final=self.final)
            for knob in KNOBS:
                yield from knob.verify(knob.of(host.tuning), host)
            yield from nova.check_conf(host)
            yield from guests.check_guests(host)
        if plan.scheduler and _has_scheduler_checks(plan, name):
            yield from scheduler.check_code(plan.scheduler, name, live)
            yield from scheduler.check_filters(plan.scheduler, live)
        if plan.api and _has_api_checks(plan, name):
            yield api.check_aliases(plan.api, live)

    def _in_placement(self, providers: Answer) -> Iterator[tuple[str, Check]]:
        provider_of = {} if isinstance(providers, str) else self._match(providers)
        for name, host in self._subjects.items():
            if not self._uses_placement(host):
                continue
            if isinstance(providers, str):
                found = providers
            elif name in provider_of:
                provider = providers[provider_of[name]]
                found = provider.get("error") or provider["inventories"]
            else:
                found = "no resource provider has this host's name, or several may"
            yield name, placement.check_placement(host, found)

    def _in_prometheus(self, answer: Answer) -> dict[str, Check]:
        if not self.load_aware:
            return {}
        if not self.plan.scheduler:
            check = series.not_compared("the schedulers' plan is refused", "Run plan.")
        elif isinstance(answer, str):
            check = series.not_compared(answer, "Check the novatune_verify_prometheus_* variables.")
        else:
            found = series.Series(self.plan.scheduler.rules, answer["rules"], answer["values"])
            nodename_of = self._match(found.nodenames)
            return {
                name: found.check(nodename_of.get(name, ""), final=self.final)
                for name in self._subjects
            }
        return dict.fromkeys(self._subjects, check)

    def _configured_at(self, host: str) -> float:
        return max(self.overlay_times.get(file, 0) for file in compute_files(host))

    def _uses_placement(self, host: Subject) -> bool:
        # The line that has reset a ratio must not go before Placement has followed.
        resets = "allocation_ratio" in host.tuning.edit.old_body
        return "placement" not in self.skip and (host.tuning.concerns_nova or resets)

    def _match(self, names: Collection[str]) -> dict[str, str]:
        """All hosts take part, so that none is given the name of one outside this run."""
        return hostnames.match(self._aliases, names)

    @cached_property
    def _aliases(self) -> dict[str, Sequence[str]]:
        surveys = {name: h.written.survey for name, h in self.plan.hosts.items() if h.written}
        surveys |= {name: host.live.survey for name, host in self._subjects.items()}
        return {name: [survey.hostname or name, name] for name, survey in surveys.items()}

    @cached_property
    def _subjects(self) -> dict[str, Subject]:
        return {
            name: Subject(host, host.tuning, host.planned, live, self._configured_at(name))
            for name, host in self.plan.hosts.items()
            if host.tuning and host.planned and isinstance(live := self.readings.get(name), Reading)
        }


def _refused(reason: str) -> Check:
    return unknown("plan", "there is a plan", reason)
