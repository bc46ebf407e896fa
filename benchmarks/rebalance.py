"""The playbook's rule, on the replayed cloud."""

from collections.abc import Mapping
from datetime import timedelta

from benchmarks.replay import THREADS, Fleet
from benchmarks.traces import STEP
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.verbs.rebalance import settings
from plugins.plugin_utils.verbs.rebalance.rule import Earlier, Load, Move, Rule

_STEP = timedelta(seconds=STEP)


class Timer:
    def __init__(self, fleet: Fleet, options: Mapping[str, str]) -> None:
        """`options` are variables without their prefix."""
        findings = Findings("rebalance")
        self._settings = settings.parse(
            {settings.PREFIX + k: options[k] for k in options}, findings
        )
        if wrong := [*(options.keys() - settings.CONVERTERS), *(e.text for e in findings.errors)]:
            raise SystemExit(f"rebalance cannot take this: {' '.join(wrong)}")
        self._fleet, self._steps = fleet, max(self._settings.window // _STEP, 1)
        self._made: list[tuple[int, Move]] = []

    def __call__(self) -> None:
        fleet = self._fleet
        shares = enumerate(fleet.host_loads(self._steps))
        loads = {str(host): Load(100 * share, THREADS) for host, share in shares}
        earlier = [
            Earlier(move.guest, move.source, move.destination, (fleet.step - step) * _STEP)
            for step, move in self._made
        ]
        made = Rule(loads, earlier, self._settings).run(loads, self._guests_on, self._send)
        self._made += [(fleet.step, move) for move in made]

    def _guests_on(self, host: str) -> dict[str, float]:
        loads, host_of = self._fleet.guest_loads(self._steps), self._fleet.host_of
        return {str(guest): busy for guest, busy in loads.items() if host_of[guest] == int(host)}

    def _send(self, move: Move) -> bool:
        return self._fleet.move(int(move.guest), int(move.destination))
