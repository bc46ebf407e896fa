"""What a run has done, and why each hot host that gave no guest did not."""

from collections import Counter

from ...base.findings import Finding, Findings
from ...base.words import aligned, plural
from .rule import Load
from .run import Run
from .settings import CONSENT, PREFIX

_MOST_LINES = 20


def warnings(run: Run) -> list[Finding]:
    found: list[Finding] = []
    hot = set(run.hot())
    blind = {name: why for name, why in run.reading.unknown_guests.items() if name in hot}
    for name, why in (run.reading.unknown | blind).items():
        if run.serves(name):
            Findings(name, found).warning("load-unknown", f"It is left alone, since {why}.")
    return found


def moves(run: Run, *, dry: bool) -> list[str]:
    rows = [("GUEST", "BUSY CPUS", "FROM", "LOAD", "TO", "LOAD")]
    rows += [
        (
            run.needs[move.guest].server.label,
            f"{move.busy_cpus:.1f}",
            move.source,
            _change(move.source_load, -move.busy_cpus),
            move.destination,
            _change(move.destination_load, move.busy_cpus),
        )
        for move in run.made
    ]
    count = plural(len(run.made), "guest")
    head = f"It would move {count}:" if dry else f"It has moved {count}:"
    return [head, *aligned(rows, ruled=False)] if run.made else []


def outcome(run: Run, stop: str | None) -> list[str]:
    if stop:
        return [stopped(stop, has_moved=bool(run.made))]
    relieved = {move.source for move in run.made}
    hot = [name for name in run.hot() if name not in relieved]
    loads = run.rule.loads
    stuck = [f"{name} stays at {loads[name].percent:.0f}%. {_why(run, name)}" for name in hot]
    if len(stuck) > _MOST_LINES:
        stuck[_MOST_LINES:] = [f"{len(stuck) - _MOST_LINES} more hosts stay hot."]
    return stuck if stuck or run.made else [_calm(run)]


def stopped(why: str, *, has_moved: bool = False) -> str:
    return f"No {'further ' if has_moved else ''}guest is moved. {why}"


def _calm(run: Run) -> str:
    loads = {name: load.percent for name, load in run.rule.loads.items() if name in run.sources}
    if not loads:
        return stopped("None of these hosts is in service with a known load.")
    name = max(loads, key=loads.__getitem__)
    limit = run.settings.hot_percent
    return stopped(f"No host is above {limit:g}%. The hottest is {name}, at {loads[name]:.0f}%.")


def _why(run: Run, name: str) -> str:
    if name not in run.consenting:
        return f"{CONSENT} is not true for it."
    if name not in run.reading.guests:
        return "The load of its guests is unknown."
    if name in run.rule.settling:
        return "A guest has just come or gone, and the measured load may not show that yet."
    if name not in run.staying:
        if len(run.made) >= run.settings.max_moves:
            return f"The run's budget is used up ({PREFIX}max_moves is {run.settings.max_moves})."
        return "The run has stopped looking, since many hotter hosts had no guest that could move."
    parts = {
        "Guests that stay": +run.staying[name],
        "Cool hosts that cannot take the others": Counter(run.objections[name].values()),
    }
    said = [
        f"{title} ({'; '.join(f'{why}: {count}' for why, count in counts.most_common())})."
        for title, counts in parts.items()
        if counts
    ]
    return " ".join(said) or "It has no guest, so look for other work there."


def _change(load: Load, busy_cpus: float) -> str:
    return f"{load.percent:.0f}% -> {load.plus(busy_cpus).percent:.0f}%"
