"""nova-ext-sched's formula with its shipped settings, as plugins to compare ours with."""

from typing import Any

from novatune_scheduler import BaseExternalFilter, BaseExternalWeigher

QUERY = "rec_host_cpu_idle_q01 - 2 * rec_host_cpu_idle_std"
LOAD = EXCLUDE_ALLOC = 0.85


def _free(idle: dict[str, float], host: Any) -> int | None:
    if host.vcpus_used <= host.vcpus_total * EXCLUDE_ALLOC or host.host not in idle:
        return None
    return int((LOAD - (1 - idle[host.host])) * host.vcpus_total)


class Filter(BaseExternalFilter):
    def before_filtering(self, filter_obj_list: Any, spec_obj: Any) -> None:
        self.idle = self.monitoring.query(QUERY)

    def filter_one(self, host_state: Any, spec_obj: Any) -> bool:
        free = _free(self.idle, host_state)
        return spec_obj.vcpus <= (int(LOAD * host_state.vcpus_total) if free is None else free)


class Weigher(BaseExternalWeigher):
    def before_weighting(self, weighed_obj_list: Any, weight_properties: Any) -> None:
        self.idle = self.monitoring.query(QUERY)

    def weight_one(self, host_state: Any, weight_properties: Any) -> float:
        return min(max(_free(self.idle, host_state) or 0, 0), host_state.vcpus_total)
