"""A rollout's disable reason. It is the lock, and all the state that outlasts a run."""

import re
from dataclasses import dataclass

from .nova import Service

STEPS = ("before", "drain", "tune", "reboot", "configure", "deploy", "verify", "after")
# Only `tune` finds out whether the reboot is still to come. A sync may have discarded what was not
# deployed, and a host may have lost power since it was verified.
_RESTS_ON = {"reboot": "tune", "deploy": "configure", "after": "verify"}
_MOST = 255  # Nova's limit.
_PATTERN = re.compile(
    rf"novatune rollout: (FAILED at )?({'|'.join(STEPS)}) "
    r"\(run ([\w-]+), plan (\w+)(, noout)?\)(?:: ?(.*))?",
    re.DOTALL,
)


@dataclass(frozen=True)
class Mark:
    step: str
    """The one that is under way. Those before it are done."""
    run: str
    plan: str
    """A digest of what the host is to get."""
    noout: bool = False
    """Whether Ceph's flag for this host is ours to clear."""
    failure: str | None = None

    @property
    def reason(self) -> str:
        noout = ", noout" if self.noout else ""
        text = f"{self.step} (run {self.run}, plan {self.plan}{noout})"
        if self.failure is not None:
            text = f"FAILED at {text}: {self.failure}"
        # Nova's table may hold no more than three bytes a character.
        text = re.sub(r"[^ -~]", "?", " ".join(["novatune rollout:", *text.split()]))
        return text if len(text) <= _MOST else f"{text[: _MOST - 3]}..."

    def resumes_at(self, plan: str) -> str:
        """Each step may be taken twice, so going further back is always safe."""
        if self.step == "before":
            return self.step
        in_doubt = self.failure is not None and self.step in ("tune", "reboot", "verify")
        if plan != self.plan or in_doubt:
            return "drain"
        return _RESTS_ON.get(self.step, self.step)


def on(service: Service | None) -> Mark | None:
    return read(service.reason) if service and not service.enabled else None


def read(reason: str | None) -> Mark | None:
    match = _PATTERN.fullmatch(reason or "")
    if not match:
        return None
    failed, step, run, plan, noout, failure = match.groups()
    return Mark(step, run, plan, bool(noout), (failure or "") if failed else None)
