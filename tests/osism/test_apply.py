"""`osism apply novatune-*`, on a clone of the repository."""

import re
from datetime import UTC, datetime

from plugins.plugin_utils.glue.bundle import gather
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.variables.fleet import FleetIntent
from tests.osism.repository import OVERLAYS
from tests.support import CHECKOUT, read_tree
from tests.support.commands import output_of
from tests.support.machines import EXAMPLE, Machine
from tests.support.storage import drained_and_mounted

VOLUMES = "nova_scheduler_extra_volumes"


def ready_for_local_storage(host):
    guests = Machine().saved_guests(datetime.now(UTC))
    files = drained_and_mounted(host) | {f"state/guests/{host}.json": guests}
    return {name.replace("state/", "novatune/"): text for name, text in files.items()}


def test_the_walk_through_and_the_commands_that_it_prints(manager):
    manager.fetch({})
    output = manager.osism("apply", "novatune-site")
    steps = re.search(r"not pushed\.\n((?:  .*\n)+)", output)[1]
    assert "kolla-ansible" not in steps
    assert "Git ignores" not in output
    output_of(manager.command("sh", "-ec", steps))
    assert manager.deployed() == "deploy nova -e kolla_action=deploy --limit ctl1,hci1"
    assert not manager.clone.git("status", "--porcelain")

    pushed = manager.pushed()
    assert b"cpu_dedicated_set = 12-19," in pushed[f"{OVERLAYS}/nova/hci1/nova-compute.conf"]
    state = {name for name in pushed if name.startswith("novatune/")}
    assert state == {"novatune/.gitignore", "novatune/survey/hci1.json"}
    assert (manager.clone.root / "novatune/report.html").exists()


def test_a_flat_inventory_gives_the_same_files_after_every_sync(manager):
    survey = EXAMPLE["hci1"].survey() | {"scheduler_code": [gather(FleetIntent()).version]}
    intent = "inventory/host_vars/ctl1.yml", "inventory/group_vars/compute.yml"
    manager.fetch(
        {
            **ready_for_local_storage("hci1"),
            "novatune/survey/ctl1.json": dump(survey),
            intent[0]: "novatune_external_scheduler: true\n",
            intent[1]: "novatune_local_storage: true\n",
            "inventory/group_vars/control.yml": f"{VOLUMES}: ['/b:/b']\n",
        }
    )

    def configure_and_sync():
        output = manager.osism("apply", "novatune-configure")
        manager.osism("sync", "inventory")
        return output

    assert "  osism sync inventory\n" in configure_and_sync()
    assert manager.variables("ctl1")["novatune_operator_scheduler_volumes"] == ["/b:/b"]
    assert manager.variables("hci1")["nova_instance_datadir_volume"] == "/var/lib/nova"
    written = read_tree(manager.clone.root / "inventory"), read_tree(manager.clone.root / OVERLAYS)
    assert "Next" not in manager.osism("apply", "novatune-configure")
    assert written == (
        read_tree(manager.clone.root / "inventory"),
        read_tree(manager.clone.root / OVERLAYS),
    )

    manager.clone.write({"inventory/group_vars/control.yml": f"{VOLUMES}: ['/c:/c']\n"})
    configure_and_sync()
    assert manager.variables("ctl1")["novatune_operator_scheduler_volumes"] == ["/c:/c"]

    switch = manager.clone.root / intent[0]
    switch.write_text(switch.read_text().replace("scheduler: true", "scheduler: false"))
    (manager.clone.root / intent[1]).unlink()
    manager.osism("sync", "inventory")
    configure_and_sync()
    assert manager.variables("ctl1")[VOLUMES] == ["/c:/c"]
    assert "nova_backend" not in manager.variables("hci1")
    assert not manager.clone.git("status", "--porcelain", OVERLAYS)


def test_what_only_the_repository_can_tell(manager):
    """That NetBox is in use, that a number was misread, and that git would drop a file."""
    manager.fetch(
        {
            **ready_for_local_storage("hci1"),
            "environments/manager/configuration.yml": "manager_inventory_from_netbox: true\n",
            "inventory/30-more": "[network]\nhci\n[compute]\nodd\n",
            "inventory/host_vars/odd.yml": "novatune_reserved_memory_mb: 04000\n",
            "inventory/group_vars/compute.yml": "novatune_local_storage: true\n",
            "inventory/group_vars/control.yml": "novatune_scheduler_filters: [JsonFilter]\n",
            "environments/.gitignore": "nova-scheduler.conf\n",
        }
    )
    lines = manager.osism("apply", "novatune-configure", status=2)
    output = " ".join(lines.replace("-\n", "-").split())
    assert "host_vars/hci1.yml would give hci1 the variables of hci," in output
    assert not (manager.clone.root / "inventory/host_vars/hci1.yml").exists()
    assert "host_vars/odd.yml:1 has 04000, which YAML reads as the number 2048" in output
    assert re.findall(r"Git ignores (\S+), .*? rule at (\S+),", output) == [
        (f"{OVERLAYS}/nova/nova-scheduler.conf", "/opt/configuration/environments/.gitignore:1")
    ]


def test_the_container_itself_cannot_write_and_the_inventory_can_say_otherwise(manager):
    manager.fetch({"inventory/group_vars/compute.yml": "novatune_config_host: localhost"})
    assert "Read-only file system" in manager.osism("apply", "novatune-survey", "-lhci1", status=2)


def test_every_playbook_has_a_wrapper_that_loads(manager):
    wrappers = sorted(manager.clone.root.glob("environments/custom/playbook-novatune-*.yml"))
    assert len(wrappers) == len(list(CHECKOUT.glob("playbooks/*.yml")))
    output = manager.osism("apply", "novatune-plan", "--syntax-check", *(p.name for p in wrappers))
    assert all(f"playbook: {path.name}" in output for path in wrappers)
