"""Turn the `novatune_verify_*` variables into settings."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ...base.findings import Findings
from ...live.checks import NAMES, STATUSES
from ...variables import fields

PREFIX = "novatune_verify_"
_FAILING = tuple(status for status in STATUSES if status != "in-sync")


@dataclass(frozen=True)
class Settings:
    skip: tuple[str, ...] = ()
    fail_on: tuple[str, ...] = _FAILING
    prometheus_url: str | None = None
    prometheus_username: str = "admin"
    prometheus_password: str | None = field(default=None, repr=False)
    prometheus_ca_file: str | None = None

    @property
    def prometheus_authorization(self) -> str | None:
        credentials = f"{self.prometheus_username}:{self.prometheus_password}".encode()
        return f"Basic {b64encode(credentials).decode()}" if self.prometheus_password else None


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


CONVERTERS: fields.Converters = {
    "skip": _some_of(NAMES),
    "fail_on": _some_of(_FAILING),
    "prometheus_url": _url,
    "prometheus_username": fields.text,
    "prometheus_password": fields.text,
    "prometheus_ca_file": fields.text,
}


def parse(variables: Mapping[str, object], findings: Findings) -> Settings:
    secrets = ["prometheus_password"]
    return Settings(
        **fields.read_variables(variables, CONVERTERS, findings, prefix=PREFIX, secrets=secrets)
    )
