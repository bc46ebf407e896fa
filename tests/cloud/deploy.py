"""Kolla's part: merge the overlays into a service's nova.conf, and restart it if that changed."""

import configparser
import io
import sys
from pathlib import Path

import jinja2

from tests.cloud.nodes import CTL1, NODES

ON_CEPH = ("cmp1", "cmp2")
TEMPLATE = Path(__file__).with_name("nova.conf.j2")


def services_of(node):
    return ["nova-api", "nova-conductor", "nova-scheduler"] if node == CTL1 else ["nova-compute"]


def write_conf(node, service, overlays=None):
    """Return whether it changed."""
    jinja = jinja2.Environment()
    # Kolla's other switches are undefined here, and so off.
    jinja.filters["bool"] = bool
    facts = {"service": service, "address": node.address, "nova_backend_ceph": node.name in ON_CEPH}
    names = (f"nova/{service}.conf", f"nova/{node.name}/{service}.conf") if overlays else ()
    merged = configparser.ConfigParser(interpolation=None, strict=False, default_section="")
    for source in (TEMPLATE, *(overlays / name for name in names)):
        if source.exists():
            merged.read_string(jinja.from_string(source.read_text()).render(facts))
    merged.write(text := io.StringIO())

    path = node.path(f"/etc/kolla/{service}/nova.conf")
    if path.exists() and path.read_text() == text.getvalue():
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text.getvalue())
    return True


def deploy(node, overlays):
    for service in services_of(node):
        if write_conf(node, service, overlays):
            node.run("stop", service)
            node.run("start", service)


if __name__ == "__main__":
    deploy(NODES[sys.argv[1]], Path(sys.argv[2]))
