"""Declare a role's variable, or a key of one, as a field: `port: Annotated[int, convert] = 80`."""

from typing import Any, get_type_hints

from .fields import Converters

SECRET = "secret"
"""After the converter, it keeps the value out of every message."""


def converters(settings: type) -> Converters:
    return {name: own[0] for name, own in notes(settings).items()}


def secrets(settings: type) -> list[str]:
    return [name for name, own in notes(settings).items() if SECRET in own]


def notes(settings: type) -> dict[str, tuple[Any, ...]]:
    hints = get_type_hints(settings, include_extras=True).items()
    return {name: hint.__metadata__ for name, hint in hints if hasattr(hint, "__metadata__")}
