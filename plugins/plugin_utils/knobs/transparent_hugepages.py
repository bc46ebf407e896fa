"""Transparent hugepages: one kernel argument, and a check that nothing has changed it since."""

from collections.abc import Iterator

from ...module_utils.boot import cmdline
from ...module_utils.parameters import TRANSPARENT_HUGEPAGE
from ..host.context import Context
from ..host.today import Offer, Today
from ..live import boot
from ..live.checks import Check, compared, drift, unknown
from ..live.subject import Subject
from ..variables.model import optional
from ..variables.values import one_of
from .knob import Knob

MODE = optional(
    "novatune_transparent_hugepages",
    one_of("never", "madvise", "always"),
    "The kernel's mode for transparent hugepages: C(never), C(madvise) or C(always).",
)
_CHANGED = drift("Something has changed it since the boot. Look for a unit or a script that does.")


class TransparentHugepages(Knob[str | None]):
    variables = (MODE,)
    checks = ("transparent-hugepages",)

    def plan(self, host: Context) -> str | None:
        if mode := host.intent[MODE]:
            host.set(TRANSPARENT_HUGEPAGE, mode)
        return mode

    def adopt(self, host: Today) -> Iterator[Offer]:
        if args := host.args(TRANSPARENT_HUGEPAGE.name):
            yield Offer("transparent hugepages", {MODE: cmdline.value(args[-1])})

    def verify(self, plan: str | None, host: Subject) -> Iterator[Check]:
        live = host.live.transparent_hugepages
        if plan and live:
            cause = boot.pending(host, TRANSPARENT_HUGEPAGE.name) or _CHANGED
            yield compared("transparent-hugepages", plan, live, cause)
        elif plan:
            yield unknown("transparent-hugepages", plan, "sysfs does not show the setting")


TRANSPARENT_HUGEPAGES = TransparentHugepages()
