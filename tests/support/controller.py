"""The cloud of the molecule scenario `scheduler`: one compute host's copy, and a controller."""

import yaml

from tests.support import CHECKOUT
from tests.support.cloud import Cloud
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import EXAMPLE, Machine

WORK = CHECKOUT / ".cache/molecule-scheduler"
OWN_VOLUME = "/srv/policies:/etc/policies:ro"


def create():
    cloud = Cloud.example(WORK / "cloud")
    groups = {"hyperconverged": {"hosts": {"hci1": None}}}
    inventory = {"compute": {"children": groups}, "nova-scheduler": {"hosts": {"ctl1": None}}}
    cloud.write({"hosts.yml": yaml.safe_dump(inventory)})
    EXAMPLE["hci1"].write(WORK / "hci1")
    cloud.set("host_vars/hci1", novatune_sysroot=str(WORK / "hci1"))
    cloud.set("group_vars/all", novatune_external_scheduler=True)
    cloud.set("group_vars/nova-scheduler", nova_scheduler_extra_volumes=[OWN_VOLUME])
    cloud.set("host_vars/ctl1", **sandbox(FakeHost(WORK / "ctl1", Machine({0: 8}, 1), None)))


if __name__ == "__main__":
    create()
