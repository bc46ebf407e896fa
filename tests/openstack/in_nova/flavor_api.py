"""The playbook `flavors` against Nova's API, on larger hosts than the suite `cloud` has."""

import json

import fixtures
import yaml

from tests.openstack.in_nova.served import Served
from tests.support import tool
from tests.support.storage import drained_and_mounted

FILTER = "AggregateInstanceExtraSpecsFilter"
PINNED = "aggregate_instance_extra_specs:pinned"
PRIVATE = {"os-flavor-access:is_public": False, "OS-FLV-EXT-DATA:ephemeral": 3, "swap": 64}


class Flavors(Served):
    def prepare(self):
        self.cloud.set("group_vars/all", novatune_tag_existing_flavors=True)
        self.cloud.set("host_vars/plain1", novatune_local_storage=True)
        self.cloud.write(drained_and_mounted("plain1"))
        declared = self.cloud.files("group_vars")["nova-scheduler.yml"]
        flavors = yaml.safe_load(declared)["novatune_flavors"]
        for name, local in (("scratch", True), ("lasting", False)):
            flavors.append(
                {"name": name, "vcpus": 1, "ram": 512, "disk": 1, "local_storage": local}
            )
        self.cloud.set("group_vars/nova-scheduler", novatune_flavors=flavors)

    def setUp(self):
        super().setUp()
        self.flags(instances=-1, cores=-1, ram=-1, group="quota")
        # The fake libvirt has 128 GB of disk, and the plan does not count disks.
        self.flags(disk_allocation_ratio=10.0)
        self.deploy("plain1")
        self.deploy("hci1", "hci1.example.org")
        self.deploy("pin1")

    def aggregates(self):
        found = self.api.api_get("/os-aggregates").body["aggregates"]
        return {item["name"]: (set(item["hosts"]), item["metadata"]) for item in found}

    def aggregate(self, name, hosts, **metadata):
        number = self.api.post_aggregate({"aggregate": {"name": name}})["id"]
        self.api.post_aggregate_action(number, {"set_metadata": {"metadata": metadata}})
        for host in hosts:
            self.api.add_host_to_aggregate(number, host)

    def flavors(self):
        found = self.api.api_get("/flavors/detail?is_public=None").body["flavors"]
        return {flavor["name"]: flavor for flavor in found}

    def server(self, flavor, state="ACTIVE"):
        flavor_id = self.flavors()[flavor]["id"]
        return self._create_server(flavor_id=flavor_id, networks="none", expected_state=state)

    def host_of(self, flavor):
        return self.server(flavor)["OS-EXT-SRV-ATTR:host"]

    def pins(self, server):
        nodes = self.api.api_get(f"/servers/{server['id']}/topology").body["nodes"]
        return [cpu for node in nodes for cpu in node["cpu_pinning"].values()]

    def test_the_servers_land_where_they_belong(self):
        # Nova's fixtures bring six flavors, and each takes a call of its own to tag.
        for name, flavor in self.flavors().items():
            if name != "m1.small":
                self.api.delete_flavor(flavor["id"])
        old = self.flavors()["m1.small"]
        self.api.post_extra_spec(old["id"], {"extra_specs": {"quota:cpu_shares": "512"}})
        self.aggregate("rack1", ["pin1"], availability_zone="nova", rack="1")

        output = self.cloud.run("flavors")
        assert "WARNING nova-host-unknown: hci2, pin2, pin3, plain2" in output
        assert self.aggregates() == {
            "rack1": ({"pin1"}, {"availability_zone": "nova", "rack": "1"}),
            "novatune-pinned": ({"pin1", "hci1.example.org"}, {"pinned": "true"}),
            "novatune-unpinned": ({"plain1", "hci1.example.org"}, {"pinned": "false"}),
            "novatune-hugepages": ({"pin1"}, {"hugepages": "true"}),
            "novatune-local-storage": ({"plain1"}, {"local_storage": "true"}),
            "novatune-no-local-storage": ({"pin1", "hci1.example.org"}, {"local_storage": "false"}),
        }, output
        specs = {"quota:cpu_shares": "512", PINNED: "false"}
        assert self.flavors()["m1.small"] == old | {"extra_specs": specs}
        assert not [write for write in self.writes if write.startswith("DELETE")]
        census = json.loads(self.cloud.files("state")["flavors.json"])
        assert census["stranded"] == {FILTER: []}
        assert set(census["needing"][FILTER]) == set(self.flavors())

        dedicated, mixed, isolated = map(self.server, ("d8.pinned", "m4.mixed", "n4.network"))
        hosts = [server["OS-EXT-SRV-ATTR:host"] for server in (dedicated, mixed, isolated)]
        assert hosts == ["pin1", "hci1.example.org", "pin1"]
        assert [len(self.pins(server)) for server in (dedicated, mixed, isolated)] == [8, 3, 4]
        allocations = self.placement.get(f"/allocations/{isolated['id']}").body["allocations"]
        assert allocations[self.compute_rp_uuids["pin1"]]["resources"]["PCPU"] == 5
        assert {self.host_of("s4.shared"), self.host_of("m1.small")} <= {"plain1", hosts[1]}

        # Only one host takes the mixed flavor, and it takes as many as the plan says.
        fits = {fit["flavor"]: fit["count"] for fit in self.cloud.plan["hosts"]["hci1"]["flavors"]}
        for _ in range(fits["m4.mixed"] - 1):
            assert self.host_of("m4.mixed") == "hci1.example.org"
        assert "No valid host" in self.server("m4.mixed", "ERROR")["fault"]["message"]
        assert [self.host_of("scratch"), self.host_of("lasting")] == ["plain1", "hci1.example.org"]

    def test_what_is_there_is_kept_under_limit_and_refusal(self):
        # Kolla's environment has openstack.cloud with the oldest ansible-core, but no openstacksdk.
        self.useFixture(fixtures.EnvironmentVariable("NOVATUNE_TEST_ANSIBLE", "kolla"))
        self.cloud.set("host_vars/localhost", ansible_python_interpreter=tool("api", "python"))
        everyone = ["plain1", "hci1.example.org", "pin1"]
        self.aggregate("novatune-pinned", everyone, owner="ops", availability_zone="nova")
        self.api.post_flavor({"flavor": {"name": "small", "vcpus": 1, "ram": 512, "disk": 1}})
        self.api.post_flavor(
            {"flavor": {"name": "kept", "vcpus": 2, "ram": 512, "disk": 7} | PRIVATE}
        )
        stale = {"hw:numa_nodes": "2", "quota:cpu_shares": "512"}
        self.api.post_extra_spec(self.flavors()["kept"]["id"], {"extra_specs": stale})
        before = self.flavors()
        declared = [
            {"name": "small", "vcpus": 1, "ram": 1024},
            {"name": "kept", "vcpus": 2, "ram": 512, "cpu_policy": "dedicated"},
            {"name": "whole", "vcpus": 2, "ram": 512, "cpu_policy": "dedicated"}
            | {"thread_policy": "isolate"},
            {"name": "maskless", "vcpus": 2, "ram": 512, "cpu_policy": "mixed"},
        ]
        self.cloud.set("group_vars/nova-scheduler", novatune_flavors=declared)

        output = self.cloud.run("flavors", "--limit", "plain1", status=2)
        metadata = {"owner": "ops", "availability_zone": "nova", "pinned": "true"}
        assert self.aggregates() == {
            "novatune-pinned": ({"hci1.example.org", "pin1"}, metadata),
            "novatune-unpinned": ({"plain1"}, {"pinned": "false"}),
            "novatune-local-storage": ({"plain1"}, {"local_storage": "true"}),
        }, output
        specs = {"quota:cpu_shares": "512", "hw:cpu_policy": "dedicated", PINNED: "true"}
        assert self.flavors() == before | {"kept": before["kept"] | {"extra_specs": specs}}
        assert not [w for w in self.writes if w.startswith("DELETE") and "extra_specs" not in w]
        for line in (
            "ERROR flavor-differs: flavor small",
            "ERROR flavor-fits-nowhere: flavor whole",
            "ERROR flavor-invalid: flavor maskless",
            "WARNING flavor-tag-deferred: other flavors",
        ):
            assert line in output

        self.writes.clear()
        # Nova's own environment has an openstacksdk that is too new for openstack.cloud.
        python = f"ansible_python_interpreter={tool('nova', 'python')}"
        output = self.cloud.run("flavors", "--extra-vars", python, status=2)
        assert "cannot use so new an openstacksdk" in output
        assert not self.writes
