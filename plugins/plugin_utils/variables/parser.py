"""Turn a host's `novatune_*` variables into its Intent."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..base.findings import Findings
from ..knobs.storage import variables as storage
from . import flavors, values
from .model import FleetIntent, Intent

PREFIX = "novatune_"

CONVERTERS: dict[str, Callable[[object], object]] = {
    "novatune_reserved_cpus": values.count_or_auto,
    "novatune_reserved_spread": values.boolean,
    "novatune_reserved_memory_mb": values.mebibytes_or_auto,
    "novatune_typical_guest_memory_mb": values.mebibytes,
    "novatune_ceph_osds": values.count,
    "novatune_dedicated_percent": values.percent,
    "novatune_cpu_dedicated_set": values.cpu_set,
    "novatune_cpu_shared_set": values.cpu_set,
    "novatune_isolate_cpus": values.boolean,
    "novatune_hugepages": values.hugepages,
    "novatune_transparent_hugepages": values.transparent_hugepages,
    "novatune_kernel_args": values.kernel_args,
    "novatune_nested": values.boolean,
    "novatune_local_storage": values.boolean,
    "novatune_ssd_devices": storage.devices,
    "novatune_ssd_wipe": storage.devices,
    "novatune_ssd_filesystem": storage.filesystem,
    "novatune_ssd_raid_level": storage.raid_level,
    "novatune_scheduler_filters": values.filter_names,
    "novatune_guests_max_age": values.age_limit,
}
FLEET_CONVERTERS: dict[str, Callable[[object], object]] = {
    "novatune_external_scheduler": values.boolean,
    "novatune_external_scheduler_shadow": values.boolean,
    "novatune_external_scheduler_config_file": values.path,
    "novatune_external_scheduler_plugins": values.paths,
    "novatune_prometheus_window": values.duration,
    "novatune_prometheus_quantile": values.quantile,
    "novatune_prometheus_overload_percent": values.percent,
    "novatune_cloud": flavors.text,
    "novatune_flavors": flavors.flavors,
    "novatune_images": flavors.images,
    "novatune_aggregates": values.boolean,
    "novatune_tag_existing_flavors": values.boolean,
}
# These say where things are. They are no intent, so a play may set them.
LOCATIONS = (
    "novatune_config_dir",
    "novatune_config_host",
    "novatune_inventory_dir",
    "novatune_state_dir",
    "novatune_sysroot",
)
# Only `rollout` reads these. They are no intent either.
CONSENTS = ("novatune_allow_reboot",)
OUR_VOLUMES = "novatune_scheduler_volumes"
OPERATOR_VOLUMES = "novatune_operator_scheduler_volumes"
# What the roles register for an operator's own play, and what they write into host_vars.
RESULTS = (
    "novatune_kernel_cmdline_result",
    "novatune_local_ssd_result",
    "novatune_nested_kvm_result",
    OUR_VOLUMES,
    OPERATOR_VOLUMES,
)
# Optional roles read and check these themselves. Some are secrets, so none is ever rendered here.
ROLE_PREFIXES = ("novatune_capacity_", "novatune_nomad_", "novatune_rollout_", "novatune_verify_")
_KNOWN = (*CONVERTERS, *FLEET_CONVERTERS, *LOCATIONS, *CONSENTS)


@dataclass(frozen=True)
class Unreadable:
    """Stands for a value that Ansible could not render, or has misread."""

    reason: str
    remedy: str = "Mend its template"


def parse_intent(variables: Mapping[str, object], findings: Findings) -> Intent:
    """Report every bad variable at once, and return what the good ones say."""
    check_names(variables, findings)
    return Intent(**_convert(variables, CONVERTERS, findings))


def parse_fleet_intent(
    settings: Mapping[str, Mapping[str, object]], findings: Findings
) -> FleetIntent:
    """`settings` are the variables by host. Hosts that leave one unset have no say in it."""
    fields: dict[str, Any] = {}
    said_by: dict[str, str] = {}
    seen = set()
    for host, variables in settings.items():
        spelling = repr([variables.get(name) for name in FLEET_CONVERTERS])
        if spelling in seen:
            continue
        seen.add(spelling)
        own = Findings(host, findings.items)
        for name, value in _convert(variables, FLEET_CONVERTERS, own).items():
            said_by.setdefault(name, host)
            if fields.setdefault(name, value) != value:
                own.error(
                    "variables-conflict",
                    f"{PREFIX}{name} is {value!s:.200}, but {fields[name]!s:.200} for "
                    f"{said_by[name]}, and it holds for the whole cloud. Set it once, in "
                    "group_vars/all.",
                )
    return FleetIntent(**fields)


def _convert(
    variables: Mapping[str, object],
    converters: Mapping[str, Callable[[object], object]],
    findings: Findings,
) -> dict[str, Any]:
    fields = {}
    for name, convert in converters.items():
        value = variables.get(name)
        if isinstance(value, Unreadable):
            findings.error(
                "variable-invalid", f"{name} cannot be rendered: {value.reason}. {value.remedy}."
            )
        elif value is not None and str(value).strip():
            try:
                fields[name.removeprefix(PREFIX)] = convert(value)
            except ValueError as error:
                findings.error("variable-invalid", f"{name} is {value!r:.200}: {error}.")
    return fields


def check_names(names: Iterable[str], findings: Findings) -> None:
    for name in sorted(set(names).difference(_KNOWN)):
        meant = likely_meant(name)
        remedy = (
            f"Did you mean {meant}?"
            if meant
            else f"Give variables of your own another prefix than {PREFIX}."
        )
        findings.error("variable-unknown", f"{name} is not a variable of this collection. {remedy}")


@lru_cache
def likely_meant(name: str) -> str | None:
    stems = [known.removeprefix(PREFIX) for known in _KNOWN]
    close = difflib.get_close_matches(name.lower().removeprefix(PREFIX), stems, 1, 0.55)
    return PREFIX + close[0] if close else None


def is_setting(name: object) -> bool:
    if not isinstance(name, str) or name.startswith(ROLE_PREFIXES):
        return False
    return name.lower().startswith(PREFIX) and name not in RESULTS
