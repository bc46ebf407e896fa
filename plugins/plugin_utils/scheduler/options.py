"""The part of the scheduler's block that switches the plugin on."""

from collections.abc import Sequence

from ...module_utils.scheduler_code import CONFIG_FILE, MOUNT_POINT, PLUGIN_FOLDER
from ..base import filters
from ..kolla.lists import ListWriter
from ..variables.fleet import FleetIntent
from .volumes import KOLLA_VOLUMES

SECTION = "external_scheduler"
FILTER = "novatune_scheduler.ExternalFilter"
WEIGHER = "novatune_scheduler.ExternalWeigher"
WEIGHERS = ("filter_scheduler", "weight_classes")
GUARD = "guard_ordinary_memory"
ALL_WEIGHERS = "nova.scheduler.weights.all_weighers"

_BLAZAR = (
    "{% if enable_blazar | default(false) | bool %}\n"
    "available_filters = blazarnova.scheduler.filters.blazar_filter.BlazarFilter\n"
    "{% endif %}\n"
)
# Kolla fills these in, so the block never holds the password. oslo.config would expand a `$`.
_KOLLAS_PROMETHEUS = {
    "endpoints": (
        "{{ internal_protocol }}://{{ kolla_internal_fqdn | put_address_in_context('url') }}"
        ":{{ prometheus_port }}"
    ),
    "username": "admin",
    "password": "{{ prometheus_password | default('') | replace('$', '$$') }}",
    "ca_file": "{{ openstack_cacert | default('') }}",
}


def plugin_lines(intent: FleetIntent, added_filters: Sequence[str], writer: ListWriter) -> str:
    """Kolla itself decides, host by host, whether the code is mounted and so may be named.

    That holds however stale its inventory is, and whatever masks our variable.
    """
    return (
        f"{{% if ':{MOUNT_POINT}:' in {KOLLA_VOLUMES} | default([]) | join(' ') %}}\n"
        "[filter_scheduler]\n"
        + writer.repeated(
            filters.AVAILABLE, f"available_filters = {filters.ALL_FILTERS}\n{_BLAZAR}"
        )
        + f"available_filters = {FILTER}\n"
        + writer.extended(filters.ENABLED, filters.KOLLAS, added_filters, last="ExternalFilter")
        + (writer.extended(WEIGHERS, ALL_WEIGHERS, [WEIGHER]) if intent.external_scheduler else "")
        + f"[{SECTION}]\n"
        + (_settings(intent, writer) if intent.external_scheduler else _without_load(intent))
        # Former code ignores an option, where it would not start for a class that it lacks.
        + (f"{GUARD} = true\n" if intent.wants_guard else "")
        + "{% endif %}\n"
    )


def is_on(value: str | None) -> bool:
    """As oslo.config reads a switch."""
    return (value or "").lower() in ("true", "1", "on", "yes")


def _without_load(intent: FleetIntent) -> str:
    shadow = intent.external_scheduler_shadow
    line = "" if shadow is None else f"shadow = {str(shadow).lower()}\n"
    return f"enabled_filters =\nenabled_weighers =\n{line}"


def _settings(intent: FleetIntent, writer: ListWriter) -> str:
    def is_theirs(key: str) -> bool:
        return any(entry.key for entry in writer.operators.get(SECTION, key).entries)

    # Kolla's password is for Kolla's Prometheus alone.
    settings = {
        key: value
        for key, value in _KOLLAS_PROMETHEUS.items()
        if not is_theirs("endpoints") and not is_theirs(key)
    }
    if intent.external_scheduler_shadow is not None:
        settings["shadow"] = str(intent.external_scheduler_shadow).lower()
    if intent.external_scheduler_config_file:
        settings["config_file"] = f"{MOUNT_POINT}/{CONFIG_FILE}"
    lines = "".join(f"{key} = {value}\n" for key, value in settings.items())
    if intent.external_scheduler_plugins:
        lines += writer.extended((SECTION, "plugin_path"), "", [f"{MOUNT_POINT}/{PLUGIN_FOLDER}"])
    return lines
