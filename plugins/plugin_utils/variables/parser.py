"""Convert the `novatune_*` variables by their declarations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..base.findings import Findings
from .model import Variable

PREFIX = "novatune_"


@dataclass(frozen=True)
class Unreadable:
    """Stands for a value that Ansible could not render, or has misread."""

    reason: str
    remedy: str = "Mend its template"


def convert(
    settings: Mapping[str, object], variables: Iterable[Variable[Any]], findings: Findings
) -> dict[Variable[Any], Any]:
    """Report every bad variable at once, and return the values of the good ones that are set."""
    found = {}
    for variable in variables:
        name, value = variable.name, settings.get(variable.name)
        if isinstance(value, Unreadable):
            findings.error(
                "variable-invalid", f"{name} cannot be rendered: {value.reason}. {value.remedy}."
            )
        elif value is not None and str(value).strip():
            try:
                found[variable] = variable.convert(value)
            except ValueError as error:
                findings.error("variable-invalid", f"{name} is {value!r:.200}: {error}.")
    return found
