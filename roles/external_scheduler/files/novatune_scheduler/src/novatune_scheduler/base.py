"""The classes that a plugin derives from. Their hooks are those of nova-ext-sched."""

from __future__ import annotations

from typing import Any

# Nova's objects carry no annotations.
HostState = Any
RequestSpec = Any


class _Plugin:
    shadow = False
    """Log this plugin's decisions without applying them."""

    thread_safe = False
    """Unless set, passes take turns, so a `before_` hook may keep its results on `self`."""

    def __init__(self, logger: Any = None, config: Any = None, monitoring: Any = None) -> None:
        # A subclass may set these first, and then call this without arguments.
        for name, value in (("logger", logger), ("config", config), ("monitoring", monitoring)):
            if value is not None:
                setattr(self, name, value)


class BaseExternalFilter(_Plugin):
    """Override `filter_one`, or define `filter_many(hosts, spec_obj)` with a verdict per host."""

    def before_filtering(self, filter_obj_list: list[HostState], spec_obj: RequestSpec) -> None:
        """Called once a pass, before any host is judged."""

    def filter_one(self, host_state: HostState, spec_obj: RequestSpec) -> bool:
        """Return whether the host stays."""
        return True


class BaseExternalWeigher(_Plugin):
    """Override `weight_one`, or define `weight_many(hosts, spec_obj)` with a weight per host."""

    minval: float | None = None
    maxval: float | None = None
    """Set both. Otherwise each pass stretches the weights, however close, from 0 to 1."""

    share = 1.0
    """How much this weigher counts against the other plugins."""

    def before_weighting(self, weighed_obj_list: list[Any], weight_properties: RequestSpec) -> None:
        """Called once a pass, with Nova's WeighedHosts, whose `obj` is the HostState."""

    def weight_one(self, host_state: HostState, weight_properties: RequestSpec) -> float | None:
        """Return a number, of which the highest wins, or None for no opinion."""
        return 0
