"""The files that show Open vSwitch with DPDK on a made-up machine."""

from plugins.module_utils.hardware.switch import KOLLAS_FILE


def polling_on(*cpus):
    threads = {f"/proc/700/task/{701 + cpu}/comm": f"pmd-c{cpu:02}/id:{cpu}" for cpu in cpus}
    return {"/proc/700/comm": "ovs-vswitchd", "/proc/700/task/700/comm": "ovs-vswitchd", **threads}


def kollas_file(mask):
    return {KOLLAS_FILE: f"[ovs]\novs_coremask = 0x1\npmd_coremask = {mask}\n"}
