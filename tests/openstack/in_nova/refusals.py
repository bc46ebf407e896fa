"""Both sides of the start-up checks, on generated overlays: we object exactly if Nova stops.

The host's sysfs, users and multipathd are stand-ins. What only they decide is made to succeed.
"""

import json
import logging
import os
import random
import re
from collections import Counter
from dataclasses import replace
from unittest import mock

import nova.conf
from nova import context, objects
from nova.compute import manager, pci_placement_translator
from nova.pci import request as pci_request
from nova.pci import whitelist
from nova.virt.libvirt import host as libvirt_host

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.host.surveys import from_document
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.planner.nova_checks import check_startup
from plugins.plugin_utils.planner.nova_rules import rules_for
from tests.openstack.in_nova.stack import HOST, Stack
from tests.support.machines import CPU, Machine

COUNT = int(os.environ.get("OVERLAYS", "400"))
MACHINE = Machine({0: 16, 1: 16}, 2)
GPU = {"vendor_id": "10de", "product_id": "20b5"}
ON_OFF = ["true"] * 8 + ["False", "no"] * 2 + ["ture", ""]


def pci(*objects):
    return [json.dumps(one) for one in objects]


SPECS = [
    *pci(GPU, [GPU, {}], {"devname": "eth9"}, {"vendor_id": "0x10de"}, {"address": {"bus": "3."}}),
    *pci(
        *({"address": a} for a in ("0000:3b:00.0", "*:3b:*.*", "3b:20.0", "0:0:0:0", "3b:0.8", 5))
    ),
    *pci({"vendor_id": 10}, {"product_id": "12345"}, {"address": {"bus": "("}}, [[GPU]], 7),
    *pci({"address": "3b:00.0", "devname": "eth9"}, {"managed": "maybe"}, {"managed": False}),
    *pci({"one_time_use": "yes"}, {"vendor": "misspelt"}),
    "{'vendor_id': '10de'}",
    "",
]
ALIASES = [
    *pci(*({"name": "a", **GPU, "device_type": kind} for kind in ("type-PF",) * 3 + ("type-VF",))),
    *pci(*({"name": "a", **GPU, **more} for more in ({}, {"numa_policy": "socket"}, {"x": "1"}))),
    *pci({"name": "b", "resource_class": "GPU"}, {"name": "c", **GPU, "live_migratable": "so"}),
    *pci(GPU, [{"name": "d", **GPU}], {"name": "e", **GPU, "vendor_id": "0x10de"}),
]
SETS = {
    "compute cpu_shared_set": ["1,5"] * 8 + ["1-2", "1,^1", "1 # guests", "", "9"],
    "compute cpu_dedicated_set": ["2-3,6-7"] * 8 + ["0", "2-8", "", "3-2"],
}
# Options that depend on each other come together, or few overlays would have both.
TOPICS = [
    SETS | {"DEFAULT reserved_host_cpus": ["0", "0", "1", "1", "-1", "x"]},
    SETS | {"DEFAULT vcpu_pin_set": ["1-3", ""], "DEFAULT reserved_host_cpus": ["1"]},
    {"DEFAULT reserved_huge_pages": [f"node:0,size:{s},count:1" for s in ("1GB", "1G", "2048")]},
    *[
        {
            "compute cpu_dedicated_set": ["2-3,6-7"] * 4 + ["0", "0,2"],
            "libvirt cpu_power_management": ON_OFF,
            "libvirt cpu_power_management_strategy": ["governor"] * 6 + ["cpu_state"] * 3 + [""],
            "libvirt cpu_power_governor_low": ["powersave"] * 3 + ["slow"],
            "libvirt cpu_power_governor_high": ["performance"] * 3 + ["fast"],
        }
    ]
    * 3,
    {
        "libvirt file_backed_memory": ["1048576"] * 6 + ["0", "1T"],
        "DEFAULT reserved_host_memory_mb": ["0", "0", "0", "4096"],
        "DEFAULT ram_allocation_ratio": ["1.0", "1", "1", "1.5", "", "1,0"],
        "libvirt virt_type": ["kvm", "qemu", "lxc"],
    },
    {
        "libvirt cpu_mode": ["custom"] * 4 + ["host-model", "none", "Custom", ""],
        "libvirt cpu_models": ["Penryn", "penryn,Penryn", ""],
        "libvirt virt_type": ["kvm"] * 4 + ["lxc", "xen"],
    },
    {"libvirt cpu_mode": ["custom", "host-passthrough"], "libvirt cpu_model": ["Penryn"]},
    {"libvirt live_migration_tunnelled": ON_OFF, "libvirt live_migration_with_native_tls": ON_OFF},
    {"libvirt images_type": ["rbd", "rbd", "raw", "zfs", ""], "DEFAULT force_raw_images": ["no"]},
    {"libvirt volume_enforce_multipath": ON_OFF, "libvirt volume_use_multipath": ["on", "off"]},
    {"libvirt swtpm_enabled": ON_OFF, "libvirt virt_type": ["kvm", "lxc"]},
    {
        "compute max_disk_devices_to_attach": ["-1", "0", "8", "-2"],
        "glance enable_rbd_download": ON_OFF,
    },
    {"libvirt pmem_namespaces": ["4G:a|b", "4G:a,8G:b", "a", "4G:a,8G:a", "4G:", ""]},
    {
        "devices enabled_mdev_types": ["nv-1", "nv-1,nv-2"],
        "mdev_nv-1 device_addresses": ["0000:84:00.0"] * 3 + ["84:00.0", "pci_0000_84_00_0"],
        "mdev_nv-2 device_addresses": ["0000:84:00.0", "0000:85:00.0"],
        "mdev_nv-1 mdev_class": ["CUSTOM_A"] * 3 + ["gpu"],
        "mdev_nv-2 max_instances": ["2", "2", "0"],
    },
    *[{"pci device_spec": SPECS, "pci report_in_placement": ["true", "false"]}] * 2,
    {"pci passthrough_whitelist": SPECS},
    *[{"pci alias": ALIASES, "filter_scheduler pci_in_placement": ["true", "false"]}] * 2,
]
# What Kolla's own template gives, so that nothing is unknown.
KOLLAS = {"libvirt images_type": ["default"], "libvirt volume_use_multipath": ["true"]}


