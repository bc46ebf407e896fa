"""All variables that the planner knows, and a host's intent."""

import difflib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from ..base.findings import Findings
from ..knobs.order import KNOBS
from ..variables import fleet, values
from ..variables.accept import ACCEPT
from ..variables.model import Intent, Variable, optional
from ..variables.parser import PREFIX, convert

SCHEDULER_FILTERS = Variable(
    "novatune_scheduler_filters",
    values.filter_names,
    "Filters to add to Nova's C(enabled_filters). The plan joins the lists of all compute and "
    "scheduler hosts.",
    default=[],
)
GUESTS_MAX_AGE = Variable(
    "novatune_guests_max_age",
    values.age_limit,
    "How long the plan trusts a saved list of guests, such as C(30m), C(2d) or C(unlimited). "
    "After that the guests are unknown, and any change that could hurt a guest is staged.",
    default="1h",
)
VARIABLES: tuple[Variable[Any], ...] = (
    *(variable for knob in KNOBS for variable in knob.variables),
    SCHEDULER_FILTERS,
    GUESTS_MAX_AGE,
    ACCEPT,
)

# These say where things are. They are no intent, so a play may set them.
CONFIG_DIR = Variable(
    "novatune_config_dir",
    values.path,
    "Kolla's overlay folder, its C(node_custom_config).",
    default="/etc/kolla/config",
)
STATE_DIR = optional(
    "novatune_state_dir",
    values.path,
    "The folder for surveys and C(plan.json). By default C(novatune), beside the overlay folder.",
)
INVENTORY_DIR = optional(
    "novatune_inventory_dir",
    values.path,
    "The folder that has your C(group_vars) and C(host_vars), where we write variables. If the "
    "config host is C(localhost), the default is the folder of the inventory file.",
)
CONFIG_HOST = Variable(
    "novatune_config_host",
    values.path,
    "The host on which the overlay, state and inventory folders are.",
    default="localhost",
)
PLACES: tuple[Variable[Any], ...] = (CONFIG_DIR, STATE_DIR, INVENTORY_DIR, CONFIG_HOST)
LOCATIONS = (*(variable.name for variable in PLACES), "novatune_sysroot")
# Only `rollout` and `rebalance` read these. They are no intent either.
CONSENTS = ("novatune_allow_reboot", "novatune_allow_migration")
OUR_VOLUMES = "novatune_scheduler_volumes"
OPERATOR_VOLUMES = "novatune_operator_scheduler_volumes"
# What the roles register for an operator's own play, and what they write into host_vars.
RESULTS = (*(knob.result for knob in KNOBS if knob.result), OUR_VOLUMES, OPERATOR_VOLUMES)
# Optional roles read and check these themselves. Some are secrets, so none is ever rendered here.
ROLE_PREFIXES = tuple(
    f"novatune_{role}_" for role in ("capacity", "nomad", "rebalance", "rollout", "verify")
)
_KNOWN = (*(variable.name for variable in (*VARIABLES, *fleet.VARIABLES)), *LOCATIONS, *CONSENTS)


def parse_intent(settings: Mapping[str, object], findings: Findings) -> Intent:
    """From here on, `findings` goes by what the intent accepts."""
    check_names(settings, findings)
    intent = Intent(convert(settings, VARIABLES, findings))
    findings.accepted = intent[ACCEPT]
    return intent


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
