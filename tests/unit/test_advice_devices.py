"""The remedies for PCI devices."""

import json

import pytest

from plugins.plugin_utils.base.filters import DEFAULT, PCI
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE
from tests.support.advice import Cloud
from tests.support.pci import A100, GPUS, Card
from tests.support.planning import SHARED_FILE

ENTRY = {"name": "a100", "id": A100}
IDS = {"vendor_id": "10de", "product_id": "20b5"}


@pytest.fixture
def cloud():
    cloud = Cloud()
    cloud.machine(cards=GPUS)
    cloud.set(pci_devices=[ENTRY])
    return cloud


def by_hand(cloud, alias, file="nova.conf"):
    cloud.set(pci_devices=None)
    cloud.write(
        "filter_scheduler", f"enabled_filters = {','.join((*DEFAULT, PCI))}", file=SCHEDULER_FILE
    )
    cloud.write(
        "pci", f"device_spec = {json.dumps(IDS)}", f"alias = {json.dumps(alias)}", file=file
    )


def test_a_survey_without_devices(cloud):
    cloud.machine(cards=None)
    with cloud.advised("pci-unknown", "Run novatune.compute.survey"):
        cloud.machine(cards=GPUS)


def test_an_address_that_has_shifted(cloud):
    cloud.set(pci_devices=[ENTRY | {"addresses": ["0000:3c:00.0"]}])
    with cloud.advised("pci-device-missing", rf"It has {A100} at (\S+),") as address:
        cloud.set(pci_devices=[ENTRY | {"addresses": [address]}])


def test_a_device_that_the_host_needs(cloud):
    cloud.machine(cards=(*GPUS, Card("0000:01:00.0", console=True)))
    with cloud.advised("pci-device-needed", r"`addresses: (.*)`") as addresses:
        cloud.set(pci_devices=[ENTRY | {"addresses": addresses}])


def test_a_group_that_another_driver_holds(cloud):
    gpu = Card("0000:3b:00.0", group=7)
    cloud.machine(cards=(gpu, Card("0000:3b:00.1", "10de:1aef", group=7, driver="snd_hda_intel")))
    with cloud.advised("pci-group-shared", r"set-override (\S+) (\S+)`") as (address, driver):
        cloud.machine(cards=(gpu, Card(address, "10de:1aef", group=7, driver=driver)))


def test_an_alias_that_the_api_lacks(cloud):
    alias = {"name": "a100", **IDS, "device_type": "type-PF"}
    by_hand(cloud, alias, SHARED_FILE)
    with cloud.advised("pci-alias-differs", r"the same line in (\S+),") as file:
        cloud.write("pci", f"alias = {json.dumps(alias)}", file=file)


def test_an_alias_that_gets_no_card_with_sr_iov(cloud):
    by_hand(cloud, {"name": "a100", **IDS})
    with cloud.advised("pci-line-unmatched", r"Write (.*) in it") as pair:
        by_hand(cloud, {"name": "a100", **IDS, **json.loads(f"{{{pair}}}")})


def test_an_iommu_that_is_switched_off_and_then_waits_for_the_reboot(cloud):
    cloud.machine(iommu=False)
    cloud.set(kernel_args=["intel_iommu=off"])
    with cloud.advised("iommu-off", "has intel_iommu=off. Remove that", then=["iommu-pending"]):
        cloud.set(kernel_args=[])
    with cloud.advised("iommu-pending", "run tune, reboot the host and run site"):
        cloud.machine(iommu=True)
        cloud.boot_entry(ours=cloud.plan().tuning.kernel_args, booted=True)


@pytest.mark.parametrize("file", ["nova.conf", SHARED_FILE])
@pytest.mark.parametrize(
    ("line", "code", "place"),
    [
        ('device_spec = {"address": "zz"}', "nova-option-invalid", r"\((\S+)\)"),
        ('alias = {"name": "b", "device_type": "PF"}', "nova-option-invalid", r"\((\S+)\)"),
        ('device_spec = {"vendor_id": "8086"}', "pci-device-needed", r"(\S+) offers"),
        ('device_spec = {"vendor_id": "15b3"}', "pci-line-unmatched", r"(\S+) offers"),
    ],
)
def test_a_line_that_our_block_repeats_is_named_where_it_was_written(
    cloud, file, line, code, place
):
    cloud.write("pci", line, file=file)
    with cloud.advised(code, place) as named:
        assert named == f"{file}:2"
        cloud.remove_line(named)


def test_a_line_that_offers_what_the_addresses_leave_out(cloud):
    cloud.write("pci", f"device_spec = {json.dumps(IDS)}")
    cloud.set(pci_devices=[ENTRY | {"addresses": [gpu.address for gpu in GPUS[1:]]}])
    with cloud.advised("pci-line-wider", rf"leaves out {GPUS[0].address}, but (\S+)") as place:
        cloud.remove_line(place)
    assert len(cloud.plan().host.planned.offered) == 3
