"""What a job that changes a host works with, and what it returns."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Callable, NamedTuple

from . import turns
from .masking import Mask
from .sysroot import Sysroot


class Completed(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def complaint(self) -> str:
        return (self.stderr or self.stdout).strip()[-500:] or f"exit status {self.status}"


@dataclass(frozen=True)
class Host:
    files: Sysroot
    run: Callable[[Sequence[str]], Completed]
    has_program: Callable[[str], bool]
    check_mode: bool = False

    @property
    def engines(self) -> list[str]:
        """The container engines that are installed, of those that Kolla can use."""
        return list(filter(self.has_program, ("docker", "podman")))


@dataclass
class Outcome:
    changed: bool = False
    pending: str | None = None
    """Why the host does not yet run what is configured."""
    diff: list[dict[str, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What else is still due, and does not raise the job's flag, since it needs no reboot."""
    advice: list[str] = field(default_factory=list)
    """What the operator may do, and need not."""

    def record(self, name: str, before: bytes | None, after: bytes | None) -> None:
        if before != after:
            self.changed = True
            self.diff.append(
                {
                    "before_header": name,
                    "after_header": name,
                    "before": (before or b"").decode("utf-8", "replace"),
                    "after": (after or b"").decode("utf-8", "replace"),
                }
            )


class HostError(Exception):
    """A job stopped. The message names the cause and the remedy."""

    def __init__(self, code: str, message: str, *, changed: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.changed = changed


def live_host(module: Any) -> Host:
    def run(command: Sequence[str]) -> Completed:
        program = module.get_bin_path(command[0])
        if program is None:
            return Completed(127, "", f"{command[0]} is not installed")
        return Completed(
            *module.run_command(
                [program, *command[1:]],
                environ_update={"LC_ALL": "C"},
                expand_user_and_vars=False,
            )
        )

    return Host(Sysroot(), run, lambda name: bool(module.get_bin_path(name)), module.check_mode)


def copied_host(files: Sysroot) -> Host:
    """The programs of the machine that holds a copy know nothing of the host."""
    return Host(files, lambda _: Completed(127, "", "the host is a copy"), lambda _: False)


def failure(error: HostError | OSError) -> dict[str, Any]:
    if isinstance(error, HostError):
        return {"msg": str(error), "code": error.code, "changed": error.changed}
    return {"msg": f"{error}. Mend that and run again.", "code": "host-write-failed"}


@contextlib.contextmanager
def our_turn(host: Host) -> Iterator[None]:
    try:
        with contextlib.ExitStack() as stack:
            if not host.check_mode:
                stack.enter_context(turns.on_host(host.files, os.environ.get(turns.VARIABLE)))
            yield
    except turns.NotOurTurnError as error:
        raise HostError("run-conflict", str(error)) from None


def run_job(
    module: Any, job: Callable[[Host], Outcome], pending_flag: str, hidden: Iterable[str] = ()
) -> None:
    """Run a job on the live host, and end the AnsibleModule with its result, masked."""
    host, mask = live_host(module), Mask()
    for word in hidden:
        mask.hide_word(word)
    try:
        with our_turn(host):
            outcome = job(host)
    except (HostError, OSError) as error:
        module.fail_json(**mask.within(failure(error)))
    else:
        module.exit_json(
            changed=outcome.changed,
            diff=mask.within(outcome.diff),
            msg=mask.text(" ".join(filter(None, (outcome.pending, *outcome.remarks)))),
            **({"advice": mask.within(outcome.advice)} if outcome.advice else {}),
            **{pending_flag: outcome.pending is not None},
        )
