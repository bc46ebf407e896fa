"""Ask Ceph before one of its hosts goes down, and wait for it afterwards."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ....module_utils.host import Completed, HostError
from ...base.hostnames import short
from .settings import PREFIX, Settings
from .world import TIMED_OUT, World, limited

# A scrub or a trim takes no copy away.
_HARMLESS = {"scrubbing", "deep", "snaptrim", "snaptrim_wait"}
# The client waits for ever without a quorum, and for what a dead manager should answer.
_FEWEST_SECONDS, _MOST_SECONDS = 15, 120
_NOT_READY = "ceph-not-ready"


@dataclass
class Ceph:
    world: World
    host: str
    names: Sequence[str]
    """What Ceph may call the host, but for the domain."""
    settings: Settings
    has_osds: bool

    def wait_until_stoppable(self) -> None:
        self._wait("ceph: waiting for ok-to-stop", self._objection)

    def wait_until_whole(self) -> None:
        self._wait("ceph: waiting for its monitors and manager", lambda: None)

    def wait_until_clean(self) -> None:
        self._wait("ceph: waiting for clean placement groups", self._unclean)

    def lacks_noout(self) -> bool:
        if not self._bucket:
            return False
        flags = self._ask("osd", "dump").get("crush_node_flags", {})
        return "noout" not in flags.get(self._bucket["name"], ())

    def set_noout(self, wanted: bool) -> None:
        if self._bucket:
            self._must(
                "osd", "set-group" if wanted else "unset-group", "noout", self._bucket["name"]
            )

    def _missing_daemons(self) -> str | None:
        quorum = self._ask("quorum_status")
        monitors = (monitor["name"] for monitor in quorum["monmap"]["mons"])
        out = [
            f"mon.{name} is out of quorum"
            for name in monitors
            if name not in quorum["quorum_names"]
        ]
        if not self._ask("mgr", "stat")["available"]:
            out.append("there is no active manager")
        # For half a minute the monitors still list a dead one, so it must answer too.
        elif not self._ask("pg", "stat")["pg_ready"]:
            out.append("the figures are stale, since the manager has only just started")
        return ", ".join(out) or None

    def _objection(self) -> str | None:
        questions = [("osd", "ok-to-stop", *map(str, self._osds))] if self._osds else []
        monitors = (monitor["name"] for monitor in self._ask("quorum_status")["monmap"]["mons"])
        questions += [("mon", "ok-to-stop", name) for name in monitors if self._is_ours(name)]
        for question in questions:
            if (answer := self._run(*question)).status:
                return f"`ceph {' '.join(question)}` says {answer.complaint}"
        return None

    def _unclean(self) -> str | None:
        """Ceph also becomes clean without a host, by copying its data elsewhere."""
        # `status` repeats a dead manager's last figures. This is answered by the manager itself.
        figures = self._ask("pg", "stat")
        problems = [
            f"{state['num']} are {state['name']}"
            for state in figures["pg_summary"]["num_pg_by_state"]
            if set(state["name"].split("+")) - _HARMLESS != {"active", "clean"}
        ]
        problems += [
            f"osd.{osd['osd']} is down"
            for osd in self._ask("osd", "dump")["osds"]
            if osd["osd"] in self._osds and osd["in"] and not osd["up"]
        ]
        return ", ".join(problems) or None

    def _wait(self, words: str, problem_of: Callable[[], str | None]) -> None:
        for _ in self.world.polls(self.settings.ceph_timeout):
            try:
                problem = self._missing_daemons() or problem_of()
            except HostError as error:
                if error.code != _NOT_READY:
                    raise
                problem = str(error).rstrip(".")
            except (KeyError, TypeError, AttributeError) as error:
                raise _unusable(f"Ceph's answer has an unknown form ({error!r})") from None
            if not problem:
                return
            self.world.say(self.host, f"{words}: {problem}")
            self.world.stop_if_asked()
        raise HostError(
            "ceph-not-ready",
            f"Ceph is not ready after {self.settings.ceph_timeout}: {problem}. See `ceph status`, "
            "and run again once Ceph has recovered.",
        )

    @cached_property
    def _bucket(self) -> dict[str, Any] | None:
        nodes = self._ask("osd", "tree")["nodes"]
        found = [node for node in nodes if node["type"] == "host" and self._is_ours(node["name"])]
        if len(found) > 1 or (self.has_osds and not found):
            raise _unusable(f"The host has OSDs, and CRUSH has {len(found)} hosts of its name")
        return found[0] if found else None

    @property
    def _osds(self) -> list[int]:
        return sorted(self._bucket.get("children", ())) if self._bucket else []

    def _is_ours(self, name: str) -> bool:
        return short(name) in map(short, self.names)

    def _ask(self, *words: str) -> Any:
        try:
            return json.loads(self._must(*words, "--format", "json"))
        except ValueError:
            raise _unusable(f"`ceph {' '.join(words)}` gave no JSON") from None

    def _must(self, *words: str) -> str:
        answer = self._run(*words)
        if answer.status:
            raise _unusable(f"`ceph {' '.join(words)}` failed: {answer.complaint}")
        return answer.stdout

    def _run(self, *words: str) -> Completed:
        script = f'{self.settings.ceph_command.strip()} "$@"'
        patience = int(self.settings.ceph_timeout.total_seconds())
        seconds = min(max(patience, _FEWEST_SECONDS), _MOST_SECONDS)
        answer = self.world.execute(limited(seconds, "sh", "-c", script, "ceph", *words))
        if answer.status in TIMED_OUT:
            raise HostError(
                _NOT_READY,
                f"`ceph {' '.join(words)}` gave no answer in {seconds} s, as when there is no "
                "active manager or no quorum.",
            )
        return answer


def _unusable(text: str) -> HostError:
    return HostError("ceph-unusable", f"{text}. Check {PREFIX}ceph_command on the config host.")
