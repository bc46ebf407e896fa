"""A variable's declaration, and what the operator asks of one host."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar

T = TypeVar("T")
Auto = Literal["auto"]
PerNode = dict[int, int]


@dataclass(frozen=True, eq=False)
class Variable(Generic[T]):
    """The parser, the argument spec and the reference all go by this."""

    name: str
    convert: Callable[[object], T]
    """Its ValueError says what to write instead."""
    description: str
    default: object
    """As an operator would write it."""

    @cached_property
    def unset(self) -> Any:
        return None if self.default is None else self.convert(self.default)


def optional(name: str, convert: Callable[[object], T], description: str) -> Variable[T | None]:
    """Unset, it is None, which means not managed."""
    return Variable(name, convert, description, default=None)


@dataclass(frozen=True)
class Intent:
    values: Mapping[Variable[Any], Any] = field(default_factory=dict)

    def __getitem__(self, variable: Variable[T]) -> T:
        value: T = self.values.get(variable, variable.unset)
        return value
