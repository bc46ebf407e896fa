"""Turn the `novatune_verify_*` variables into settings."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from ...base.findings import Findings
from ...knobs.order import KNOBS
from ...live.checks import STATUSES
from ...variables import declared, fields

PREFIX = "novatune_verify_"
NAMES = (
    "kernel-args",
    "boot-entry",
    *(name for knob in KNOBS for name in knob.checks),
    "nova-conf",
    "guests",
    "placement",
    "prometheus",
    "scheduler-code",
    "scheduler-filters",
    "api-aliases",
)
"""The checks that can be skipped. Without `plan` and `host` nothing is compared."""
_FAILING = tuple(status for status in STATUSES if status != "in-sync")


def _some_of(choices: Sequence[str]) -> Callable[[object], tuple[str, ...]]:
    def convert(value: object) -> tuple[str, ...]:
        names = tuple(map(fields.text, fields.items(value)))
        if not set(names) <= set(choices):
            raise ValueError(f"write a list of {', '.join(choices)}")
        return names

    return convert


def _url(value: object) -> str:
    if not re.fullmatch(r"https?://[^/@?#\s]+[^@?#\s]*", fields.text(value)):
        raise ValueError("write a URL such as https://api-int.example.org:9091, with no user in it")
    return str(value)


@dataclass(frozen=True)
class Settings:
    skip: Annotated[tuple[str, ...], _some_of(NAMES)] = ()
    fail_on: Annotated[tuple[str, ...], _some_of(_FAILING)] = _FAILING
    prometheus_url: Annotated[str | None, _url] = None
    prometheus_username: Annotated[str, fields.text] = "admin"
    prometheus_password: Annotated[str | None, fields.text, declared.SECRET] = field(
        default=None, repr=False
    )
    prometheus_ca_file: Annotated[str | None, fields.text] = None

    @property
    def prometheus_authorization(self) -> str | None:
        credentials = f"{self.prometheus_username}:{self.prometheus_password}".encode()
        return f"Basic {b64encode(credentials).decode()}" if self.prometheus_password else None


CONVERTERS = declared.converters(Settings)


def parse(variables: Mapping[str, object], findings: Findings) -> Settings:
    secrets = declared.secrets(Settings)
    return Settings(
        **fields.read_variables(variables, CONVERTERS, findings, prefix=PREFIX, secrets=secrets)
    )
