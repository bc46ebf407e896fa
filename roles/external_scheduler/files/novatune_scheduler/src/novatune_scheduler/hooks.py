"""Learn of events for which Nova has no plugin interface, by wrapping their functions.

Listeners change no argument or result, and never raise. Without them, a worker would start
refreshing at its first request, and see its own placements once the compute node reports them.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from nova.scheduler import utils

from . import process


def on_worker_start(listener: Callable[..., None]) -> None:
    """`os.register_at_fork` comes too early: under eventlet the worker then replaces its hub."""
    _before("nova.scheduler.manager", "SchedulerManager", "pre_start_hook", listener)


def on_placement(listener: Callable[..., None]) -> None:
    """The listener gets the HostState and the RequestSpec."""
    _before("nova.scheduler.host_manager", "HostState", "consume_from_request", listener)


def on_candidates(listener: Callable[..., None]) -> None:
    """The listener gets the manager, the context, the RequestSpec and Placement's summaries."""
    _before("nova.scheduler.manager", "SchedulerManager", "_get_all_host_states", listener)


def around_claim(decide: Callable[..., bool]) -> None:
    """`decide` gets a function that makes the claim, and then Nova's arguments to that."""
    original = utils.claim_resources
    if getattr(original, "novatune_listener", None) is decide:
        return

    @functools.wraps(original)
    def wrapper(*arguments: Any, **keywords: Any) -> bool:
        return decide(functools.partial(original, *arguments, **keywords), *arguments)

    wrapper.novatune_listener = decide  # type: ignore[attr-defined]
    utils.claim_resources = wrapper


def _before(module: str, owner: str, method: str, listener: Callable[..., None]) -> None:
    cls = getattr(sys.modules.get(module), owner, None)
    original = getattr(cls, method, None)
    if original is None:
        process.LOG.info("%s.%s is not loaded, so it is not observed", owner, method)
        return
    if getattr(original, "novatune_listener", None) is listener:
        return

    @functools.wraps(original)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        try:
            listener(*arguments, **keywords)
        except Exception:
            process.warn(method, "Failed to observe %s", method, traceback=True)
        return original(*arguments, **keywords)

    wrapper.novatune_listener = listener  # type: ignore[attr-defined]
    setattr(cls, method, wrapper)
