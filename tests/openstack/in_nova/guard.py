"""The guard of ordinary memory in real Nova, on the overlays that the plan writes for it alone."""

import contextlib
import logging
import threading
from dataclasses import replace
from unittest import mock
from urllib.parse import urlparse

import fixtures
import jinja2
from nova.compute import rpcapi
from nova.scheduler.client import report
from novatune_scheduler import runtime
from novatune_scheduler.claims import Claim

from plugins.module_utils.scheduler_code import volume
from tests.openstack.in_nova import stack
from tests.support.advice import VERSION, Cloud
from tests.support.machines import GIB, Machine
from tests.support.planning import HOST, OUR_FILE

PLAIN = Machine({0: 32, 1: 32}, 8)
PAGED = replace(PLAIN, pools={(0, GIB): 20, (1, GIB): 20})
# 64 GiB less the kernel's, 40 of pages and 8 of reserve hold three of these. Placement sees 13.
MB, HELD = 4096, 3
OTHER = "cmp2"
# Each node's pages hold three of these. Beside the ordinary guests, Placement sees room for seven.
ANY, ANY_MB, ANY_HELD = {"hw:mem_page_size": "any"}, 6144, 6


def planned(machine, specs, mb=MB, **intent):
    """Return nova.conf for the scheduler and for the host, and how many guests the plan counts."""
    cloud = Cloud()
    cloud.machines[HOST] = machine
    flavor = {"name": "f", "vcpus": 1, "ram": mb, "extra_specs": specs or {}}
    cloud.set(guard_ordinary_memory=True, reserved_memory_mb=8192, aggregates=False, **intent)
    cloud.set(flavors=[flavor], scheduler_filters=["NUMATopologyFilter"])
    plan = cloud.plan()
    jinja = jinja2.Environment(trim_blocks=True)
    jinja.filters["bool"] = bool
    text = jinja.from_string(plan.scheduler_text)
    (fit,) = plan.fleet.flavors.fits[HOST]
    scheduler = text.render(nova_scheduler_extra_volumes=[volume(VERSION)])
    return scheduler, plan.written[OUR_FILE], fit.count


class Guarded(stack.Stack):
    scheduler_conf = planned(PAGED, None)[0]
    CAST_AS_CALL = False

    def setUp(self):
        super().setUp()
        self.flags(instances=-1, group="quota")
        self.log = self.useFixture(fixtures.FakeLogger("novatune_scheduler", level=logging.WARNING))

    def host(self, machine=PAGED, specs=None, name=HOST, **intent):
        _, conf, count = planned(machine, specs, **intent)
        self.start(machine, self.scheduler_conf + conf, name)
        return count

    def post(self, specs=None, mb=MB, **more):
        flavor = self._create_flavor(vcpu=1, memory_mb=mb, disk=1, extra_spec=specs)
        body = self._build_server(flavor_id=flavor, networks="none") | more
        return self.api.post_server({"server": body})

    def settled(self, server):
        def at_rest():
            found = self.api.get_server(server["id"])
            assert found["status"] in ("ACTIVE", "ERROR")
            assert not found["OS-EXT-STS:task_state"]

        self._wait_for_assert(at_rest, 300, 0.2)
        found = self.api.get_server(server["id"])
        assert found["status"] == "ACTIVE" or "No valid host" in found["fault"]["message"], found
        return found

    def fill(self, specs=None, **more):
        found = []
        while (server := self.settled(self.post(specs, **more)))["status"] == "ACTIVE":
            found.append(server)
        assert not self.log.output
        return found

    def used_mb(self, host=HOST):
        return self._get_provider_usages(self.compute_rp_uuids[host])["MEMORY_MB"]


class Burst(Guarded):
    def test_a_burst_that_no_host_has_reported_stops_at_what_it_holds(self):
        """Each request has a scheduler of its own, and all have seen room before any claims."""
        assert self.host() == HELD
        size, claim = 2 * HELD, report.SchedulerReportClient.claim_resources
        together, waited = threading.Barrier(size, timeout=60), set()

        def racing(client, context, consumer, *arguments, **keywords):
            if consumer in waited:
                return claim(client, context, consumer, *arguments, **keywords)
            waited.add(consumer)
            together.wait()
            claimed = claim(client, context, consumer, *arguments, **keywords)
            together.wait()
            return claimed

        guard = runtime.SHARED.runtime.guard
        guard._turns = [contextlib.nullcontext()] * len(guard._turns)
        with (
            mock.patch.object(report.SchedulerReportClient, "claim_resources", racing),
            mock.patch.object(rpcapi.ComputeAPI, "build_and_run_instance") as build,
        ):
            servers = [self.post() for _ in range(size)]

            def decided():
                states = [self.api.get_server(server["id"])["status"] for server in servers]
                assert states.count("ERROR") + build.call_count == size

            self._wait_for_assert(decided, 100, 0.5)
        assert (build.call_count, self.used_mb()) == (HELD, HELD * MB)
        assert not self.log.output

    def test_guests_of_any_page_size_do_not_all_count_on_the_same_pages(self):
        self.host()
        self.fill()
        with mock.patch.object(rpcapi.ComputeAPI, "build_and_run_instance") as build:
            servers = []

            def decided():
                states = [self.api.get_server(server["id"])["status"] for server in servers]
                assert states.count("ERROR") + build.call_count == len(servers)

            for _ in range(ANY_HELD + 1):
                servers.append(self.post(ANY, ANY_MB))
                self._wait_for_assert(decided, 300, 0.2)
        # No node has pages for a fourth beside the three that are on their way.
        assert build.call_count == 3
        assert not self.log.output


