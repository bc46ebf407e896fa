"""Real Nova with the scheduler options that Kolla generated, and real Prometheus behind them.

Over all its CPUs, hci1 is 40% busy. Only the rule for its shared set shows that it is full.
"""

import logging
import time

import fixtures

from tests.openstack.in_nova.stack import Stack, generated
from tests.support.machines import EXAMPLE


class Fleet(Stack):
    def setUp(self):
        super().setUp()
        for name in ("hci1", "hci2"):
            self.start(EXAMPLE[name], generated("hci1", "nova-compute"), name)
        # Nova's own weighers favour the host with fewer guests, which is the busy one.
        for host, vcpus in (("hci1", 2), ("hci2", 16)):
            self.place(vcpus, host=host)

    def load(self, text):
        """All services share one configuration here, so each load must bring the scheduler's."""
        super().load(self.scheduler_conf + text)

    def place(self, vcpus, extra_specs=None, host=None):
        flavor = self._create_flavor(
            vcpu=vcpus, memory_mb=vcpus * 1024, disk=1, extra_spec=extra_specs
        )
        zone = f"nova:{host}" if host else None
        return self._create_server(flavor_id=flavor, networks="none", az=zone)[
            "OS-EXT-SRV-ATTR:host"
        ]


class WithoutThePlugin(Fleet):
    scheduler_conf = generated("ctl3", "nova-scheduler")

    def test_the_busy_host_is_chosen(self):
        assert self.place(2) == "hci1"


class WithThePlugin(Fleet):
    scheduler_conf = generated("ctl1", "nova-scheduler")

    def test_the_busy_host_takes_pinned_guests_only(self):
        deadline = time.monotonic() + 60
        while "refreshed" not in self.log.output:
            assert time.monotonic() < deadline, self.log.output
            time.sleep(0.2)
        assert [self.place(2) for _ in range(3)] == ["hci2"] * 3
        assert self.place(2, {"hw:cpu_policy": "dedicated"}) == "hci1"

    def _setup_scheduler_service(self):
        self.log = self.useFixture(fixtures.FakeLogger("novatune_scheduler", level=logging.DEBUG))
        return super()._setup_scheduler_service()
