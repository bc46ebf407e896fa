"""Turn the `novatune_capacity_*` variables into a policy for each pool."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Annotated

from ...base.findings import Findings
from ...variables import declared, fields, values
from ...variables.fleet import parse_fleet_intent

PREFIX = "novatune_capacity_"
CLOUD = "novatune_cloud"
_MOST_HOSTS = 100_000
_MOST_FAILURES = 1000


def _target(value: object) -> Fraction:
    try:
        if target := values.percent(value):
            return target
    except ValueError:
        pass
    raise ValueError("write a percentage from 1 to 100")


def _hosts(value: object, most: int = _MOST_HOSTS) -> int:
    if values.count(value) > most:
        raise ValueError(f"write a number of hosts, at most {most}")
    return values.count(value)


def _aggregates(value: object) -> list[dict[str, object]]:
    return [
        fields.mapping(entry) if isinstance(entry, Mapping) else {"name": entry}
        for entry in fields.items(value)
    ]


def _names(value: object) -> tuple[str, ...]:
    return tuple(map(fields.text, fields.items(value)))


@dataclass(frozen=True)
class Policy:
    target: Annotated[Fraction, _target] = Fraction(70)
    min: Annotated[int, _hosts] = 1
    max: Annotated[int | None, _hosts] = None
    host_failures: Annotated[int, partial(_hosts, most=_MOST_FAILURES)] = 1


@dataclass(frozen=True)
class Settings:
    policy: Policy = Policy()
    aggregates: Annotated[Mapping[str, Policy], _aggregates] = field(default_factory=dict)
    """Empty for all."""
    keep: Annotated[tuple[str, ...], _names] = ()
    spare_reason: Annotated[str, fields.text] = "spare"


POLICY_KEYS = declared.converters(Policy)
CONVERTERS = {**POLICY_KEYS, **declared.converters(Settings)}


def parse(variables: Mapping[str, object], findings: Findings) -> Settings:
    keys = fields.read_variables(variables, CONVERTERS, findings, prefix=PREFIX)
    policy = Policy(**{key: keys.pop(key) for key in POLICY_KEYS if key in keys})
    fields.refuse_crossed_bounds(policy.min, policy.max, findings, place=f"{PREFIX}min and _max")
    aggregates = []
    for number, entry in enumerate(keys.pop("aggregates", ()), 1):
        place = f"{PREFIX}aggregates, {entry.get('name') or f'entry {number}'}"
        converters = {"name": fields.text, **POLICY_KEYS}
        own = fields.read_keys(entry, converters, findings, place=place, required=["name"])
        name = own.pop("name", place)
        aggregates.append((name, merged := replace(policy, **own)))
        fields.refuse_crossed_bounds(merged.min, merged.max, findings, place=place)
    fields.refuse_repeats((name for name, _ in aggregates), findings, place=f"{PREFIX}aggregates")
    return Settings(policy, dict(aggregates), **keys)


def cloud_name(
    by_host: Mapping[str, Mapping[str, object]], of_play: Mapping[str, object], findings: Findings
) -> str | None:
    """Read as the planner reads it. But a play may set it, and other intent may be at fault."""
    places = {**by_host, "the play": of_play}
    alone = {place: {CLOUD: variables.get(CLOUD)} for place, variables in places.items()}
    return parse_fleet_intent(alone, findings).cloud
