"""The two hosts that Kolla deploys to: emulated guests with Docker, on the cloud's bridge."""

import subprocess
from pathlib import Path

from tests.guest import vm
from tests.support import CHECKOUT
from tests.support.commands import output_of

HERE = Path(__file__).parent
WORK = CHECKOUT / ".cache/kolla"
RUN = WORK / "run"
VENV = CHECKOUT / ".venv/walkthrough"
HOST_PACKAGES = (
    *("docker.io", "docker-cli", "python3-docker", "python3-dbus"),
    *("iproute2", "sudo", "tzdata"),
)
IMAGE_PACKAGES = (
    *("docker.io", "docker-cli", "ansible-core", "python3-openstackclient"),
    *("uwsgi-core", "uwsgi-plugin-python3", "sasl2-bin", "libsasl2-modules"),
    *("prometheus", "prometheus-node-exporter"),
)
# Kolla takes a container to run once its unit does, which is seconds too early under emulation.
WAIT_FOR_CONTAINER = (
    "[Service]",
    "TimeoutStartSec=600",
    "ExecStartPost=sh -c 'until docker ps | grep -qw $$(echo %N | cut -d- -f2); do sleep 1; done'",
)


def system_image():
    return vm.image("trixie", HOST_PACKAGES, HERE / "rootfs")


def images_disk(root):
    """Assemble the containers' images once for each state of their sources."""
    disk = WORK / f"images-{vm.checksum(root.name, HERE / 'images', VENV / 'share/kolla')}.raw"
    if not disk.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        subprocess.run([HERE / "images/assemble.sh", disk, root, VENV], check=True)
    return disk


def qemu_of(root):
    """The command for Debian 13's QEMU.

    That of Debian 12 can run stale code after a kernel has patched itself. The kernel does so when
    libvirt probes KVM, and then panics.
    """
    libraries = root / "usr/lib/x86_64-linux-gnu"
    return [
        *("env", f"QEMU_MODULE_DIR={libraries}/qemu"),
        *(libraries / "ld-linux-x86-64.so.2", "--library-path", libraries),
        root / "usr/bin/qemu-system-x86_64",
        *("-no-user-config", "-L", root / "usr/share/qemu", "-L", root / "usr/share/seabios"),
    ]


class Host(vm.Guest):
    def __init__(self, name, address, cpus, memory_gib):
        super().__init__(RUN / name)
        self.name, self.address, self.cpus, self.memory_gib = name, address, cpus, memory_gib

    def run(self, script):
        patient = ["-o", "ConnectTimeout=300", "-o", "ServerAliveCountMax=30"]
        return output_of([*self.ssh, *patient, f"set -e; {script}"], timeout=900)

    def power_on(self, system, images, qemu):
        tap = f"tap-{self.name}"
        output_of(["ip", "tuntap", "add", tap, "mode", "tap"])
        output_of(["ip", "link", "set", tap, "master", "bridge0", "up"])
        hardware = [
            ("-smp", f"{self.cpus},sockets=1,cores={self.cpus},threads=1"),
            ("-m", f"{self.memory_gib}G"),
            *self.disk("images", images),
            ("-netdev", f"tap,id=api,ifname={tap},script=no,downscript=no"),
            ("-device", f"virtio-net-pci,netdev=api,mac={self._mac},romfile="),
        ]
        self.start(system, hardware, qemu)

    def install(self):
        """Give it a name, an address and GRUB's own menu, as an installer would."""
        names = [f"{host.address} {host.name}" for host in HOSTS]
        card = ["[Match]", f"MACAddress={self._mac}"]
        files = {
            "hostname": [self.name],
            "hosts": ["127.0.0.1 localhost", *names],
            "systemd/network/10-api.link": [*card, "[Link]", "Name=api"],
            "systemd/network/api.network": [*card, "[Network]", f"Address={self.address}/24"],
            "systemd/system/kolla-.service.d/wait.conf": WAIT_FOR_CONTAINER,
        }
        self.wait()
        for name, lines in files.items():
            write = f"install -D -m 644 /dev/stdin /etc/{name} <<'END'"
            self.run("\n".join([write, *lines, "END"]))
        self.run(
            f"hostname {self.name}; update-grub; udevadm control --reload;"
            "udevadm trigger --settle --action=add --subsystem-match=net; networkctl reload;"
            "systemctl start docker"
        )

    def save_logs(self):
        logs = "journalctl --no-pager; tail -n +1 /var/log/kolla/*/*.log"
        with (RUN / f"{self.name}.log").open("w") as file:
            subprocess.run([*self.ssh, logs], stdout=file, stderr=file, timeout=300, check=False)

    @property
    def _mac(self):
        return f"52:54:00:00:00:{self.address.rpartition('.')[2]}"


CTL1 = Host("ctl1", "198.51.100.20", cpus=2, memory_gib=4)
# The fewest CPUs of which the manual's intent makes two dedicated ones.
CMP1 = Host("cmp1", "198.51.100.21", cpus=4, memory_gib=12)
HOSTS = (CTL1, CMP1)
