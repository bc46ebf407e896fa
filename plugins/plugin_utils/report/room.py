"""Choose what to print, so that a run's whole output fits in a hundred lines."""

from collections.abc import Mapping, Sequence
from enum import IntEnum, auto

MOST_LINES = 100
ERROR_LINES = 9
"""Of the first 15. Ansible has four for the play and the task, and two on Kolla's group names."""
_MOST_HOSTS = 13
"""Ten compute hosts and their controllers. For more, Ansible's own lines go beyond the limit."""


class Need(IntEnum):
    """From what is always shown to what only -v shows."""

    ALWAYS = auto()
    WARNING_NAMES = auto()
    FIRST_SETTINGS = auto()
    IMPACTS = auto()
    WARNING_TEXTS = auto()
    SETTINGS = auto()
    FLAVORS = auto()
    NOTE_NAMES = auto()
    FILES = auto()
    DETAILS = auto()
    VERBOSE = auto()


Part = Mapping[Need, Sequence[str]]
"""One part of the output. Its form for a later need replaces that for an earlier one."""


def room_beside_ansible(hosts: int, *, fails: bool) -> int:
    """A run that fails has a line for each host in its last task, and another in the recap."""
    hosts = min(hosts, _MOST_HOSTS)
    return MOST_LINES - (23 + 2 * hosts if fails else 12 + hosts)


def fit(parts: Sequence[Part], room: int | None) -> list[str]:
    """Without a limit, each part has its longest form."""
    chosen: list[Sequence[str]] = [() for _ in parts]
    used = 0
    for need, index in sorted((need, n) for n, part in enumerate(parts) for need in part):
        lines = parts[index][need]
        more = len(lines) - len(chosen[index])
        if room is None or need == Need.ALWAYS or (need < Need.VERBOSE and used + more <= room):
            chosen[index], used = lines, used + more
    return [line for lines in chosen for line in lines]
