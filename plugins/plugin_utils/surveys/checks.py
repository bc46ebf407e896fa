"""Hold the values of a saved file to their types, since people edit and merge those files."""

from __future__ import annotations

from typing import Any, TypeVar

_T = TypeVar("_T")
_LARGEST = 1 << 60


def typed(value: Any, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} is no {kind.__name__}")
    return value


def optional(value: Any, kind: type[_T]) -> _T | None:
    return None if value is None else typed(value, kind)


def count(value: Any) -> int:
    """Keys of JSON are text, so digits will do."""
    if isinstance(value, bool | float) or not 0 <= int(value) < _LARGEST:
        raise ValueError(f"{value!r:.40} is no count")
    return int(value)


def optional_count(value: Any) -> int | None:
    return None if value is None else count(value)
