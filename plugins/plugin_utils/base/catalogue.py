"""What is known of each finding's code. The rows are in catalogue.toml."""

import pkgutil
import tomllib
from functools import cache
from typing import Literal, NamedTuple, get_args

Effect = Literal["stops Nova", "hurts guests", "out of memory", "slow", "no effect", "deprecated"]
"""What a finding would lead to, from the worst."""


class Entry(NamedTuple):
    section: str
    severities: str
    means: str
    effect: Effect | None = None
    accept: bool = False


@cache
def entries() -> dict[str, Entry]:
    text = (pkgutil.get_data(__name__, "catalogue.toml") or b"").decode()
    return {
        code: Entry(section, row.pop("as"), **row)
        for section, rows in tomllib.loads(text).items()
        for code, row in rows.items()
    }


def effect(code: str) -> Effect | None:
    entry = entries().get(code)
    return entry.effect if entry else None


def can_be_accepted(code: str) -> bool:
    return code in entries() and entries()[code].accept


def rank(code: str) -> int:
    """Among findings of one severity, the lowest is the worst."""
    return [*get_args(Effect), None].index(effect(code))