class InTurn(Guarded):
    def test_a_multi_create_of_any_page_size_gets_what_the_host_holds(self):
        self.host()
        self.fill()
        assert self.settled(self.post(ANY, ANY_MB, min_count=ANY_HELD + 1))["status"] == "ERROR"
        assert self.settled(self.post(ANY, ANY_MB, min_count=ANY_HELD))["status"] == "ACTIVE"
        assert self.used_mb() == HELD * MB + ANY_HELD * ANY_MB

    def test_the_host_holds_what_the_plan_counts_and_its_pages_besides(self):
        count = self.host()
        assert self.settled(self.post(min_count=HELD + 1))["status"] == "ERROR"
        assert self.used_mb() == 0
        pages = {"hw:mem_page_size": "1GB"}
        assert self.settled(self.post(pages, 20 * 1024))["status"] == "ACTIVE"
        assert len(self.fill()) == count == HELD
        assert self.settled(self.post(pages, 20 * 1024))["status"] == "ACTIVE"

    def test_placements_own_ratio_counts(self):
        count = self.host(ram_allocation_ratio=1.5)
        assert len(self.fill()) == count == 5
        uuid = self.compute_rp_uuids[HOST]
        url = f"/resource_providers/{uuid}/inventories/MEMORY_MB"
        self.placement.put(url, self.placement.get(url).body | {"allocation_ratio": 2.0})
        assert len(self.fill()) == 2

    def test_a_nodes_share_of_the_reserve_is_kept_once(self):
        small, mb = {"hw:mem_page_size": "small"}, 10 * 1024
        count = self.host(PLAIN, small, mb=mb)
        total_mb = sum(map(PLAIN.mem_kb, PLAIN.node_gib)) // 1024
        assert self.inventory()["MEMORY_MB"] == total_mb - 8192
        assert len(self.fill(small, mb=mb)) == count == 4
        assert len(self.fill(mb=mb)) == (total_mb - 8192) // mb - count == 1

    def test_a_guest_that_has_taken_that_share_goes_on(self):
        self.start(PLAIN, self.scheduler_conf)
        server = self.settled(self.post({"hw:mem_page_size": "small"}, 30 * 1024))
        self.load(planned(PLAIN, None)[1])
        self.restart_compute_service(HOST)
        self.api.post_server_action(server["id"], {"reboot": {"type": "HARD"}})
        assert self.settled(server)["status"] == "ACTIVE"

    def test_moves(self):
        self.host(PLAIN, name=OTHER)
        servers = [self.settled(self.post()) for _ in range(2)]
        self.host()
        for _ in range(HELD - 1):
            self.settled(self.post(host=HOST))

        def migrate(domain, uri, params, flags):
            there = self.computes[urlparse(uri).hostname].driver._host.get_connection()
            there.defineXML(params["destination_xml"]).create()
            domain.complete_job()
            domain.undefine()

        def ends(server, action, status):
            self.api.post_server_action(server["id"], action)
            kind = next(iter(action))
            if status:
                self._wait_for_migration_status(server, [status])
            else:
                self._wait_for_action_fail_completion(server, kind, "conductor_migrate_server")
            self.settled(server)
            assert self.used_mb() == HELD * MB

        self.stub_out("nova.tests.fixtures.libvirt.Domain.migrateToURI3", migrate)
        live = {"os-migrateLive": {"host": None, "block_migration": "auto"}}
        ends(servers[0], live, "completed")
        ends(servers[1], live, "error")
        ends(servers[1], {"migrate": None}, None)
        ends(
            servers[1],
            {"resize": {"flavorRef": self._create_flavor(vcpu=1, disk=1, memory_mb=MB)}},
            None,
        )

    def test_an_evacuation_that_loses_the_race_keeps_its_old_host(self):
        self.host(PLAIN, name=OTHER)
        server = self.settled(self.post())
        self.host()
        self.api.put_service_force_down(self.computes[OTHER].service_ref.uuid, True)
        claim = report.SchedulerReportClient.claim_resources
        rival = "00000000-0000-4000-8000-000000000001"

        def after_a_rival(client, context, consumer, wanted, *arguments, **keywords):
            theirs = {self.compute_rp_uuids[HOST]: {"resources": {"MEMORY_MB": HELD * MB}}}
            assert claim(
                client, context, rival, wanted | {"allocations": theirs}, *arguments, **keywords
            )
            return claim(client, context, consumer, wanted, *arguments, **keywords)

        with mock.patch.object(report.SchedulerReportClient, "claim_resources", after_a_rival):
            self.api.post_server_action(server["id"], {"evacuate": {}})
            self._wait_for_migration_status(server, ["error"])
        assert (self.used_mb(), self.used_mb(OTHER)) == (HELD * MB, MB)
        assert not self.log.output

    def test_a_check_that_fails_stops_no_guest(self):
        self.host()
        for method, effect in (("inventory", OSError), ("used_mb", [0, OSError])):
            with mock.patch.object(Claim, method, side_effect=effect):
                assert self.settled(self.post())["status"] == "ACTIVE"
        assert self.used_mb() == 2 * MB
        assert "cannot check a claim" in self.log.output
