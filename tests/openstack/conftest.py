from types import SimpleNamespace

import pytest

from tests.openstack.genconfig import genconfig
from tests.support.cloud import Cloud

# Beside the example's own: what would stop Nova or beat our values, if the blocks did not work.
OPERATORS_OVERLAYS = {
    "overlays/nova.conf": "[DEFAULT]\nreserved_host_memory_mb = 1024\n",
    "overlays/nova/hci1/nova.conf": (
        "[DEFAULT]\nvcpu_pin_set = 2-{{ ansible_facts.processor_nproc - 1 }}\n"
    ),
    "overlays/nova/pin3/nova-compute.conf": (
        "[DEFAULT]\r\nreserved_huge_pages = node:1,size:1GB,count:99\r\n"
        "[compute]\r\ncpu_dedicated_set = '0-3'\r\n"
        "[libvirt]\r\nrx_queue_size = {% if enable_nova | bool %}1024{% endif %}\r\n"
    ),
}


@pytest.fixture(scope="session")
def deployment(tmp_path_factory):
    """The example cloud after `configure` and one `genconfig`, which all tests here share."""
    cloud = Cloud.example(tmp_path_factory.mktemp("cloud"))
    cloud.write(OPERATORS_OVERLAYS)
    cloud.set("host_vars/ctl2", enable_blazar=True)
    cloud.run("configure")
    work = tmp_path_factory.mktemp("kolla")
    output = genconfig(cloud, work, ["ctl1", "ctl2"], ["pin3", "hci1", "plain1"])
    return SimpleNamespace(cloud=cloud, output=output)