def random_overlay(rng):
    lines = dict(KOLLAS)
    for topic in rng.sample(TOPICS, rng.choice([1, 1, 1, 2])):
        for name, values in topic.items():
            if rng.random() < 0.85:
                lines[name] = rng.choices(values, k=rng.randint(1, 2) if "alias" in name else 1)
    return "".join(
        "[{}]\n{} = {}\n".format(*name.split(), value) for name in lines for value in lines[name]
    )


def random_machine(rng, text):
    governors = dict.fromkeys(MACHINE.cpus, "schedutil")
    governors = rng.choice(
        [governors, governors, {}, governors | {3: "powersave"}, {2: "ondemand"}]
    )
    # Once Nova has brought an offline CPU back, it has a governor that no survey can see.
    uniform = len(set(governors.values())) < 2 and len(governors) != 1
    offline = rng.choice([(), (), (), (5,), (7,)]) if uniform and "_set" in text else ()
    extra = {f"{CPU}/cpu{n}/cpufreq/scaling_governor": name for n, name in governors.items()}
    return replace(MACHINE, offline=frozenset(offline), extra=extra)


class Refusals(Stack):
    def test_we_object_exactly_if_nova_stops(self):
        self.start(MACHINE, "")
        self.stand_in_for_the_host()
        rng, verdicts, said, wrong = random.Random(14), Counter(), set(), []
        for _ in range(COUNT):
            text = random_overlay(rng)
            machine = random_machine(rng, text)
            findings = Findings(HOST)
            merged = OverlayTree({"nova.conf": text}).merge(["nova.conf"], {})
            survey = from_document(machine.survey())
            check_startup(merged, survey, findings, {"nova_libvirt_cpu_mode": ""})
            fault = self.fault_at_start(machine, text)
            if bool(fault) != bool(findings.items):
                wrong.append(f"{text}offline: {machine.offline}\n{fault!r}\n{findings.items}\n")
            verdicts[bool(fault)] += 1
            said.update(finding.text for finding in findings.items)
        assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(wrong[:20])
        assert min(verdicts[True], verdicts[False]) > COUNT / 4, verdicts
        for rule in rules_for(survey):
            words = rule.fault.format(*(f"{row.name} @" for row in rule.tests), may="")
            pattern = re.escape(words).replace("@", r"\(.*\)")
            assert any(re.match(pattern, text) for text in said), f"never tried: {words}"

    def stand_in_for_the_host(self):
        def read(path):
            if f"/sys/{path.removeprefix('/sys/')}" not in self.files:
                raise nova.exception.FileNotFound(file_path=path)
            return self.files[f"/sys/{path.removeprefix('/sys/')}"]

        def write(path, data):
            read(path)
            if "governor" in path and data not in ("performance", "powersave"):
                raise OSError("Invalid argument")
            self.files[f"/sys/{path.removeprefix('/sys/')}"] = data

        driver, uuid = "nova.virt.libvirt.driver", self.compute_rp_uuids[HOST]
        connection = self.computes[HOST].driver._host.get_connection()
        for target, stand_in in {
            "nova.pci.utils.is_physical_function": lambda *_: False,
            "nova.virt.libvirt.host.Host.get_connection": lambda _: connection,
            "nova.virt.node.get_local_node_uuid": lambda: uuid,
            "nova.virt.node.read_local_node_uuid": lambda: uuid,
            "nova.filesystem.read_sys": read,
            "nova.filesystem.write_sys": write,
            "nova.privsep.sys_admin_pctxt.client_mode": False,
            "nova.virt.libvirt.host.Host.supports_vtpm": True,
            "nova.virt.libvirt.host.Host.get_available_cpus": lambda _: MACHINE.cpus,
            f"{driver}.pwd": mock.Mock(),
            f"{driver}.grp": mock.Mock(),
            f"{driver}.linuxscsi": mock.Mock(),
            f"{driver}.LibvirtDriver._get_vpmems_on_host": lambda _: {n: mock.Mock() for n in "ab"},
        }.items():
            patcher = mock.patch(target, stand_in)
            patcher.start()
            self.addCleanup(patcher.stop)

    def fault_at_start(self, machine, text):
        """Go through what the service does, less its messaging and its writes to Placement."""
        self.files = machine.files()
        libvirt_host.Host.get_online_cpus.return_value = machine.cpus - machine.offline
        for name in ("mdev_nv-1", "mdev_nv-2"):  # Nova adds these sections as it meets them.
            nova.conf.CONF._groups.pop(name, None)
        pci_request.get_alias_from_config.cache_clear()
        service = objects.Service.get_by_compute_host(context.get_admin_context(), HOST)
        try:
            self.load(text)
            compute = manager.ComputeManager(host=HOST)
            compute.init_host(service)
            # With these two Nova stays up, but never reports its host.
            compute.driver._get_vcpu_available()
            compute.driver._get_pcpu_available()
            if nova.conf.CONF.pci.report_in_placement:
                specs = whitelist.Whitelist(nova.conf.CONF.pci.device_spec).specs
                pci_placement_translator.ensure_no_dev_spec_with_devname(specs)
            nova.conf.CONF.log_opt_values(logging.getLogger("unheard"), logging.NOTSET)
        except (Exception, SystemExit) as error:
            return error
        return None
