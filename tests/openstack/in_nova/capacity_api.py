"""The playbook `capacity`, with real openstacksdk, against real Nova and Placement."""

import json

from tests.openstack.in_nova.served import Served

HOSTS = ("cmp1", "cmp2", "cmp3.example.org", "cmp4")


class Capacity(Served):
    def setUp(self):
        super().setUp()
        # However slow the machine, no host is to count as down.
        self.flags(service_down_time=3600)
        for name in HOSTS:
            self.deploy("plain1", name)
        self.deploy("pin1")
        number = self.api.post_aggregate({"aggregate": {"name": "general"}})["id"]
        for name in HOSTS:
            self.api.add_host_to_aggregate(number, name)

    def capacity(self, *options):
        output = " ".join(self.cloud.run("capacity", *options).split())
        assert not self.writes
        return output, json.loads(self.cloud.files("state")["capacity.json"])["aggregates"]

    def room(self, host, resource):
        url = f"/resource_providers/{self.compute_rp_uuids[host]}/inventories/{resource}"
        inventory = self.placement.get(url).body
        return int((inventory["total"] - inventory["reserved"]) * inventory["allocation_ratio"])

    def guest(self, host, memory_mb, **extra_specs):
        flavor = self._create_flavor(vcpu=4, memory_mb=memory_mb, disk=1, extra_spec=extra_specs)
        self._create_server(flavor_id=flavor, networks="none", host=host)

    def test_a_pool_shrinks_waits_for_data_and_grows(self):
        memory = self.room("cmp1", "MEMORY_MB")
        for host, tenths in zip(HOSTS, (3, 3, 0, 1), strict=True):
            if tenths:
                self.guest(host, memory * tenths // 10)
        self.guest("pin1", 4096, **{"hw:cpu_policy": "dedicated"})
        self.cloud.set("group_vars/all", novatune_capacity_keep=["cmp3", "ctl1"])
        # Five hypervisors then take three pages.
        self.flags(max_limit=2, group="api")

        output, pools = self.capacity()
        general, alone = pools["general"], pools["(no aggregate)"]
        assert general["resources"]["MEMORY_MB"]["capacity"] == 4 * memory
        assert general["resources"]["MEMORY_MB"]["percent"] == 17.5
        assert general["resources"]["VCPU"]["capacity"] == 4 * self.room("cmp1", "VCPU")
        assert general["resources"]["VCPU"]["used"] == 12
        assert (general["action"], general["drain"]) == ("in", ["cmp4", "cmp1"])
        assert "Drain cmp4, cmp1, one at a time" in output
        assert alone["resources"]["PCPU"]["capacity"] == self.room("pin1", "PCPU")
        assert alone["resources"]["PCPU"]["used"] == 4
        assert (alone["votes"]["host_failures"], alone["lacking"]) == ("out", 1)

        def failing(environ, start_response):
            if self.compute_rp_uuids["cmp2"] not in environ["PATH_INFO"]:
                return self._placement_as_admin(environ, start_response)
            start_response("500 Internal Server Error", [])
            return []

        self.serve("placement", failing)
        output, pools = self.capacity("--limit", "pin1")
        assert (pools["general"]["action"], list(pools["general"]["missing"])) == ("none", ["cmp2"])
        assert "(no aggregate) 1 of 1" in output
        assert "general 4 of 4" not in output

        self.serve("placement", self._placement_as_admin)
        spare = {"status": "disabled", "disabled_reason": "spare"}
        self.api.put_service(self.api.get_services("nova-compute", HOSTS[2])[0]["id"], spare)
        self.cloud.set(
            "group_vars/all",
            novatune_capacity_keep=["pin1"],
            novatune_capacity_aggregates=[{"name": "general", "target": 20}],
        )
        output, pools = self.capacity()
        assert list(pools) == ["general"]
        assert "general 3 of 4" in output
        assert (pools["general"]["enable"], pools["general"]["lacking"]) == ([HOSTS[2]], 0)

        output = self.cloud.run("capacity", "-e", "novatune_cloud=missing", status=2)
        assert "The cloud cannot be read" in output
