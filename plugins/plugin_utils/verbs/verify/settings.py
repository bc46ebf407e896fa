"""Turn the `novatune_verify_*` variables into settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from ...base.findings import Findings
from ...knobs.order import KNOBS
from ...live.checks import STATUSES
from ...variables import declared, fields
from ...variables.prometheus import Access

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


@dataclass(frozen=True)
class Settings(Access):
    skip: Annotated[tuple[str, ...], _some_of(NAMES)] = ()
    fail_on: Annotated[tuple[str, ...], _some_of(_FAILING)] = _FAILING


CONVERTERS = declared.converters(Settings)


def parse(variables: Mapping[str, object], findings: Findings) -> Settings:
    secrets = declared.secrets(Settings)
    return Settings(
        **fields.read_variables(variables, CONVERTERS, findings, prefix=PREFIX, secrets=secrets)
    )
