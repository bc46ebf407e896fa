"""The variables that hold for the cloud as a whole, on whichever hosts they are set."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any

from ..base.findings import Findings
from . import declared, values
from . import flavors as entries
from .flavor_model import Flavor, Image
from .model import Variable
from .parser import PREFIX, convert


@dataclass(frozen=True)
class FleetIntent:
    """Each field is the variable `novatune_FIELD`."""

    external_scheduler: Annotated[
        bool,
        values.boolean,
        "Deploy the load-aware filter, the weigher and their Prometheus rules.",
    ] = False
    guard_ordinary_memory: Annotated[
        bool | None,
        values.boolean,
        "Let the scheduler admit a guest without hugepages only where ordinary memory is left "
        "for it. That needs no Prometheus. The default is the value of "
        "C(novatune_external_scheduler).",
    ] = None
    external_scheduler_shadow: Annotated[
        bool | None, values.boolean, "Let the plugin log its decisions without applying them."
    ] = None
    external_scheduler_config_file: Annotated[
        str | None,
        values.path,
        "The path, on the controller, of a C(plugin.conf) written for nova-ext-sched.",
    ] = None
    external_scheduler_plugins: Annotated[
        tuple[str, ...],
        values.paths,
        "Further plugins to deliver, as paths on the controller: wheels, or folders that "
        "C(pip install --no-deps --target) has filled.",
    ] = ()
    prometheus_window: Annotated[
        str, values.duration, "How far back the rules look at a host's load."
    ] = "3d"
    prometheus_quantile: Annotated[
        float,
        values.quantile,
        "The quantile of the load in that window that counts as the host's peak.",
    ] = 0.99
    prometheus_overload_percent: Annotated[
        Fraction,
        values.percent,
        "The load of the shared CPUs above which an alert fires, after 15 minutes.",
    ] = Fraction(85)
    cloud: Annotated[
        str | None,
        entries.text,
        "The admin's entry in C(clouds.yaml). By default C(OS_CLOUD) and the like decide.",
    ] = None
    flavors: Annotated[
        tuple[Flavor, ...],
        entries.flavors,
        "The flavors to create, as a list of C({name, vcpus, ram}). An entry may also have "
        "C(disk), C(cpu_policy), C(page_size), C(extra_specs) and the other keys in the guide on "
        "flavors.",
    ] = ()
    images: Annotated[
        tuple[Image, ...],
        entries.images,
        "A list of images in Glance, by C(name) or C(id), with the properties that they are to "
        "have.",
    ] = ()
    aggregates: Annotated[
        bool | None,
        values.boolean,
        "Whether to keep aggregates of the pinned, unpinned, hugepage and local-storage hosts, "
        "and tie the declared flavors to them. The default is C(true) once you declare or tag "
        "flavors.",
    ] = None
    tag_existing_flavors: Annotated[
        bool,
        values.boolean,
        "Whether to add C(pinned=false) to the cloud's unpinned flavors that you have not "
        "declared. That waits until every host is in its aggregates.",
    ] = False
    plan_fail_on: Annotated[
        tuple[str, ...],
        values.any_of("stale", "staged", "warning"),
        "What else makes C(plan) fail, as a list or one word. C(stale) is a file that "
        "C(configure) would change, C(staged) is a staged host, and C(warning) is any warning.",
    ] = ()

    @property
    def wants_guard(self) -> bool:
        asked = self.guard_ordinary_memory
        return self.external_scheduler if asked is None else asked

    @property
    def wants_plugin(self) -> bool:
        """Whether the schedulers get our code."""
        return self.external_scheduler or self.wants_guard


VARIABLES: tuple[Variable[Any], ...] = tuple(
    Variable(PREFIX + name, converter, description, getattr(FleetIntent, name))
    for name, (converter, description) in declared.notes(FleetIntent).items()
)


def parse_fleet_intent(
    settings: Mapping[str, Mapping[str, object]], findings: Findings
) -> FleetIntent:
    """`settings` are the variables by host. Hosts that leave one unset have no say in it."""
    found: dict[str, Any] = {}
    said_by: dict[str, str] = {}
    seen = set()
    for host, variables in settings.items():
        spelling = repr([variables.get(variable.name) for variable in VARIABLES])
        if spelling in seen:
            continue
        seen.add(spelling)
        own = Findings(host, findings.items)
        for variable, value in convert(variables, VARIABLES, own).items():
            name = variable.name.removeprefix(PREFIX)
            said_by.setdefault(name, host)
            if found.setdefault(name, value) != value:
                own.error(
                    "variables-conflict",
                    f"{variable.name} is {value!s:.200}, but {found[name]!s:.200} for "
                    f"{said_by[name]}, and the whole cloud can have only one value. Set it once, "
                    "in group_vars/all.",
                )
    return FleetIntent(**found)
