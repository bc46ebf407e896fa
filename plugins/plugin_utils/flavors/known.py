"""The extra specs and image properties of Nova 29 to 34, and the values that each takes."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ..variables.flavor_model import AGGREGATE_SCOPE
from .traits import RESOURCE_CLASSES, TRAITS


class Values(NamedTuple):
    wording: str
    allow: Callable[[str], object]


def _words(text: str) -> Values:
    words = text.split()
    return Values(" or ".join(filter(None, (", ".join(words[:-1]), words[-1]))), words.__contains__)


def _number(least: float = -math.inf, most: float = math.inf) -> Values:
    def allow(value: str) -> bool:
        with suppress(ValueError):
            return least <= int(value) <= most
        return False

    limits = f" from {least}" if least > -math.inf else ""
    return Values(f"a whole number{limits}" + (f" to {most}" if most < math.inf else ""), allow)


def _like(example: str, pattern: str) -> Values:
    return Values(f"it like {example}", re.compile(pattern).fullmatch)


def _each(values: Values, names: str, prefix: str = "") -> dict[str, Values]:
    return {prefix + name: values for name in names.split()}


TRUE = ("1", "t", "true", "on", "y", "yes")
_FALSE = ("0", "f", "false", "off", "n", "no")
_SWITCH = Values("true or false", lambda value: value.strip().lower() in (*TRUE, *_FALSE))
_ANY = Values("anything", lambda _: True)
VCPUS = _like("2-3,5", r"\^?\d+(-\d+)?(,\^?\d+(-\d+)?)*")

# `hw:KEY` on a flavor, and `hw_KEY` on an image. N stands for a NUMA node of the guest.
_ON_BOTH = {
    **_each(_SWITCH, "boot_menu ephemeral_encryption locked_memory mem_encryption pmu"),
    **_each(_SWITCH, "vif_multiqueue_enabled virtio_packed_ring"),
    **_each(_number(1), "sockets cores threads max_sockets max_cores max_threads", "cpu_"),
    **_each(_number(1), "numa_nodes numa_mem.N maxphysaddr_bits"),
    **_each(VCPUS, "cpu_realtime_mask numa_cpus.N"),
    "cpu_policy": _words("shared dedicated mixed"),
    "cpu_thread_policy": _words("prefer isolate require"),
    "ephemeral_encryption_format": _words("plain luks luksv2"),
    "maxphysaddr_mode": _words("passthrough emulate"),
    "mem_encryption_model": _words("amd-sev amd-sev-es amd-sev-snp intel-tdx"),
    "mem_page_size": _like("large or 2MB", r"small|large|any|\d+([kKMGT]i?)?(B|b|bit)?"),
    "pci_numa_affinity_policy": _words("required preferred legacy socket"),
    "redirected_usb_ports": _number(0, 15),
    "serial_port_count": _number(0),
    "sound_model": _words("sb16 es1370 pcspk ac97 ich6 ich9 usb virtio"),
    "tpm_model": _words("tpm-tis tpm-crb"),
    "tpm_version": _words("1.2 2.0"),
    "usb_model": _words("none nec-xhci qemu-xhci"),
    "viommu_model": _words("intel smmuv3 virtio auto"),
    "watchdog_action": _words("none pause poweroff reset disabled"),
}
VMWARE = {
    **_each(_ANY, "hw_version storage_policy", "vmware:"),
    **{
        f"quota:{resource}_{name}": values
        for resource in ("cpu", "memory", "disk_io", "vif")
        for name, values in (
            ("limit", _number(0)),
            ("reservation", _number()),
            ("shares_level", _words("low normal high custom")),
            ("shares_share", _number(0)),
        )
    },
}
_CAPABILITIES = (
    "aggregates cell_uuid cpu_allocation_ratio current_workload disk_allocation_ratio "
    "disk_available_least disk_mb_used failed_builds free_disk_gb free_disk_mb free_ram_mb host "
    "host_ip hypervisor_hostname hypervisor_type hypervisor_version id local_gb local_gb_used "
    "mapped memory_mb memory_mb_used num_instances num_io_ops ram_allocation_ratio running_vms "
    "service_id total_usable_disk_gb total_usable_ram_mb updated uuid vcpus vcpus_total vcpus_used"
)
_WITH_PARTS = (
    "cpu_info instances limits metrics nodename numa_topology pci_device_pools pci_stats stats "
    "supported_hv_specs supported_instances"
)
SPECS = {
    **{f"hw:{key}": values for key, values in _ON_BOTH.items()},
    **_each(_SWITCH, "hw:cpu_realtime hw:hide_hypervisor_id hide_hypervisor_id hw_rng:allowed"),
    **_each(_number(0), "hw_rng:rate_bytes hw_rng:rate_period hw_video:ram_max_mb"),
    **_each(_number(0), "cpu_shares cpu_period", "quota:"),
    **_each(_number(0), "read_bytes_sec write_bytes_sec total_bytes_sec", "quota:disk_"),
    **_each(_number(0), "read_iops_sec write_iops_sec total_iops_sec", "quota:disk_"),
    **_each(_number(0), "average peak burst", "quota:vif_inbound_"),
    **_each(_number(0), "average peak burst", "quota:vif_outbound_"),
    **_each(_ANY, f"{_CAPABILITIES} {_WITH_PARTS}", "capabilities:"),
    **{f"resources:{name}": _number() for name in (*RESOURCE_CLASSES, "CUSTOM_NAME")},
    **{f"trait:{name}": _words("required forbidden") for name in (*TRAITS, "CUSTOM_NAME")},
    **VMWARE,
    f"{AGGREGATE_SCOPE}KEY": _ANY,
    "accel:device_profile": _ANY,
    "group_policy": _words("isolate none"),
    "hw:cpu_dedicated_mask": VCPUS,
    "hw:emulator_threads_policy": _words("share isolate"),
    "hw:pmem": _like("SMALL,LARGE", r"(?a)\w+(,\w+)*,?"),
    "hw:tpm_secret_security": _words("user host deployment"),
    "os:secure_boot": _words("required disabled"),
    "pci_passthrough:alias": _like("gpu:1,nic:2", r"[^:]+:\d+(\s*,[^:]+:\d+)*"),
    "quota:cpu_quota": _number(),
}
SCOPES = tuple(sorted({key.partition(":")[0] for key in SPECS if ":" in key}))

_BUSES = _words("virtio scsi sata ide usb fdc xen lxc uml")
PROPERTIES = {
    **{f"hw_{key}": values for key, values in _ON_BOTH.items()},
    **_each(_SWITCH, "firmware_stateless ipxe_boot qemu_guest_agent time_hpet", "hw_"),
    **_each(_BUSES, "cdrom_bus disk_bus floppy_bus rescue_bus", "hw_"),
    **_each(_number(), "device_id video_ram", "hw_"),
    **_each(_ANY, "architecture emulation_architecture machine_type vm_mode", "hw_"),
    **_each(_ANY, "auto_disk_config disk_type ephemeral_encryption_secret_uuid", "hw_"),
    "hw_firmware_type": _words("uefi bios"),
    "hw_input_bus": _words("usb virtio"),
    "hw_pointer_model": _words("usbtablet"),
    "hw_rescue_device": _words("cdrom disk floppy fs lun"),
    "hw_rng_model": _words("virtio"),
    "hw_scsi_model": _words(
        "virtio-scsi buslogic ibmvscsi lsilogic lsisas1068 lsisas1078 vmpvscsi"
    ),
    "hw_video_model": _words("virtio bochs cirrus gop none qxl vga vmvga xen"),
    "hw_vif_model": _words(
        "virtio e1000 e1000e igb lan9118 ne2k_pci netfront pcnet rtl8139 spapr-vlan sriov vmxnet "
        "vmxnet3"
    ),
    "img_config_drive": _words("optional mandatory"),
    "img_hide_hypervisor_id": _SWITCH,
    "os_require_quiesce": _SWITCH,
    "os_secure_boot": _words("required disabled optional"),
    **{key: values for key, values in SPECS.items() if key.startswith("trait:")},
}
# The first release that reads each of the `hw` keys that Nova 29 lacks.
SINCE = {
    "firmware_stateless": 30,
    **dict.fromkeys(("mem_encryption_model", "redirected_usb_ports"), 32),
    **dict.fromkeys(("sound_model", "usb_model"), 32),
    "tpm_secret_security": 33,
}
GROUPED = re.compile(r"(resources|trait)([a-zA-Z0-9_-]{0,64}):(.*)")


def entry(key: str) -> str:
    """The key as the tables have it: without what its author chooses, such as a request group."""
    if match := GROUPED.fullmatch(key):
        return f"{match[1]}:{re.sub(r'^CUSTOM_[A-Z0-9_]+$', 'CUSTOM_NAME', match[3])}"
    if match := re.fullmatch(r"(capabilities:(\w+))(:\w+)+", key):
        return match[1] if match[2] in _WITH_PARTS.split() else key
    if key.removeprefix(AGGREGATE_SCOPE) not in (key, ""):
        return f"{AGGREGATE_SCOPE}KEY"
    return re.sub(r"\.\d+$", ".N", key.replace(".N", ".n"))
