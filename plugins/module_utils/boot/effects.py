"""Judge one kernel argument by what it does. The host and the planner share this."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from . import cmdline, known
from .cmdline import key, value

# What the system and Kolla's containers need.
_LEAST_MEMORY = 4 << 30
_HIDDEN = "..."
_FREE_VALUES = known.MODELLED | known.HARMLESS_TEXTS
_TUNING_NAMES = (
    _FREE_VALUES | known.HARMLESS_WORDS | known.HARMLESS_NUMBERS | cmdline.SURVEYED_KEYS
).union(known.CHOICES)
NAMES = (_TUNING_NAMES | known.WORDS | known.LISTS).union(
    *(rule[0].split() for rule in (*known.FATAL, *known.INSTALLED))
)


def is_harmless(arg: str) -> bool:
    name = key(arg)
    if "=" not in arg:
        return name in known.HARMLESS_WORDS
    if name in known.HARMLESS_NUMBERS:
        return bool(re.fullmatch(r"-?\d+", value(arg)))
    words = set(value(arg).split(","))
    return name in _FREE_VALUES or words <= known.HARMLESS_CHOICES.get(name, frozenset())


def risky_changes(own: Sequence[str], args: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return what comes and what goes, unless that is harmless. `own` may be masked."""
    own = cmdline.unmasked(own, args)
    before, after = set(map(cmdline.normal, own)), set(map(cmdline.normal, args))
    return (
        [arg for arg in args if cmdline.normal(arg) not in before and not is_harmless(arg)],
        [arg for arg in own if cmdline.normal(arg) not in after and not _is_dispensable(arg)],
    )


def _is_dispensable(arg: str) -> bool:
    name = key(arg)
    if name in known.RELIED_ON:
        return False
    forms = (
        f"{spelling}={word}"
        for spelling in (name, name.replace("_", "-"), name.replace("_", "-", 1))
        for word in known.HARMLESS_CHOICES.get(name, ())
    )
    return name in known.HARMLESS_NUMBERS or is_harmless(cmdline.unmasked([arg], forms)[0])


def fatal(arg: str) -> str:
    """Say how it keeps any compute host from coming back, if it does."""
    if key(arg) in ("mem", "memmap"):
        limit = cmdline.size_bytes(value(arg))
        if limit is not None and limit < _LEAST_MEMORY:
            return "leaves the host under 4 GiB of memory (a number without a unit is bytes)"
    return _consequence(arg, known.FATAL)


def installed(arg: str) -> str:
    """Say how it keeps a host from coming back that was not installed with it."""
    return _consequence(arg, known.INSTALLED)


def _consequence(arg: str, rules: Iterable[tuple[str, str, str]]) -> str:
    name = key(arg)
    for names, pattern, consequence in rules:
        if name in names.split() and re.fullmatch(pattern, value(arg)):
            return consequence
    return ""


@lru_cache(maxsize=1024)
def right_name(name: str) -> str | None:
    """Return the name that an unknown one nearly is. Short ones are too often real."""
    if name in NAMES:
        return None
    letters = {re.sub("[._]", "", real): real for real in _TUNING_NAMES}
    typed = re.sub("[._]", "", name.lower())
    most = 2 if len(typed) >= 12 else int(len(typed) >= 5)
    # Modules have many parameters that differ in a letter or two, such as min and max.
    found = _nearest(typed, letters, min(most, 1) if "." in name else most)
    return letters[found] if found else None


def right_value(arg: str) -> str | None:
    """Return what the kernel takes in place of a word in the value that it does not know."""
    choices = known.CHOICES.get(key(arg))
    if not choices or key(arg) in known.LISTS or cmdline.is_masked(arg):
        return None
    for word in value(arg).split(","):
        if word in choices or "=" in word:
            continue
        near = _nearest(word.lower(), choices, 2 if len(word) >= 8 else 1)
        if near and len(near) > 1:
            return near
        if key(arg) in known.CLOSED:
            return " or ".join(sorted(choices))
    return None


def _nearest(typed: str, real: Collection[str], most: int) -> str | None:
    for edits in range(most + 1):
        found = [word for word in real if _within(typed, word, edits)]
        if found:
            return min(found)
    return None


def _within(first: str, second: str, edits: int) -> bool:
    """An edit adds, drops or changes a letter, or swaps two."""
    if not edits or abs(len(first) - len(second)) > edits:
        return first == second
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    if first[:2] == second[:2][::-1]:
        rests.append((first[2:], second[2:]))
    return any(_within(one, other, edits - 1) for one, other in rests)


def split_at_commas(entries: Iterable[str]) -> list[list[str]]:
    """Return each run of words that were one argument, before YAML read its commas as a list's."""
    runs: list[list[str]] = []
    for entry in entries:
        for at, word in enumerate(entry.split()):
            if runs and not at and "=" in runs[-1][0] and _continues(runs[-1], word):
                runs[-1].append(word)
            else:
                runs.append([word])
    return [run for run in runs if len(run) > 1]


def _continues(run: Sequence[str], word: str) -> bool:
    head, name = key(run[0]), word.partition("=")[0]
    # Of real names, only those of some modules begin with a digit, as in 8250.nr_uarts.
    if not re.fullmatch(r"[A-Za-z_][\w.-]*|\w[\w-]*\.[a-z][\w.-]+", name):
        return True
    if name in known.RESTS.get(head, ()) and name not in known.HARMLESS_WORDS:
        if "=" in word:
            return key(word) not in NAMES
        return name != "nosmt" or value(run[0]) != "off"
    return head in known.LISTS and key(word) not in NAMES and not re.search("[=.]", word)


def suspects(args: Iterable[str]) -> list[str]:
    """For a survey: those that are fatal or misspelt, without any value that may be a secret."""
    found = []
    for arg in args:
        typed, right = arg.partition("=")[0], right_name(key(arg))
        if right:
            plain = right in known.CHOICES and is_harmless(f"{right}={value(arg)}")
        elif fatal(arg) or right_value(arg):
            # The others take the names of units, modules and modes. This one takes a command.
            plain = key(arg) != "systemd.run"
        else:
            continue
        found.append(arg if plain or "=" not in arg else f"{typed}={_HIDDEN}")
    return found
