"""PCI devices behind an emulated IOMMU. These tests only read, so they may run first."""

import json
import posixpath

import pytest

from tests.guest.control import TESTINFRA_HOSTS
from tests.guest.vm import RUN
from tests.support.planning import plan

SPARE = "0000:00:10.0"

testinfra_hosts = TESTINFRA_HOSTS
pytestmark = pytest.mark.usefixtures("host")


@pytest.fixture(scope="module")
def survey():
    return json.loads((RUN / "novatune/survey/guest.json").read_text())


def test_the_spare_device_is_found_with_its_group_and_offered(host, survey):
    group = host.check_output("readlink /sys/bus/pci/devices/%s/iommu_group", SPARE)
    about = survey["pci"]["devices"][SPARE].split()
    assert {"id=1b36:0005", f"group={posixpath.basename(group)}"} <= set(about)
    assert SPARE not in survey["pci"]["needed"]
    assert f'"address": "{SPARE}"' in (RUN / "config/nova/guest/nova-compute.conf").read_text()
    assert '"name": "spare"' in (RUN / "config/nova/nova-api.conf").read_text()


@pytest.mark.parametrize(
    ("ids", "folder", "why"),
    [
        ("1af4:1001", "/sys/class/block/vda", "has a disk that is mounted on /."),
        ("1b36:0010", "/sys/class/nvme/nvme0", "has a disk that is in use"),
        ("1af4:1000", "/sys/class/net/en*", "is the network card en"),
    ],
)
def test_what_the_host_needs_is_refused(host, survey, ids, folder, why):
    address = host.check_output(f"realpath {folder}").split("/")[4]
    refusal = plan(survey, pci_devices=[{"name": "taken", "id": ids}])
    assert f"{address}, which {why}" in refusal.message("error", "pci-device-needed")
