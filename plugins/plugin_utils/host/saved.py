"""Hold the values of a saved file to their types, since people edit and merge those files."""

import json
from typing import Any, TypeVar

_T = TypeVar("_T")
_LARGEST = 1 << 60


def read_json(text: str) -> Any:
    """An editor may have added a byte-order mark."""
    return json.loads(text.removeprefix("\ufeff"))


def typed(value: Any, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} is no {kind.__name__}")
    return value


def optional(value: Any, kind: type[_T]) -> _T | None:
    return None if value is None else typed(value, kind)


def count(value: Any) -> int:
    """Keys of JSON are text, so digits will do."""
    number = int(value) if isinstance(value, str) else value
    if isinstance(number, bool) or not 0 <= number < _LARGEST or number != int(number):
        raise ValueError(f"{value!r:.40} is no count")
    return int(number)


def optional_count(value: Any) -> int | None:
    return None if value is None else count(value)


def words(values: Any) -> tuple[str, ...]:
    return tuple(map(str, typed(values, list)))
