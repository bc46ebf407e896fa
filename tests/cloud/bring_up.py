"""Start the cloud's services in their order, as many at a time as that allows."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.cloud import deploy, nodes
from tests.cloud.api import URLS, Api, wait_for
from tests.cloud.nodes import COMPUTES, CTL1, NODES

_NOVA = [(node, service) for node in NODES.values() for service in deploy.services_of(node)]


@contextlib.contextmanager
def running_cloud(root):
    with nodes.booted(root):
        for node, service in _NOVA:
            deploy.write_conf(node, service)
        CTL1.run("set-up", "ceph-keys")
        _together(
            _control_plane,
            _ceph,
            partial(CTL1.run, "start", "rabbitmq"),
            *(partial(node.run, "set-up", "libvirt") for node in COMPUTES),
            *(partial(node.run, "start", "sshd") for node in NODES.values()),
        )
        _nova()
        yield


def _control_plane():
    CTL1.run("set-up", "mariadb")
    CTL1.run("start", "neutron")
    _together(_keystone, *(partial(CTL1.run, "set-up", p) for p in ("nova", "glance", "placement")))


def _keystone():
    CTL1.run("set-up", "keystone")
    api = Api()
    for kind, url in URLS.items():
        if kind != "identity":
            service = api("identity", "/services", {"service": {"type": kind, "name": kind}})
            endpoint = {"service_id": service["service"]["id"], "region_id": "RegionOne"}
            endpoint |= {"interface": "public", "url": url}
            api("identity", "/endpoints", {"endpoint": endpoint})


def _ceph():
    _together(*(partial(node.run, "set-up", "ceph-mon") for node in COMPUTES))
    CTL1.run("set-up", "ceph-mgr")
    _together(*(partial(node.run, "set-up", "ceph-osd") for node in COMPUTES))
    CTL1.run("set-up", "ceph-pool")
    wait_for(_ceph_is_whole, "Ceph")


def _ceph_is_whole():
    status = json.loads(CTL1.run("ceph", "status", "--format", "json"))
    states = {state["state_name"] for state in status["pgmap"].get("pgs_by_state", ())}
    counts = len(status["quorum"]), status["osdmap"]["num_up_osds"]
    return status["mgrmap"]["available"] and counts == (3, 3) and states == {"active+clean"}


def _nova():
    _together(*(partial(node.run, "start", service) for node, service in _NOVA))
    api = Api()

    def all_have_reported():
        found = api("placement", "/resource_providers?resources=VCPU:1")["resource_providers"]
        return len(found) == len(COMPUTES)

    wait_for(all_have_reported, "the compute hosts")
    conf = "/etc/kolla/nova-api/nova.conf"
    CTL1.run("nova-manage", "--config-file", conf, "cell_v2", "discover_hosts")


def _together(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        for future in [pool.submit(call) for call in calls]:
            future.result()
