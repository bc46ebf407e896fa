"""Made-up PCI devices, as sysfs shows them."""

from dataclasses import dataclass

from plugins.module_utils.hardware.pci import DEVICES

A100, NVME, NIC = "10de:20b5", "144d:a80a", "8086:159b"
_CLASSES = {A100: "0302", NVME: "0108", NIC: "0200"}


class Link(str):
    """Among a machine's files, a symbolic link to this absolute name."""


@dataclass(frozen=True)
class Card:
    address: str
    id: str = A100
    node: int = 0
    group: int | None = None
    """By default, one of its own."""
    driver: str | None = None
    sriov: bool = False
    parent: str | None = None
    pci_class: str | None = None
    disk: str | None = None
    interface: str | None = None
    console: bool = False

    @property
    def folder(self):
        return f"/sys/devices/pci0000:00/{self.address}"

    def files(self, group):
        vendor, product = self.id.split(":")
        own = {
            "vendor": f"0x{vendor}",
            "device": f"0x{product}",
            "class": f"0x{self.pci_class or _CLASSES.get(self.id, '1200')}00",
            "numa_node": self.node,
            "iommu_group": group is not None and Link(f"/sys/kernel/iommu_groups/{group}"),
            "driver": bool(self.driver) and Link(f"/sys/bus/pci/drivers/{self.driver}"),
            "sriov_totalvfs": self.sriov and 16,
            "physfn": bool(self.parent) and Link(f"/sys/devices/pci0000:00/{self.parent}"),
            "boot_vga": self.console and 1,
        }
        files = {f"{self.folder}/{name}": text for name, text in own.items() if text is not False}
        for kind, name in (("block", self.disk), ("net", self.interface)):
            if name:
                files[f"{self.folder}/{kind}/{name}/uevent"] = ""
                files[f"/sys/class/{kind}/{name}"] = Link(f"{self.folder}/{kind}/{name}")
        return files | {f"{DEVICES}/{self.address}": Link(self.folder)}


BOARD = (
    Card("0000:00:17.0", "8086:a182", pci_class="0106", driver="ahci", disk="sda"),
    Card("0000:03:00.0", "1a03:2000", pci_class="0300", driver="ast", console=True),
    Card("0000:18:00.0", NIC, driver="ice", sriov=True, interface="eno1"),
)
"""What every server has, and needs."""
GPUS = tuple(
    Card(f"0000:{bus}:00.0", node=node, sriov=True)
    for bus, node in (("3b", 0), ("5e", 0), ("af", 1), ("d8", 1))
)


def pci_files(cards, iommu):
    files = {
        "/proc/mounts": "/dev/sda / ext4 rw 0 0",
        "/proc/net/route": "Iface\tDestination\neno1\t00000000",
    }
    for number, card in enumerate((*BOARD, *cards)):
        group = 100 + number if card.group is None else card.group
        files |= card.files(group if iommu else None)
    return files


def hostdev(address):
    """For a Domain's `devices`."""
    parts = zip(
        ("domain", "bus", "slot", "function"), address.replace(".", ":").split(":"), strict=True
    )
    source = " ".join(f"{name}='0x{number}'" for name, number in parts)
    return (
        f"<hostdev mode='subsystem' type='pci' managed='yes'><source><address {source}/></source>"
        "<address type='pci' domain='0x0000' bus='0x00' slot='0x05' function='0x0'/></hostdev>"
    )
