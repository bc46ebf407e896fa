"""A small cloud for `rollout`, whose hosts are in real Nova and in folders at once.

Nova's fake libvirt keeps its domains in the folders too. The test plays the firmware and Kolla:
it reboots a folder and restarts nova-compute when the stand-in commands ask for that.
"""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path
from urllib.parse import urlparse

import fixtures
import nova.conf
import yaml
from nova.tests.fixtures import libvirt as fake_libvirt

from plugins.plugin_utils.host import surveys
from tests.openstack.in_nova.served import Served
from tests.support import CHECKOUT, ceph, live, tool
from tests.support.guests import VOLUME
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import Machine

MACHINE = Machine({0: 32, 1: 32}, 4)
BOOT_ID = "/proc/sys/kernel/random/boot_id"
REBOOT_ASKED = "/standins/reboot-asked"
CHANGE = {"novatune_dedicated_percent": 50, "novatune_transparent_hugepages": "never"}


class Rolling(Served):
    CAST_AS_CALL = False
    HOSTS = {"a1": MACHINE, "a2": MACHINE, "spare": MACHINE}  # noqa: RUF012
    CHANGED = ("a1", "a2")
    CONF = {}  # noqa: RUF012
    """What a host has in its nova.conf from the start."""
    CORE = "api"

    def prepare(self):
        cloud = self.cloud
        for folder in ("host_vars", "state", "overlays"):
            shutil.rmtree(cloud.root / folder)
        for name in ("compute", "nova-scheduler"):
            (cloud.root / f"group_vars/{name}.yml").unlink()
        changed = {"changed": {"hosts": dict.fromkeys(self.CHANGED)}}
        inventory = {"compute": {"hosts": dict.fromkeys(self.HOSTS), "children": changed}}
        cloud.write({"hosts.yml": yaml.safe_dump(inventory), "host_vars/.keep": ""})
        self.work = Path(self.useFixture(fixtures.TempDir()).path)
        self.fakes = {}
        for name, machine in self.HOSTS.items():
            fake = self.fakes[name] = FakeHost(self.work / name, machine)
            fake.write({BOOT_ID: uuid.uuid4(), "/etc/os-release": "ID=debian\n"})
            fake.write({"/proc/cmdline": f"{machine.cmdline} quiet"})
            if not machine.pools:
                live.settle(fake)
            live.deploy(fake, self.CONF.get(name))
            cloud.set(f"host_vars/{name}", **sandbox(fake), ansible_connection="sandbox")
            fake.write({"/standins/reboot": f"#!/bin/sh\n: > {REBOOT_ASKED}\n"})
            fake.files.path("/standins/reboot").chmod(0o755)
            cloud.write({f"state/survey/{name}.json": surveys.dump(machine.survey())})
            cloud.write({f"overlays/nova/{name}/nova-compute.conf": self.CONF.get(name, "")})
        asked, log = f"{self.work}/deploy-$NOVATUNE_HOST", self.work / "log"
        deploy = f"touch {asked}; while [ -e {asked} ]; do sleep 0.1; done"
        cloud.set(
            "group_vars/all",
            novatune_rollout_reboot_command="/standins/reboot now",
            novatune_rollout_deploy_command=deploy,
            novatune_rollout_before_command=f"echo before {{{{ inventory_hostname }}}} >> {log}",
            novatune_rollout_after_command=f"echo after $NOVATUNE_HOST >> {log}",
            novatune_rollout_ceph_command=f"{sys.executable} -S {ceph.__file__} {self.work}/ceph",
            novatune_rollout_verify_timeout="1s",
            novatune_rollout_migration_timeout="2m",
            novatune_rollout_reboot_timeout="2m",
        )

    def setUp(self):
        super().setUp()
        self.flags(service_down_time=3600)
        self.flags(live_migration_wait_for_vif_plug=False, group="compute")
        self.migrations_fail = self.trial_panics = False
        self._process, self._triggers = None, {}
        self._mirror_domains()
        self.stub_out("nova.tests.fixtures.libvirt.Domain.migrateToURI3", self._migrator())
        for name, machine in self.HOSTS.items():
            self.start(machine, self.CONF.get(name, ""), name)
        self.cloud.set("group_vars/all", novatune_allow_reboot=True)
        self.cloud.write({"group_vars/changed.yml": yaml.safe_dump(CHANGE)})

    def server_on(self, host, name, memory_mb=2048, specs=None, **body):
        flavor = self._create_flavor(vcpu=2, memory_mb=memory_mb, disk=1, extra_spec=specs)
        request = self._build_server(name=name, flavor_id=flavor, networks="none", host=host)
        server = self.api.post_server({"server": request, **body})
        return self._wait_for_state_change(server, "ACTIVE")

    def where(self, server):
        found = self.api.get_server(server["id"])
        return found["OS-EXT-SRV-ATTR:host"], found["status"]

    def disabled(self):
        services = self.api.get_services(binary="nova-compute")
        return {s["host"]: s["disabled_reason"] for s in services if s["status"] == "disabled"}

    def set_service(self, host, reason=None):
        (service,) = self.api.get_services(host=host, binary="nova-compute")
        body = (
            {"status": "disabled", "disabled_reason": reason} if reason else {"status": "enabled"}
        )
        self.api.put_service(service["id"], body)

    @property
    def log(self):
        """The hooks, reboots and deploys so far."""
        path = self.work / "log"
        return path.read_text().splitlines() if path.exists() else []

    def mend_migrations(self):
        """The fake would report its failed job for the next migration too."""
        self.migrations_fail = False
        for compute in self.computes.values():
            for domain in compute.driver._host.get_connection()._vms.values():
                domain._job_type = fake_libvirt.VIR_DOMAIN_JOB_NONE

    def give_osds(self, host):
        self.fakes[host].write({f"/var/lib/ceph/osd/ceph-{n}/type": "bluestore" for n in (3, 4)})
        self.cloud.set(f"host_vars/{host}", novatune_reserved_cpus=4)
        (self.work / "ceph").write_text(json.dumps(ceph.cluster(host)))

    @property
    def ceph(self):
        return json.loads((self.work / "ceph").read_text())

    def roll(self, *options, status=0, playbook="novatune.compute.rollout"):
        """Return the output, on one line."""
        with (self.work / "output").open("w") as output:
            self._process = process = subprocess.Popen(
                [tool(self.CORE, "ansible-playbook"), "-i", "hosts.yml", playbook, *options],
                cwd=self.cloud.root,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        self.addCleanup(_kill, process)
        while process.poll() is None:
            self._answer_requests()
            time.sleep(0.05)
        text = (self.work / "output").read_text()
        assert process.returncode == status, text
        assert "DEPRECATION" not in text, text
        return " ".join(text.split())

    def once(self, pattern, call):
        """Call this when a write to Nova with its answer, or a reboot or deploy, matches."""
        self._triggers[pattern] = call

    def kill(self):
        _kill(self._process)

    def _environment(self):
        # The environment of ansible-core 2.18 borrows openstacksdk, after all that it has itself.
        (packages,) = CHECKOUT.glob(".venv/api/lib/*/site-packages")
        (self.work / "sitecustomize.py").write_text(
            f"import sys, syslog\nsys.path.append('{packages}')\n"
            f"syslog.syslog = lambda *words: print(*words, file=open('{self.work}/journal', 'a'))\n"
        )
        return {
            **os.environ,
            "PYTHONPATH": str(self.work),
            "ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / ".cache/collections"),
            "ANSIBLE_CONNECTION_PLUGINS": str(CHECKOUT / "tests/rollout/connection_plugins"),
            "ANSIBLE_NOCOLOR": "1",
            "ANSIBLE_PIPELINING": "1",
            "ANSIBLE_STRATEGY": "free",
        }

    def _answer_requests(self):
        for name, fake in self.fakes.items():
            if fake.files.exists(REBOOT_ASKED):
                self._note(f"reboot {name}")
                fake.reboot(self.trial_panics)
                live.settle(fake)
                fake.files.put(REBOOT_ASKED, None)
                fake.write({BOOT_ID: uuid.uuid4()})
            if (asked := self.work / f"deploy-{name}").exists():
                self._note(f"deploy {name}")
                conf = self._overlays(f"{name}/nova-compute.conf")
                live.deploy(fake, conf)
                self.load(conf)
                self.restart_compute_service(name)
                self._keep_options(self.computes[name].driver, self.HOSTS[name].cpus)
                asked.unlink()

    def _note(self, event):
        name = event.split()[1]
        assert name in self.disabled(), event
        assert not self.computes[name].driver.list_instances(), event
        with (self.work / "log").open("a") as log:
            print(event, file=log)
        self._trigger(event)

    def _trigger(self, event):
        for pattern in [pattern for pattern in self._triggers if re.search(pattern, event)]:
            self._triggers.pop(pattern)()

    def _as_admin(self, environ, start_response):
        body = b"".join(super()._as_admin(environ, start_response))
        if environ["REQUEST_METHOD"] != "GET":
            self._trigger(f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']} {body.decode()}")
        return [body]

    def _keep_options(self, driver, online):
        """The destination reads its shared set while it checks a migration."""
        super()._keep_options(driver, online)
        shared = re.search(r"cpu_shared_set = (.*)", self._conf)
        check = driver.check_can_live_migrate_destination

        def with_own_set(*args, **kwargs):
            with self._one_driver:
                self.flags(cpu_shared_set=shared and shared[1], group="compute")
                try:
                    return check(*args, **kwargs)
                finally:
                    nova.conf.CONF.clear_override("cpu_shared_set", "compute")

        driver.check_can_live_migrate_destination = with_own_set

    def load(self, text):
        self._conf = text
        super().load(text)

    def _migrator(self):
        def migrate(domain, uri, params, flags):
            if self.migrations_fail:
                domain.fail_job()
                return
            destination = self.computes[urlparse(uri).hostname].driver._host.get_connection()
            destination.defineXML(params["destination_xml"]).create()
            domain.complete_job()
            domain.undefine()

        return migrate

    def _mirror_domains(self):
        connection = fake_libvirt.Connection
        define, undefine = connection.defineXML, connection._undefine

        def mirror(domain, xml):
            files = self.fakes[domain._connection.host_name].files
            files.put(f"{VOLUME}/{domain.name()}.xml", xml and xml.encode())
            status = xml and f"<domstatus>{xml}</domstatus>".encode()
            files.put(f"/run/libvirt/qemu/{domain.name()}.xml", status)

        def defined(own, xml):
            domain = define(own, xml)
            mirror(domain, xml)
            return domain

        def undefined(own, domain):
            undefine(own, domain)
            mirror(domain, None)

        self.stub_out("nova.tests.fixtures.libvirt.Connection.defineXML", defined)
        self.stub_out("nova.tests.fixtures.libvirt.Connection._undefine", undefined)

    def _get_connection(self, *args, **kwargs):
        connection = super()._get_connection(*args, **kwargs)
        connection.host_name = self._starting
        self.fakes[self._starting].files.path(VOLUME).mkdir(parents=True)
        self.fakes[self._starting].set("libvirt-in-docker")
        self.fakes[self._starting].files.path("/standins").joinpath("docker-domains").symlink_to(
            f"..{VOLUME}"
        )
        return connection


def _kill(process):
    """End a run as a power cut would, with its workers, which have sessions of their own."""
    if process.poll() is not None:
        return
    process.send_signal(signal.SIGSTOP)
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    family = [process.pid]
    for pid in family:
        family += [child for child, parent in parents.items() if parent == pid]
    for pid in reversed(family):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
