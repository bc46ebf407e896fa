"""The keys of the target plugins. They ignore a key that they do not know, so we must not."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...base.findings import Findings
from ...variables import fields, values
from . import scalars

AWS, NOVA = "aws-asg", "os-nova"

_CREDENTIALS = "would stand in the job. Put it into novatune_nomad_autoscaler_credentials as"
_OWN_KEY = "is set by the policy's own key"
_MISPLACED = {
    "aws_access_key_id": f"{_CREDENTIALS} AWS_ACCESS_KEY_ID",
    "aws_secret_access_key": f"{_CREDENTIALS} AWS_SECRET_ACCESS_KEY",
    "aws_session_token": f"{_CREDENTIALS} AWS_SESSION_TOKEN",
    "password": f"{_CREDENTIALS} OS_PASSWORD",
    "insecure_skip_verify": "turns off TLS verification, whatever its value. Use cacert_file",
    "dry-run": f"{_OWN_KEY} dry_run. Move it there",
    "node_class": f"{_OWN_KEY} node_class. Move it there",
    "node_drain_deadline": f"{_OWN_KEY} drain_deadline. Move it there",
    "node_purge": f"{_OWN_KEY} purge. Move it there",
}
# os-nova itself misspells this key. Both spellings are taken, and its own is written.
_RESPELT = {"availability_zones": "availavility_zones"}


def _flag(value: object) -> str:
    return str(values.boolean(value)).lower()


def _true_or_absent(value: object) -> str | None:
    """os-nova takes any value for true, even "false"."""
    return "true" if values.boolean(value) else None


def _joined(value: object) -> str:
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    if not isinstance(value, list):
        return fields.text(value)
    if any("," in fields.text(entry) for entry in value):
        raise ValueError("an entry has a comma, at which os-nova would split it")
    return ",".join(map(str, value))


def _all(convert: Callable[[object], object], keys: str) -> fields.Converters:
    return dict.fromkeys(keys.split(), convert)


_POOL_KEYS = {
    **_all(_flag, "node_drain_ignore_system_jobs node_filter_ignore_drain node_filter_ignore_init"),
    "node_selector_strategy": scalars.one_of(
        "least_busy", "newest_create_index", "oldest_create_index", "empty", "empty_ignore_system"
    ),
}


@dataclass(frozen=True)
class Target:
    agent_keys: fields.Converters
    policy_keys: fields.Converters
    needs: tuple[tuple[str, ...], ...]
    """A policy has exactly one key of each group."""


TARGETS = {
    AWS: Target(
        {
            "aws_region": scalars.name,
            "aws_credential_provider": scalars.one_of("ec2_role"),
            "retry_attempts": scalars.positive,
            "scale_in_protection": _flag,
        },
        {
            "aws_asg_name": fields.text,
            **_all(_flag, "scale_in_protection ignore_asg_events"),
            **_POOL_KEYS,
        },
        (("aws_asg_name",),),
    ),
    NOVA: Target(
        {
            "auth_url": scalars.url,
            **_all(fields.text, "username domain_name project_id project_name region_name"),
            **_all(fields.text, "cacert_file id_attribute name_attribute"),
            **_all(scalars.duration, "action_timeout scale_timeout status_timeout"),
            "ignored_states": _joined,
            # The plugin reads these three as it starts.
            **_all(fields.text, "lb_pool_id lb_subnet_id"),
            "lb_member_port": scalars.port,
        },
        {
            **_all(fields.text, "pool_name name name_prefix image_id image_name flavor_id"),
            **_all(fields.text, "flavor_name network_id network_name server_group_id"),
            **_all(fields.text, "user_data_template floatingip_pool_name"),
            **_all(_joined, "security_groups metadata tags availability_zones availavility_zones"),
            **_all(_true_or_absent, "evenly_split_azs stop_first force_delete"),
            **_POOL_KEYS,
        },
        (
            ("pool_name",),
            ("name", "name_prefix"),
            ("image_id", "image_name"),
            ("flavor_id", "flavor_name"),
            ("network_id", "network_name"),
        ),
    ),
}


def agent_config(
    target: str, entry: Mapping[str, object], findings: Findings, place: str
) -> dict[str, str]:
    return _config(entry, TARGETS[target].agent_keys, findings, place)


def policy_config(
    target: str, entry: Mapping[str, object], findings: Findings, place: str
) -> dict[str, str]:
    for group in TARGETS[target].needs:
        if sum(entry.get(key) not in (None, "") for key in group) != 1:
            wanted = group[0] if len(group) == 1 else f"exactly one of {' and '.join(group)}"
            findings.error("variable-invalid", f"{place} needs {wanted} for {target}.")
    return _config(entry, TARGETS[target].policy_keys, findings, place)


def _config(
    entry: Mapping[str, object], keys: fields.Converters, findings: Findings, place: str
) -> dict[str, str]:
    for key in sorted(_MISPLACED.keys() & entry):
        findings.error("variable-invalid", f"{place}: {key} {_MISPLACED[key]}.")
    rest = {key: value for key, value in entry.items() if key not in _MISPLACED}
    config = fields.read_keys(rest, keys, findings, place=place)
    return {_RESPELT.get(key, key): str(value) for key, value in sorted(config.items()) if value}
