import functools
import shutil
import socket
from types import SimpleNamespace

import pytest

from plugins.module_utils import scheduler_code
from plugins.plugin_utils.glue.bundle import gather
from plugins.plugin_utils.variables.fleet import FleetIntent
from tests.openstack import monitoring
from tests.openstack.genconfig import RELEASES, genconfig
from tests.support.cloud import Cloud
from tests.support.hosts import FakeHost
from tests.support.machines import Machine
from tests.support.storage import drained_and_mounted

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

KEYRING = "[client.cinder]\nkey = AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA==\n"
CEPH_OVERLAYS = {
    "overlays/nova/ceph.conf": "[global]\nmon_host = 127.0.0.9\n",
    "overlays/nova/ceph.client.cinder.keyring": KEYRING,
    "overlays/glance/glance-api.conf": "[DEFAULT]\nshow_image_direct_url = true\n",
}
# Extra vars, as in a real cloud. They differ by host, so that one run shows three kinds of cloud.
CEPH_SETTINGS = {
    "nova_backend_ceph": "{{ inventory_hostname in ('pin3', 'hci1') }}",
    "glance_backend_ceph": "{{ inventory_hostname != 'plain2' }}",
    "cinder_backend_ceph": "{{ inventory_hostname != 'plain2' }}",
}
COMPUTES = ["pin3", "hci1", "plain1", "plain2"]
VIP = "127.0.0.250"
CONTROLLERS = ["ctl1", "ctl2", "ctl3"]


def use_local_storage(cloud):
    """pin3 has its host_vars in a file, plain1 has a folder, and plain2 has none."""
    cloud.set("host_vars/pin3", novatune_ssd_devices=["/dev/nvme0n1", "/dev/nvme1n1"])
    cloud.set("group_vars/plain", novatune_local_storage=True)
    cloud.write({"host_vars/plain1/vars.yml": "nova_backend: default\n"})
    for host in ("pin3", "plain1", "plain2"):
        cloud.write(drained_and_mounted(host))


@pytest.fixture(scope="session")
def deploy(tmp_path_factory):
    """Gives the example cloud after `configure` and a release's `genconfig`, which tests share.

    ctl2 has Blazar, and ctl3 has not been tuned and so lacks the scheduler's code. hci1 keeps its
    instances on Ceph, and the other compute hosts keep theirs on local disks.
    """
    cloud = Cloud.example(tmp_path_factory.mktemp("cloud"))
    cloud.write(OPERATORS_OVERLAYS | CEPH_OVERLAYS)
    use_local_storage(cloud)
    cloud.set("hosts", **{"nova-scheduler": {"hosts": dict.fromkeys(CONTROLLERS)}})
    cloud.set("group_vars/all", novatune_external_scheduler=True)
    cloud.set("group_vars/nova-scheduler", novatune_sysroot="{{ inventory_dir }}/../controller")
    cloud.set("host_vars/ctl2", enable_blazar=True, nova_scheduler_extra_volumes=["/srv:/srv:ro"])
    controller = FakeHost(cloud.root.parent / "controller", Machine({0: 8}, 1), None)
    scheduler_code.sync(controller.host(), gather(FleetIntent()), [])
    cloud.run("survey", "--limit", "ctl1,ctl2")
    cloud.run("configure")

    with socket.create_server((VIP, 0)) as listener:
        port = listener.getsockname()[1]
    settings = {
        "kolla_internal_vip_address": VIP,
        "prometheus_port": port,
        "prometheus_password": monitoring.PASSWORD,
        "nova_logging_debug": True,
        "openstack_service_workers": 2,
    }

    @functools.cache
    def with_release(release):
        work = tmp_path_factory.mktemp(release)
        output = genconfig(release, cloud, work, CONTROLLERS, COMPUTES, settings | CEPH_SETTINGS)
        return SimpleNamespace(
            cloud=cloud, output=output, controller=controller, prometheus=(VIP, port)
        )

    return with_release


@pytest.fixture(scope="session")
def deployment(deploy):
    return deploy(RELEASES[-1])


@pytest.fixture(scope="session")
def prometheus(deployment, tmp_path_factory):
    if not shutil.which("prometheus"):
        pytest.skip("prometheus is not installed")
    with monitoring.running(deployment, tmp_path_factory.mktemp("prometheus")) as exporters:
        yield exporters
