"""Turn the `novatune_rollout_*` variables into one host's settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from ...base.findings import Findings
from ...variables import declared, fields, values

PREFIX = "novatune_rollout_"
CONSENT = "novatune_allow_reboot"


def _batch(value: object) -> int:
    if not re.fullmatch(r"[1-9]\d{0,3}", str(value).strip()):
        raise ValueError("write a number of hosts, 1 or more")
    return values.count(value)


_Command = Annotated[str | None, fields.text, declared.SECRET]
_Switch = Annotated[bool, values.boolean]
_Timeout = Annotated[timedelta, values.time_span]


@dataclass(frozen=True)
class Settings:
    batch: Annotated[int, _batch] = 1
    take_over: Annotated[str | None, fields.text] = None
    deploy_command: _Command = None
    check_command: _Command = None
    before_command: _Command = None
    after_command: _Command = None
    reboot_command: _Command = None
    ceph_command: Annotated[str, fields.text, declared.SECRET] = "ceph"
    allow_control: _Switch = False
    allow_network: _Switch = False
    allow_ceph: _Switch = False
    allow_no_trial: _Switch = False
    cold_migration: _Switch = False
    memory_ratio: Annotated[float, values.memory_ratio] = 1.0
    migration_timeout: _Timeout = timedelta(hours=1)
    reboot_timeout: _Timeout = timedelta(minutes=30)
    command_timeout: _Timeout = timedelta(hours=1)
    ceph_timeout: _Timeout = timedelta(hours=1)
    verify_timeout: _Timeout = timedelta(minutes=5)


CONVERTERS, _SECRETS = declared.converters(Settings), declared.secrets(Settings)
RUN_KEYS = ("batch", "take_over")
"""One run has one of each. The others may differ by host."""


def parse(variables: Mapping[str, object], findings: Findings) -> Settings:
    keys = fields.read_variables(variables, CONVERTERS, findings, prefix=PREFIX, secrets=_SECRETS)
    return Settings(**keys)


def consents(variables: Mapping[str, object], findings: Findings) -> bool:
    said = fields.read_variables(variables, {CONSENT: values.boolean}, findings, prefix="")
    return bool(said.get(CONSENT))
