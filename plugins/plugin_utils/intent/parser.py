"""Turn a host's `novatune_*` variables into its Intent."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..findings import Findings
from . import values
from .model import Intent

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
    "novatune_scheduler_filters": values.filter_names,
}
# These say where things are. They are no intent, so a play may set them.
LOCATIONS = (
    "novatune_config_dir",
    "novatune_config_host",
    "novatune_inventory_dir",
    "novatune_state_dir",
    "novatune_sysroot",
)
# Names kept for features that the collection lacks. Asking for one must not pass in silence.
UNAVAILABLE = (
    "novatune_allow_reboot",
    "novatune_external_scheduler",
    "novatune_flavors",
    "novatune_images",
    "novatune_local_storage",
    "novatune_ssd_devices",
    "novatune_ssd_wipe",
)
# The roles register these for an operator's own play.
RESULTS = ("novatune_kernel_cmdline_result", "novatune_nested_kvm_result")
_KNOWN = (*CONVERTERS, *LOCATIONS, *UNAVAILABLE)


@dataclass(frozen=True)
class Unreadable:
    """Stands for a value whose template Ansible could not render."""

    reason: str


def parse_intent(variables: Mapping[str, object], findings: Findings) -> Intent:
    """Report every bad variable at once, and return what the good ones say."""
    check_names(variables, findings)
    fields: dict[str, Any] = {}
    for name, value in variables.items():
        if value is None or (isinstance(value, str) and not value.strip()):
            continue
        if name in UNAVAILABLE and value and str(value).lower() not in ("false", "no"):
            findings.error(
                "variable-unavailable",
                f"{name} asks for a feature that this version does not have. Unset it.",
            )
        elif name in CONVERTERS and isinstance(value, Unreadable):
            findings.error(
                "variable-invalid", f"{name} cannot be rendered: {value.reason}. Mend its template."
            )
        elif name in CONVERTERS:
            try:
                fields[name.removeprefix(PREFIX)] = CONVERTERS[name](value)
            except ValueError as error:
                findings.error("variable-invalid", f"{name} is {value!r:.200}: {error}.")
    return Intent(**fields)


def check_names(names: Iterable[str], findings: Findings) -> None:
    for name in sorted(set(names).difference(_KNOWN)):
        stems = [known.removeprefix(PREFIX) for known in _KNOWN]
        close = difflib.get_close_matches(name.lower().removeprefix(PREFIX), stems, 1, 0.55)
        remedy = (
            f"Did you mean {PREFIX}{close[0]}?"
            if close
            else f"Give variables of your own another prefix than {PREFIX}."
        )
        findings.error("variable-unknown", f"{name} is not a variable of this collection. {remedy}")


def is_setting(name: object) -> bool:
    return isinstance(name, str) and name.lower().startswith(PREFIX) and name not in RESULTS
