"""The findings that the operator accepts."""

import difflib
from collections.abc import Iterable, Mapping

from ..base import catalogue
from ..base.findings import Findings
from . import values
from .model import Variable
from .parser import convert


def codes(value: object) -> frozenset[str]:
    words = " ".join(map(str, values.as_list(value))).replace(",", " ").split()
    named = list(dict.fromkeys(word.lower() for word in words))
    known = catalogue.entries() if named else {}
    for code in named:
        if code not in known:
            close = difflib.get_close_matches(code, known, 1)
            meant = f"You may mean {close[0]}" if close else "See docs/reference/findings.md"
            if close and not _may_be_named(close[0]):
                meant += ", which cannot be accepted"
            raise ValueError(f"no finding has the code {code:.60}. {meant}")
        if not _may_be_named(code):
            raise ValueError(
                f"{code} cannot be accepted, because it can cost more than speed or margin. Take "
                "it out of the list, and do what that finding says"
            )
    return frozenset(named)


def _may_be_named(code: str) -> bool:
    """What is only ever a note needs no accepting, and naming it does no harm."""
    return catalogue.can_be_accepted(code) or catalogue.entries()[code].severities == "N"


ACCEPT = Variable(
    "novatune_accept",
    codes,
    "The codes of findings that you accept, such as C([cpu-zero-taken]). They then show as notes. "
    "A finding that stops Nova, a boot or a guest cannot be accepted.",
    default=[],
)


def accepted_by_all(hosts: Iterable[Mapping[str, object]]) -> frozenset[str]:
    """`hosts` are their variables. A bad list accepts nothing, and its host's plan reports it."""
    common = None
    for settings in hosts:
        own = convert(settings, [ACCEPT], Findings("")).get(ACCEPT, frozenset())
        common = own if common is None else common & own
        if not common:
            break
    return common or frozenset()
