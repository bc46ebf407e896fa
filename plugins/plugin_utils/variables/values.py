"""Convert values as people type them. A ValueError says what is expected."""

import contextlib
import re
from collections.abc import Callable
from datetime import timedelta
from fractions import Fraction
from functools import partial

import yaml

from ...module_utils import cpuset
from .model import Auto

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "y", "1"), True),
    **dict.fromkeys(("false", "no", "off", "n", "0"), False),
}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_UNIT_KB = {"k": 1, "m": 1 << 10, "g": 1 << 20, "t": 1 << 30}


def boolean(value: object) -> bool:
    if lowered(value) not in _BOOLEANS:
        raise ValueError("write true or false")
    return _BOOLEANS[lowered(value)]


def count(value: object) -> int:
    match = re.fullmatch(r"(\d{1,12})(?:\.0*)?", lowered(value))
    if not match:
        raise ValueError("write a whole number, 0 or more")
    return int(match[1])


def mebibytes(value: object) -> int:
    kb = kibibytes(value, bare_unit="m")
    if kb is None or kb % 1024:
        raise ValueError("write a whole number of MiB, such as 16384, or a size such as 16G")
    return kb // 1024


def or_auto(convert: Callable[[object], int], value: object) -> Auto | int:
    try:
        return "auto" if lowered(value) == "auto" else convert(value)
    except ValueError as error:
        raise ValueError(f"{error}, or auto") from None


count_or_auto, mebibytes_or_auto = partial(or_auto, count), partial(or_auto, mebibytes)


def percent(value: object) -> Fraction:
    match = re.fullmatch(r"(\d{1,3}(?:\.\d+)?)\s*%?", lowered(value))
    # 0.7 is far more likely to mean 70% than less than one core.
    if not match or 0 < Fraction(match[1]) < 1 or Fraction(match[1]) > 100:
        raise ValueError("write 0, or a percentage from 1 to 100")
    return Fraction(match[1])


def ratio(value: object) -> float:
    """Nova takes 0 for unset."""
    if not re.fullmatch(r"\d*\.?\d+", lowered(value)) or not 0.01 <= float(lowered(value)) <= 1000:
        raise ValueError("write a number from 0.01 to 1000, such as 4 or 1.5")
    return float(lowered(value))


def cpu_set(value: object) -> cpuset.CpuSet:
    """An empty list is the way to ask for no set."""
    entries = as_list(value)
    try:
        cpus = cpuset.parse(",".join(map(str, entries)))
    except ValueError as error:
        raise ValueError(f"{error}; write a set such as 4-15,^8,20") from None
    if entries and not cpus:
        raise ValueError("no CPU is left in it; write [] to have no such set")
    return cpus


def one_of(*choices: str) -> Callable[[object], str]:
    def convert(value: object) -> str:
        if lowered(value) not in choices:
            raise ValueError(f"write {', '.join(choices[:-1])} or {choices[-1]}")
        return lowered(value)

    return convert


def any_of(*choices: str) -> Callable[[object], tuple[str, ...]]:
    def convert(value: object) -> tuple[str, ...]:
        words = " ".join(map(lowered, as_list(value))).replace(",", " ").split()
        if not set(words) <= set(choices):
            raise ValueError(f"write any of {', '.join(choices[:-1])} and {choices[-1]}, or []")
        return tuple(choice for choice in choices if choice in words)

    return convert


def filter_names(value: object) -> tuple[str, ...]:
    names = ",".join(map(str, as_list(value))).replace(",", " ").split()
    if not all(name.isidentifier() for name in names):
        raise ValueError("write class names without their module, such as [PciPassthroughFilter]")
    return tuple(dict.fromkeys(names))


def path(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("write the path of a file")
    return value


def paths(value: object) -> tuple[str, ...]:
    return tuple(map(path, as_list(value)))


def duration(value: object) -> str:
    if not re.fullmatch(r"[1-9]\d{0,4}[mhdw]", lowered(value)):
        raise ValueError("write a whole number and m, h, d or w, such as 3d")
    return lowered(value)


def time_span(value: object) -> timedelta:
    match = re.fullmatch(r"([1-9]\d{0,4})([smhd])", str(value).strip())
    if not match:
        raise ValueError("write a whole number and s, m, h or d, such as 30m")
    return timedelta(seconds=int(match[1]) * _SECONDS[match[2]])


def memory_ratio(value: object) -> float:
    if not re.fullmatch(r"\d{1,2}(\.\d+)?", lowered(value)) or not float(str(value)):
        raise ValueError("write a number above 0, such as 1.5")
    return float(str(value))


def age_limit(value: object) -> timedelta:
    if lowered(value) == "unlimited":
        return timedelta()
    try:
        text = duration(value)
    except ValueError:
        raise ValueError("write a whole number and m, h, d or w, or unlimited") from None
    unit = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}[text[-1]]
    return timedelta(**{unit: int(text[:-1])})


def quantile(value: object) -> float:
    if not re.fullmatch(r"0?\.[5-9]\d*|1(\.0*)?", lowered(value)):
        raise ValueError("write the quantile of the load, from 0.5 to 1, such as 0.99")
    return float(lowered(value))


def kibibytes(value: object, bare_unit: str) -> int | None:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)\s*(?:([kmgt])i?b?)?", lowered(value))
    kb = Fraction(match[1]) * _UNIT_KB[match[2] or bare_unit] if match else None
    return int(kb) if kb is not None and kb.denominator == 1 else None


def as_list(value: object) -> list[object]:
    value = unquoted(value)
    return list(value) if isinstance(value, list | tuple) else [value]


def unquoted(value: object) -> object:
    """`-e` and INI inventories hand lists and mappings over as text. Its scalars stay text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with contextlib.suppress(yaml.YAMLError):
            return yaml.load(value, yaml.BaseLoader)
    return value


def lowered(value: object) -> str:
    return str(value).strip().lower()
