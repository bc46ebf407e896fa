"""Nova's API, conductor, scheduler, Placement and libvirt driver in one process.

Only libvirt itself is Nova's own fake, which here shows one of our made-up machines.
"""

import functools
import os
import re
import sys
import threading
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import fixtures
import nova.conf
from nova.tests.fixtures import libvirt as fake_libvirt
from nova.tests.functional.libvirt import base
from nova.virt.libvirt import host as libvirt_host

HOST = "cmp1"
# What a driver reads again each time, and hosts differ in.
PER_HOST = (
    ("cpu_dedicated_set", "compute"),
    ("cpu_shared_set", "compute"),
    ("vcpu_pin_set", None),
    ("reserved_host_cpus", None),
    ("reserved_host_memory_mb", None),
)


def generated(host, service):
    """Return the tuning options of Kolla's nova.conf. The rest name services not here."""
    tuning = re.compile(r"\[|reserved_|vcpu_pin_set|cpu_\w+_set|\w+_filters|weight_classes")
    text = Path(os.environ["KOLLA_OUTPUT"], host, service, "nova.conf").read_text()
    plugin = re.search(r"^\[external_scheduler\]\n(.+\n)+", text, re.MULTILINE)
    return "".join(filter(tuning.match, text.splitlines(keepends=True))) + (
        plugin[0] if plugin else ""
    )


class Stack(base.ServersTestBase):
    ADMIN_API = True
    microversion = "2.95"
    scheduler_conf = ""
    _one_driver = threading.Lock()

    def load(self, text):
        path = Path(self.useFixture(fixtures.TempDir()).path, "nova.conf")
        path.write_text(text)
        nova.conf.CONF([], project="nova", default_config_files=[str(path)], default_config_dirs=[])

    def _setup_services(self):
        # Nova's tests look for this file in a source tree.
        self.flags(api_paste_config=f"{sys.prefix}/etc/nova/api-paste.ini", group="wsgi")
        self.flags(ram=-1, cores=-1, group="quota")
        super()._setup_services()

    def _setup_scheduler_service(self):
        self.load(self.scheduler_conf)
        return self.start_service("scheduler")

    def _get_connection(self, host_info=None, *_, **__):
        """Nova's own helper takes no host with 16 CPUs or more."""
        return fake_libvirt.Connection(
            "qemu:///system",
            version=fake_libvirt.FAKE_LIBVIRT_VERSION,
            hv_version=fake_libvirt.FAKE_QEMU_VERSION,
            host_info=host_info,
            hostname=self._starting,
        )

    def start(self, machine, conf, name=HOST):
        self._starting = name
        self.load(conf)
        pools = []
        for node in machine.node_gib:
            huge = [(size, machine.pools.get((node, size), 0)) for size in machine.page_sizes_kb]
            small = (machine.mem_kb(node) - sum(size * count for size, count in huge)) // 4
            pools.append(fake_libvirt.create_mempages([(4, small), *huge]))
        info = fake_libvirt.HostInfo(
            cpu_nodes=len(machine.node_gib),
            cpu_sockets=1,
            cpu_cores=machine.cores_per_node,
            cpu_threads=machine.threads,
            kB_mem=sum(map(machine.mem_kb, machine.node_gib)),
            mempages=pools,
        )
        info.kB_mem //= 1024  # The fake hands this to Nova as MiB.
        for cell in info.numa_topology.cells:
            threads = [(cpu, core) for core in machine.cores[cell.id] for cpu in sorted(core)]
            for fake, (cpu, core) in zip(cell.cpus, threads, strict=True):
                fake.id, fake.siblings = cpu, set(core)
        online = machine.cpus - machine.offline
        libvirt_host.Host.get_online_cpus.return_value = online
        self.start_compute(name, host_info=info)
        self._keep_options(self.computes[name].driver, online)

    def _keep_options(self, driver, online):
        """All services share one configuration, so a driver gets its own back while it works."""
        conf = nova.conf.CONF
        own = {(key, group): (conf[group] if group else conf)[key] for key, group in PER_HOST}

        def with_own_options(method, *args, **kwargs):
            with self._one_driver:
                libvirt_host.Host.get_online_cpus.return_value = online
                for (key, group), value in own.items():
                    conf.set_override(key, value, group)
                try:
                    return method(*args, **kwargs)
                finally:
                    for key, group in own:
                        conf.clear_override(key, group)

        for name in ("get_available_resource", "update_provider_tree", "_get_guest_config"):
            setattr(driver, name, functools.partial(with_own_options, getattr(driver, name)))

    def inventory(self):
        """Return what Placement offers of each resource, before overcommit."""
        url = f"/resource_providers/{self.compute_rp_uuids[HOST]}/inventories"
        resources = self.placement.get(url).body["inventories"]
        return {name: item["total"] - item["reserved"] for name, item in resources.items()}

    def boot(self, vcpus, memory_mb, extra_specs, state="ACTIVE"):
        """Return the domain's XML, or the server's fault."""
        flavor = self._create_flavor(
            vcpu=vcpus, memory_mb=memory_mb, disk=1, extra_spec=extra_specs
        )
        driver = self.computes[HOST].driver
        with mock.patch.object(driver, "_create_guest", wraps=driver._create_guest) as create:
            server = self._create_server(flavor_id=flavor, networks="none", expected_state=state)
        return (
            ElementTree.fromstring(create.call_args[0][1]) if state == "ACTIVE" else server["fault"]
        )
