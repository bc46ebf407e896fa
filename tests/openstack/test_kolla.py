"""What the real kolla-ansible makes of our overlays and an operator's."""

import json

import pytest

from plugins.module_utils import scheduler_code
from plugins.plugin_utils.base.filters import DEFAULT
from plugins.plugin_utils.kolla.overlays import OverlayTree, compute_files
from tests.openstack.genconfig import RELEASES

OURS = ["NUMATopologyFilter", "AggregateInstanceExtraSpecsFilter"]


@pytest.fixture(scope="module", params=RELEASES)
def deployment(request, deploy):
    return deploy(request.param)


def deployed(deployment, host, service):
    """Return the values of each option in the nova.conf that Kolla generated."""
    options, section = {}, None
    for line in (deployment.output / host / service / "nova.conf").read_text().splitlines():
        key, is_option, value = line.partition("=")
        if line.startswith("["):
            section = line[1:-1]
        elif is_option:
            options.setdefault((section, key.strip()), []).append(value.strip())
    return options


@pytest.mark.parametrize("host", ["pin3", "hci1", "plain1"])
def test_the_plans_options_come_last(deployment, host):
    options = deployed(deployment, host, "nova-compute")
    planned = deployment.cloud.plan["hosts"][host]["nova_options"]
    assert planned
    for section, values_by_key in planned.items():
        for key, values in values_by_key.items():
            if section != "glance":
                assert options[section, key][-len(values) :] == values
    assert options["DEFAULT", "resume_guests_state_on_host_boot"] == ["true"]


@pytest.mark.parametrize(
    ("host", "images_type", "volume", "has_ceph", "downloads"),
    [
        ("hci1", "rbd", "nova_compute", True, None),
        ("pin3", "raw", "/var/lib/nova", True, ["true"]),
        # Glance and Cinder are on Ceph, and Nova is not.
        ("plain1", "raw", "/var/lib/nova", True, ["true"]),
        ("plain2", "raw", "/var/lib/nova", False, ["false"]),
    ],
)
def test_local_storage_beside_ceph(deployment, host, images_type, volume, has_ceph, downloads):
    options = deployed(deployment, host, "nova-compute")
    assert options["libvirt", "images_type"] == [images_type]
    assert options.get(("glance", "enable_rbd_download")) == downloads
    volumes = json.loads((deployment.output / host / "volumes.json").read_text())
    assert f"{volume}:/var/lib/nova/" in volumes

    folder = deployment.output / host / "nova-compute"
    copied = json.loads((folder / "config.json").read_text())["config_files"]
    ceph_files = {file["dest"] for file in copied if file["dest"].startswith("/etc/ceph/")}
    assert len(ceph_files) == 2 * has_ceph
    assert all((folder / name.removeprefix("/etc/ceph/")).stat().st_size for name in ceph_files)
    if downloads == ["true"]:
        (conf,), (user,) = options["glance", "rbd_ceph_conf"], options["glance", "rbd_user"]
        assert ceph_files == {conf, f"/etc/ceph/ceph.client.{user}.keyring"}
        assert options["glance", "rbd_pool"] == ["images"]


def test_the_operators_last_line_is_not_glued_to_our_block(deployment):
    assert deployed(deployment, "pin3", "nova-compute")["libvirt", "rx_queue_size"] == ["1024"]


@pytest.mark.parametrize("host", ["pin3", "hci1", "plain1"])
def test_our_reader_agrees_with_kollas_merge(deployment, host):
    texts = {name: data.decode() for name, data in deployment.cloud.files("overlays").items()}
    merged = OverlayTree(texts).merge(compute_files(host), {})
    options = deployed(deployment, host, "nova-compute")
    keys = {(entry.section, entry.key) for file in merged.files for entry in file.entries}
    known = {key: merged.get(*key).entries for key in keys if not merged.get(*key).unknown}
    assert len(known) >= 3
    for key, entries in known.items():
        assert [entry.value for entry in entries] == options[key]


@pytest.mark.parametrize(
    ("host", "added"),
    [
        ("ctl1", [*OURS, "ExternalFilter"]),
        ("ctl2", ["BlazarFilter", *OURS, "ExternalFilter"]),
        ("ctl3", OURS),
    ],
)
def test_the_scheduler_keeps_its_filters_and_gets_ours(deployment, host, added):
    options = deployed(deployment, host, "nova-scheduler")
    assert options["filter_scheduler", "enabled_filters"][-1].split(",") == [*DEFAULT, *added]
    assert options["filter_scheduler", "host_subset_size"] == ["3"]
    available = " ".join(options.get(("filter_scheduler", "available_filters"), ()))
    assert all(
        (name in available) == (name in added) for name in ("BlazarFilter", "ExternalFilter")
    )


def test_our_classes_are_named_exactly_where_our_code_is_mounted(deployment):
    (version,) = scheduler_code.installed(deployment.controller.files)
    volumes = {
        host: json.loads((deployment.output / host / "volumes.json").read_text())
        for host in ("ctl1", "ctl2", "ctl3")
    }
    assert volumes["ctl1"][-1] == scheduler_code.volume(version)
    assert volumes["ctl2"][-2:] == ["/srv:/srv:ro", scheduler_code.volume(version)]
    assert "novatune" not in str(volumes["ctl3"])
    assert "novatune" not in (deployment.output / "ctl3/nova-scheduler/nova.conf").read_text()


def test_prometheus_gets_the_rules_as_they_are(deployment):
    folder = deployment.output / "ctl1/prometheus-server"
    ours = deployment.cloud.files()["overlays/prometheus/novatune.rules"]
    assert (folder / "novatune.rules").read_bytes() == ours
    assert "/etc/prometheus/novatune.rules" in (folder / "prometheus.yml").read_text()
