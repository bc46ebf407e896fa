"""OpenStack Watcher's strategy `workload_balance`, from its package, on the replayed cloud."""

import logging
import uuid
from collections.abc import Mapping
from unittest import mock

import numpy as np
from oslo_config import cfg

from benchmarks.replay import RATIO, THREADS, Fleet
from benchmarks.traces import STEP

# Nova and Watcher give some options the same names, so Watcher's go into a registry of their own.
with mock.patch.object(cfg, "CONF", cfg.ConfigOpts()):
    from watcher.common.utils import Struct
    from watcher.decision_engine.model import element
    from watcher.decision_engine.model.model_root import ModelRoot
    from watcher.decision_engine.strategy.strategies import WorkloadBalance

logging.getLogger("watcher").setLevel(logging.ERROR)

TUNED = {"threshold": 75, "period": 300, "audits": 2}
"""Two are the strategy's parameters. An audit moves one guest, so a round may have several."""
_AMPLE = 10**9
_MOVE = ("resource_id", "source_node", "destination_node")


class _Model(ModelRoot):
    def to_string(self) -> str:
        """Each audit would twice turn the cloud into XML, for the debug log."""
        return ""


class Timer:
    """It is also the strategy's data source."""

    def __init__(self, fleet: Fleet, options: Mapping[str, str]) -> None:
        if wrong := options.keys() - TUNED:
            raise SystemExit(f"watcher cannot take this: {' '.join(wrong)}")
        self._options = TUNED | {key: int(value) for key, value in options.items()}
        self._fleet, self._model = fleet, _Model()
        self._steps = max(self._options["period"] // STEP, 1)
        self._numbers: dict[str, int] = {}
        for number, host in enumerate(fleet.hosts):
            node = element.ComputeNode(
                uuid=host.uuid,
                hostname=str(number),
                vcpus=THREADS,
                vcpu_reserved=0,
                vcpu_ratio=RATIO,
                memory=_AMPLE,
                memory_mb_reserved=0,
                memory_ratio=1,
                disk=_AMPLE,
                disk_gb_reserved=0,
                disk_ratio=1,
            )
            self._model.add_node(node)

    def __call__(self) -> None:
        if not self._fleet.host_of:
            return
        self._add_new_guests()
        self._loads = self._fleet.guest_loads(self._steps)
        for _ in range(self._options["audits"]):
            if not (self._has_work() and self._audit()):
                return

    def statistic_aggregation(self, instance: element.Instance, *_: object) -> float:
        guest = self._numbers[instance.uuid]
        return 100 * self._loads[guest] / self._fleet.vcpus[guest]

    def _has_work(self) -> bool:
        """With all hosts below its threshold, the strategy takes long to do nothing."""
        busy = np.bincount(list(self._fleet.host_of.values()), list(self._loads.values()))
        return 100 * busy.max() / THREADS > self._options["threshold"] - 0.01

    def _add_new_guests(self) -> None:
        for guest, host in list(self._fleet.host_of.items())[len(self._numbers) :]:
            name, vcpus = str(uuid.UUID(int=guest)), self._fleet.vcpus[guest]
            instance = element.Instance(uuid=name, name=name, vcpus=vcpus, memory=1, disk=1)
            self._model.add_instance(instance)
            self._model.map_instance(instance, self._fleet.hosts[host].uuid)
            self._numbers[name] = guest

    def _audit(self) -> bool:
        strategy = WorkloadBalance(Struct())
        strategy._compute_model, strategy._datasource_backend = self._model, self
        strategy.input_parameters = Struct(self._options, metrics="instance_cpu_usage")
        # The rest of `execute` only scores the solution.
        strategy.pre_execute()
        strategy.do_execute()
        for action in strategy.solution.actions:
            asked, model = action["input_parameters"], self._model
            guest, source, target = (asked[key] for key in _MOVE)
            if self._fleet.move(self._numbers[guest], int(target)):
                return True
            # The strategy has already moved the guest in its model.
            back = map(model.get_node_by_name, (target, source))
            model.migrate_instance(model.get_instance_by_uuid(guest), *back)
        return False
