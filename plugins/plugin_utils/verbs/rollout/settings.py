"""Turn the `novatune_rollout_*` variables into one host's settings."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from ...base.findings import Findings
from ...variables import fields, values

PREFIX = "novatune_rollout_"
CONSENT = "novatune_allow_reboot"
_SECONDS = {"s": 1, "m": 60, "h": 3600}


@dataclass(frozen=True)
class Settings:
    batch: int = 1
    take_over: str | None = None
    deploy_command: str | None = None
    check_command: str | None = None
    before_command: str | None = None
    after_command: str | None = None
    reboot_command: str | None = None
    ceph_command: str = "ceph"
    allow_control: bool = False
    allow_network: bool = False
    allow_ceph: bool = False
    allow_no_trial: bool = False
    cold_migration: bool = False
    memory_ratio: float = 1.0
    migration_timeout: timedelta = timedelta(hours=1)
    reboot_timeout: timedelta = timedelta(minutes=30)
    command_timeout: timedelta = timedelta(hours=1)
    ceph_timeout: timedelta = timedelta(hours=1)
    verify_timeout: timedelta = timedelta(minutes=5)


def _batch(value: object) -> int:
    if not re.fullmatch(r"[1-9]\d{0,3}", str(value).strip()):
        raise ValueError("write a number of hosts, 1 or more")
    return values.count(value)


def _ratio(value: object) -> float:
    if not re.fullmatch(r"\d{1,2}(\.\d+)?", str(value).strip()) or not float(str(value)):
        raise ValueError("write a number above 0, such as 1.5")
    return float(str(value))


def timeout(value: object) -> timedelta:
    match = re.fullmatch(r"([1-9]\d{0,4})([smh])", str(value).strip())
    if not match:
        raise ValueError("write a whole number and s, m or h, such as 30m")
    return timedelta(seconds=int(match[1]) * _SECONDS[match[2]])


COMMANDS = tuple(
    f"{name}_command" for name in ("deploy", "check", "before", "after", "reboot", "ceph")
)
RUN_KEYS = ("batch", "take_over")
"""One run has one of each. The others may differ by host."""
CONVERTERS: fields.Converters = {
    "batch": _batch,
    "take_over": fields.text,
    **dict.fromkeys(COMMANDS, fields.text),
    **{f"allow_{name}": values.boolean for name in ("control", "network", "ceph", "no_trial")},
    "cold_migration": values.boolean,
    "memory_ratio": _ratio,
    **{f"{name}_timeout": timeout for name in ("migration", "reboot", "command", "ceph", "verify")},
}


def parse(variables: Mapping[str, object], findings: Findings) -> Settings:
    return Settings(
        **fields.read_variables(variables, CONVERTERS, findings, prefix=PREFIX, secrets=COMMANDS)
    )


def consents(variables: Mapping[str, object], findings: Findings) -> bool:
    said = fields.read_variables(variables, {CONSENT: values.boolean}, findings, prefix="")
    return bool(said.get(CONSENT))
