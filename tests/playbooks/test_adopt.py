import re

import yaml

from plugins.plugin_utils.host.surveys import dump
from tests.support import CHECKOUT
from tests.support.adoption import FLOATING, PAGED, RESERVE, SETS, tuned
from tests.support.cloud import Cloud, recap

ARGS = "default_hugepagesz=1G hugepagesz=1G hugepages={} isolcpus=8-15"
ZERO = SETS.replace("8-15", "0-1,8-15")
MACHINES = {
    "cmp1": tuned(RESERVE + SETS, ARGS.format("0:24,1:24"), (24, 24), (PAGED, FLOATING)),
    "cmp2": tuned(RESERVE + SETS, ARGS.format("1:32"), (0, 32), (PAGED, FLOATING)),
    "cmp3": tuned(RESERVE + ZERO, pages=(4, 4)),
}
OWN = "---\n# Ours\nipmi_password: hunter2\n"


def by_hand(root):
    cloud = Cloud(root)
    pinned = {"pinned": {"hosts": dict.fromkeys(("cmp1", "cmp2"))}}
    # A host that was reached would fail, since there is no such connection.
    compute = {"children": pinned, "hosts": {"cmp3": None}, "vars": {"ansible_connection": "none"}}
    where = {"novatune_config_dir": "overlays", "novatune_state_dir": "state"}
    cloud.write(
        {
            "hosts.yml": yaml.safe_dump({"compute": compute}),
            "group_vars/all.yml": yaml.safe_dump(where),
            "group_vars/compute/own.yml": OWN,
            "host_vars/cmp2.yaml": OWN,
            "overlays/nova/nova-compute.conf": RESERVE + SETS,
            "overlays/nova/cmp3/nova-compute.conf": ZERO,
            "overlays/nova/nova-scheduler.conf": "[filter_scheduler]\n"
            "enabled_filters = ComputeFilter,NUMATopologyFilter\n",
            **{f"state/survey/{name}.json": dump(m.survey()) for name, m in MACHINES.items()},
            **{f"state/guests/{name}.json": m.saved_guests() for name, m in MACHINES.items()},
        }
    )
    return cloud


def test_a_cloud_that_was_tuned_by_hand_is_adopted_in_one_run(tmp_path):
    cloud = by_hand(tmp_path)
    before = cloud.files()
    output = cloud.run("adopt", "--check", "--diff", "--limit", "pinned")
    assert "+novatune_reserved_memory_mb: 16384" in output
    assert "group_vars/compute" not in output
    assert "hunter2" not in output
    assert cloud.files() == before

    output = cloud.run("adopt")
    guide = (CHECKOUT / "docs/guides/adopt.md").read_text()
    assert re.findall(r"(?s)```text\n(.*?)```", guide)[0] in output, output
    after = cloud.files()
    assert {name for name in after if after[name] != before.get(name)} == {
        "group_vars/compute/novatune.yml",
        "group_vars/pinned.yml",
        "host_vars/cmp1.yml",
        "host_vars/cmp2.yaml",
        "host_vars/cmp3.yml",
    }
    assert after["host_vars/cmp2.yaml"].decode().startswith(OWN)
    assert not recap(cloud.run("adopt"), "changed")

    cloud.run("plan")
    hosts = cloud.plan["hosts"]
    assert {(host["status"], host["impact"]["takes"]) for host in hosts.values()} == {
        ("ok", "nothing")
    }
    assert "hugepages=1:32" in hosts["cmp2"]["kernel_args"]
    assert hosts["cmp3"]["cpus"]["dedicated"] == "0-1,8-15"


def test_nothing_goes_into_the_inventory_that_kayobe_generates(tmp_path):
    cloud, generated = by_hand(tmp_path), "etc/kolla/inventory/overcloud"
    cloud.write({f"{generated}/hosts": "[compute]\ncmp1\n", "hosts.yml": "all: {}\n"})
    before = cloud.files("etc")
    assert "[kayobe-overwrites]" in cloud.run("adopt", "-i", generated, status=2)
    cloud.run("adopt", "-i", generated, "-e", "novatune_inventory_dir=.")
    assert "novatune_hugepages" in (tmp_path / "host_vars/cmp1.yml").read_text()
    assert cloud.files("etc") == before


def test_a_file_that_cannot_be_written_leaves_all_as_it_was(tmp_path):
    cloud = by_hand(tmp_path)
    (tmp_path / "host_vars/cmp3.yml").symlink_to("cmp3.yml")
    before = cloud.files("group_vars"), (tmp_path / "host_vars/cmp2.yaml").read_text()
    assert "[write-failed]" in cloud.run("adopt", status=2)
    assert (cloud.files("group_vars"), (tmp_path / "host_vars/cmp2.yaml").read_text()) == before
