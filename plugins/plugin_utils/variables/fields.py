"""Read a role's own variables, or the keys of one of them, and report all that is wrong at once."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from ..base.findings import Findings
from .parser import PREFIX, Unreadable
from .values import as_list, unquoted

Converters = Mapping[str, Callable[[object], Any]]


def read_variables(
    variables: Mapping[str, object],
    converters: Converters,
    findings: Findings,
    *,
    prefix: str,
    secrets: Collection[str] = (),
) -> dict[str, Any]:
    """Return the good values of those that are set, by their names without the prefix."""
    fields = {}
    for key, convert in converters.items():
        name = prefix + key
        value = variables.get(name)
        try:
            if isinstance(value, Unreadable):
                # The reason may quote the template, and a secret in it.
                reason = "" if key in secrets else f": {value.reason}"
                remedy = "Mend its template" + (", or mark it !unsafe" if key in secrets else "")
                findings.error("variable-invalid", f"{name} cannot be rendered{reason}. {remedy}.")
            elif _is_set(value):
                fields[key] = convert(value)
        except ValueError as error:
            shown = "wrong" if key in secrets else _shown(value)
            findings.error("variable-invalid", f"{name} is {shown}: {error}.")
    return fields


def read_keys(
    entry: Mapping[str, object],
    converters: Converters,
    findings: Findings,
    *,
    place: str,
    required: Iterable[str] = (),
) -> dict[str, Any]:
    """The value of an unknown key is not shown, since it may be a misplaced secret."""
    fields = {}
    for key, value in entry.items():
        if key not in converters:
            close = difflib.get_close_matches(key, converters, 1)
            remedy = f"Did you mean {close[0]}?" if close else f"It takes {', '.join(converters)}."
            findings.error("variable-invalid", f"{place} has the unknown key {key}. {remedy}")
        elif _is_set(value):
            try:
                fields[key] = converters[key](value)
            except ValueError as error:
                findings.error("variable-invalid", f"{place}: {key} is {_shown(value)}: {error}.")
    for key in required:
        if not _is_set(entry.get(key)):
            findings.error("variable-invalid", f"{place} lacks {key}. Add it.")
    return fields


def check_names(
    names: Iterable[str], keys: Iterable[str], findings: Findings, *, prefix: str
) -> None:
    """Report names with the role's prefix that it lacks, and near misses of the prefix itself."""
    known = {(prefix + key).removeprefix(PREFIX) for key in keys}
    for name in sorted(names):
        stem = name.lower().removeprefix(PREFIX)
        if not name.lower().startswith(PREFIX) or name.removeprefix(PREFIX) in known:
            continue
        ours = name.lower().startswith(prefix)
        close = difflib.get_close_matches(stem, known, 1, 0.7 if ours else 0.85)
        if close or ours:
            remedy = (
                f"Did you mean {PREFIX}{close[0]}?" if close else "See docs/reference/variables.md."
            )
            findings.error(
                "variable-unknown", f"{name} is not a variable of this collection. {remedy}"
            )


def refuse_differences(
    names: Collection[str],
    first: str,
    written: Mapping[str, Mapping[str, object]],
    findings: Findings,
) -> None:
    """`written` are the variables by host, before rendering."""
    differing = {
        name: host
        for host, variables in written.items()
        for name in names
        if variables.get(name) != written[first].get(name)
    }
    for name, host in differing.items():
        findings.error(
            "variables-conflict",
            f"{name} differs between {first} and {host}, but a run can use only one value. Set it "
            "once, for their group.",
        )


def refuse_repeats(names: Iterable[str], findings: Findings, *, place: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            findings.error("variable-invalid", f"{place} has {name} twice. Keep one of them.")
        seen.add(name)


def refuse_crossed_bounds(low: int, high: int | None, findings: Findings, *, place: str) -> None:
    if high is not None and low > high:
        findings.error(
            "variable-invalid",
            f"{place}: min is {low}, above max, which is {high}. Lower min, or raise max.",
        )


def mapping(value: object) -> dict[str, object]:
    value = unquoted(value)
    if not isinstance(value, Mapping):
        raise ValueError("write a mapping of keys to values")
    return {str(key): item for key, item in value.items()}


def mappings(value: object) -> list[dict[str, object]]:
    try:
        return [mapping(entry) for entry in as_list(value)]
    except ValueError:
        raise ValueError("write a list of mappings") from None


def items(value: object) -> list[object]:
    """A list, or text with commas."""
    value = unquoted(value)
    return list(map(str.strip, value.split(","))) if isinstance(value, str) else as_list(value)


def text(value: object) -> str:
    if isinstance(value, Mapping | list | tuple | bool):
        raise ValueError("write text, in quotes")
    return str(value)


def _is_set(value: object) -> bool:
    return value is not None and bool(str(value).strip())


def _shown(value: object) -> str:
    """A mapping, also one that is still text, and a URL with a user may hold a password."""
    return "wrong" if re.search(r"[{=]|: |://.*@", str(value)) else f"{value!r:.200}"
