"""The two classes that Nova loads. Nova catches nothing, so nothing may escape from here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from nova.scheduler import filters, utils, weights

from . import process
from .base import HostState, RequestSpec
from .runtime import SHARED, Runtime


class _Handler:
    def __init__(self) -> None:
        self.runtime, self._problem = SHARED.acquire(type(self).__name__)

    def _running(self) -> Runtime | None:
        if not self.runtime:
            process.warn("disabled", "Disabled, so all hosts pass: %s", self._problem)
            return None
        self.runtime.refresher.start()
        return self.runtime


class ExternalFilter(_Handler, filters.BaseHostFilter):  # type: ignore[misc]
    """Keep the hosts that every filter plugin keeps. List it last."""

    def filter_all(
        self, filter_obj_list: Iterable[HostState], spec_obj: RequestSpec
    ) -> list[HostState]:
        hosts = list(filter_obj_list)
        try:
            runtime = self._running()
            # A rebuild stays where it is, and adds no load. Nova does not weigh its one host.
            if runtime and not utils.request_is_rebuild(spec_obj):
                if runtime.guard:
                    hosts = runtime.guard.run(hosts, spec_obj)
                return runtime.filters.run(hosts, spec_obj)
        except Exception:
            process.warn("filter", "Unexpected error, so all hosts pass", traceback=True)
        return hosts

    def host_passes(self, host_state: HostState, spec_obj: RequestSpec) -> bool:
        return bool(self.filter_all([host_state], spec_obj))


class ExternalWeigher(_Handler, weights.BaseHostWeigher):  # type: ignore[misc]
    """Weigh hosts by the weigher plugins."""

    # Without these, Nova would stretch a difference of 0.1% over the whole range.
    minval = 0.0
    maxval = 1.0

    def __init__(self) -> None:
        super().__init__()
        self._multipliers = self.runtime.multiplier.known if self.runtime else {}

    def weigh_objects(
        self, weighed_obj_list: Sequence[Any], weight_properties: RequestSpec
    ) -> list[float]:
        try:
            if runtime := self._running():
                return runtime.weighers.run(weighed_obj_list, weight_properties)
        except Exception:
            process.warn("weigher", "Unexpected error, so all weights are 0", traceback=True)
        # Only 0 is neutral where multipliers differ between aggregates.
        return [0.0] * len(weighed_obj_list)

    def weight_multiplier(self, host_state: HostState) -> float:
        try:
            return self._multipliers[tuple(host_state.aggregates)]
        except Exception:
            return self._first_multiplier(host_state)

    def _first_multiplier(self, host_state: HostState) -> float:
        try:
            return self.runtime.multiplier.of(host_state) if self.runtime else 0.0
        except Exception:
            process.warn("multiplier", "Unexpected error, so the multiplier is 0", traceback=True)
            return 0.0

    def _weigh_object(self, host_state: HostState, weight_properties: RequestSpec) -> float:
        return self.weigh_objects([weights.WeighedHost(host_state, 0.0)], weight_properties)[0]
