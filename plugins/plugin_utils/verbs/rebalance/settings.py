"""Turn the `novatune_rebalance_*` variables into settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from ...base.findings import Findings
from ...variables import declared, fields, values
from ...variables.prometheus import Access

PREFIX = "novatune_rebalance_"
CONSENT = "novatune_allow_migration"


def _percent(value: object) -> float:
    return float(values.percent(value))


_Percent = Annotated[float, _percent]
_Time = Annotated[timedelta, values.time_span]


@dataclass(frozen=True)
class Settings(Access):
    hot_percent: _Percent = 75
    ceiling_percent: _Percent = 70
    min_relief_percent: _Percent = 2
    max_moves: Annotated[int, values.count] = 2
    rest: _Time = timedelta(days=1)
    opt_out_key: Annotated[str, fields.text] = "novatune_rebalance"
    window: _Time = timedelta(minutes=5)
    max_age: _Time = timedelta(minutes=3)
    memory_ratio: Annotated[float, values.memory_ratio] = 1.0
    migration_timeout: _Time = timedelta(hours=1)


CONVERTERS, _SECRETS = declared.converters(Settings), declared.secrets(Settings)


def parse(variables: Mapping[str, object], findings: Findings) -> Settings:
    keys = fields.read_variables(variables, CONVERTERS, findings, prefix=PREFIX, secrets=_SECRETS)
    settings = Settings(**keys)
    if settings.ceiling_percent > settings.hot_percent and not findings.errors:
        findings.error(
            "variables-conflict",
            f"{PREFIX}ceiling_percent is {settings.ceiling_percent:g}, above {PREFIX}hot_percent, "
            f"which is {settings.hot_percent:g}. A move would then make another host hot. Lower "
            "the ceiling.",
        )
    return settings


def consents(variables: Mapping[str, object], findings: Findings) -> bool:
    said = fields.read_variables(variables, {CONSENT: values.boolean}, findings, prefix="")
    return bool(said.get(CONSENT))
