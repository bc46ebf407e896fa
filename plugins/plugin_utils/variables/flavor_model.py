"""Declared flavors and images, with their intent already in Nova's words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

Specs = Mapping[str, str]

# Each word of intent, and its key: `hw:KEY` on a flavor and `hw_KEY` on an image.
IMAGE_INTENT = {
    "cpu_policy": "cpu_policy",
    "thread_policy": "cpu_thread_policy",
    "page_size": "mem_page_size",
    "numa_nodes": "numa_nodes",
}
FLAVOR_INTENT = {
    **IMAGE_INTENT,
    "dedicated_mask": "cpu_dedicated_mask",
    "emulator_threads": "emulator_threads_policy",
}
DEVICES_KEY = "pci_passthrough:alias"
DEVICE_NAME = re.compile(r"\w[\w.-]{0,63}", re.ASCII)
PCI_POLICIES = ("required", "legacy", "socket", "preferred")
AGGREGATE_SCOPE = "aggregate_instance_extra_specs:"


@dataclass(frozen=True)
class Flavor:
    name: str
    vcpus: int
    ram: int
    """In MiB, like `swap`. The disks are in GiB."""
    disk: int | None = None
    ephemeral: int | None = None
    swap: int | None = None
    id: str | None = None
    is_public: bool | None = None
    description: str | None = None
    extra_specs: tuple[tuple[str, str | None], ...] = ()
    """None asks for the key to be absent."""

    @property
    def specs(self) -> dict[str, str]:
        return {key: value for key, value in self.extra_specs if value is not None}


@dataclass(frozen=True)
class Image:
    name: str | None = None
    id: str | None = None
    properties: tuple[tuple[str, str], ...] = ()
    flavors: tuple[str, ...] | None = None
    """The declared flavors that it must boot with. None means all."""

    @property
    def label(self) -> str:
        return self.name or self.id or ""

    def is_for(self, flavor: str) -> bool:
        return self.flavors is None or flavor in self.flavors
