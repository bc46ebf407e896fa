"""Read one extra spec, and the image's property of that name, as Nova reads them."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...module_utils import cpuset
from ...module_utils.cpuset import CpuSet
from ..variables.flavor_model import Specs
from . import known

PageSize = Literal["small", "large", "any"] | int
"""A number is in KiB."""

# A slip in one of these is an error, and in any other key a warning.
_STEMS = tuple(
    key[3:].removesuffix(".N")
    for key in known.SPECS
    if key.startswith("hw:") and not key.startswith("hw:maxphysaddr")
)


class UnbootableError(ValueError):
    """The message has the values and the remedy."""


@dataclass(frozen=True)
class Pair:
    specs: Specs
    properties: Specs

    def both(self, key: str) -> tuple[str | None, str | None]:
        return self.specs.get(f"hw:{key}") or None, self.properties.get(f"hw_{key}") or None

    def choices(self, key: str, allowed: Sequence[str]) -> tuple[str | None, str | None]:
        for separator, value in zip(":_", self.both(key), strict=True):
            if value is not None and value not in allowed:
                raise UnbootableError(
                    f"hw{separator}{key} is {value!r}. Write {', '.join(allowed[:-1])} or "
                    f"{allowed[-1]}."
                )
        return self.both(key)

    def conflict(self, key: str) -> UnbootableError:
        flavor, image = self.both(key)
        return UnbootableError(
            f"hw_{key}={image} is not allowed with hw:{key}={flavor}. Take one of them away."
        )

    def indexed(self, key: str) -> list[str]:
        """Return KEY.0, KEY.1 and so on, which only one side may have."""
        flavor, image = _run(self.specs, f"hw:{key}"), _run(self.properties, f"hw_{key}")
        if flavor and image:
            raise self.conflict(f"{key}.0")
        return flavor or image


def check_spelling(keys: Specs, prefix: str) -> None:
    """The API stores a misspelt key, and the guest then silently lacks what it was to have."""
    for key in keys:
        stem = key[len(prefix) :].partition(".")[0]
        if stem in _STEMS and key.lower().startswith(("hw:", "hw_")) and not key.startswith(prefix):
            raise UnbootableError(f"Nova ignores {key} here. Write {prefix}{key[len(prefix) :]}.")
        if key.startswith(prefix) and stem not in _STEMS:
            for close in difflib.get_close_matches(stem.lower(), _STEMS, 1, 0.89):
                raise UnbootableError(f"Nova does not know {key}. Did you mean {prefix}{close}?")


def is_true(value: str | None) -> bool:
    return (value or "").strip().lower() in known.TRUE


def whole_number(key: str, value: str, least: int = 1) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", value) or int(value) < least:
        raise UnbootableError(f"{key} is {value!r}. Write a whole number, {least} or more.")
    return int(value)


def check_set_syntax(key: str, value: str) -> None:
    """This much the API checks, even of a value that an image replaces."""
    if not known.VCPUS.allow(value):
        raise UnbootableError(f"{key} is {value!r}. Write vCPUs such as 2-3,5, without spaces.")


def vcpu_set(key: str, value: str) -> CpuSet:
    check_set_syntax(key, value)
    try:
        return cpuset.parse(value)
    except ValueError:
        raise UnbootableError(f"{key} is {value!r}. Write rising ranges, such as 2-3,5.") from None


def mask(key: str, value: str, vcpus: int) -> CpuSet:
    """A mask that begins with an exclusion starts from all vCPUs."""
    chosen = vcpu_set(key, value)
    if value.startswith("^"):
        chosen = cpuset.parse(f"0-{vcpus - 1},{value}")
    if not chosen or max(chosen) >= vcpus:
        raise UnbootableError(
            f"{key}={value} selects {cpuset.to_text(chosen) or 'nothing'}. Choose at least one of "
            f"the vCPUs 0-{vcpus - 1}, and no other."
        )
    return chosen


def page_size(key: str, value: str) -> PageSize:
    words: dict[str, PageSize] = {"small": "small", "large": "large", "any": "any"}
    if value in words:
        return words[value]
    match = re.fullmatch(r"([0-9]{1,12})(?:([kKMGT])i?B)?", value)
    kb = int(match[1]) << 10 * "KMGT".index((match[2] or "K").upper()) if match else 0
    if kb.bit_count() != 1:
        raise UnbootableError(
            f"{key} is {value!r}. Write small, large, any, a size in KiB, or one such as 2MB or "
            "1GB: Nova rejects 1G, and reads 1Gb as bits."
        )
    return kb


def _run(keys: Specs, stem: str) -> list[str]:
    found: list[str] = []
    while f"{stem}.{len(found)}" in keys:
        found.append(keys[f"{stem}.{len(found)}"])
    return found
