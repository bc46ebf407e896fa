"""Emulated guests, which need no KVM and reach no network. Each has its sshd on loopback.

As a program, start or stop the guest of the suite `guest`: two NUMA nodes, an AMD processor, two
NVMe disks, an IOMMU with a spare device, and GRUB.
"""

import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE.parents[1] / ".cache" / "guest"
RUN = WORK / "run"
NODE_GIB = 6
SSD_MIB = 384
BOOT_SECONDS = 600


def checksum(*sources):
    """Of texts, files and whole folders."""
    digest = hashlib.sha256()
    for source in sources:
        if isinstance(source, str):
            digest.update(source.encode())
            continue
        for path in filter(Path.is_file, [source, *sorted(source.rglob("*"))]):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def image(release, packages, *further_files):
    """Build the image once for each state of its sources."""
    script, trees = HERE / "build-image.sh", (HERE / "rootfs", *further_files)
    folder = WORK / f"image-{checksum(script, release, *packages, *trees)}"
    if not (folder / "disk.raw").exists():
        with tempfile.TemporaryDirectory() as files:
            for tree in trees:
                shutil.copytree(tree, files, dirs_exist_ok=True)
            subprocess.run([script, folder, release, files, *packages], check=True)
    return folder


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Guest:
    def __init__(self, folder):
        self.folder = folder
        self.ssh = ["ssh", "-F", folder / "ssh_config", "guest"]

    def disk(self, name, base):
        """The options for a disk that begins as `base`, and leaves it as it is."""
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{name}.qcow2"
        overlay = ["create", "-q", "-f", "qcow2", "-F", "raw", "-b", base, path]
        subprocess.run(["qemu-img", *overlay], check=True)
        boots = ",bootindex=0" if name == "root" else ""
        return [
            ("-drive", f"file={path},if=none,id={name},cache=unsafe"),
            ("-device", f"virtio-blk-pci,drive={name}{boots}"),
        ]

    def start(self, base, hardware, qemu=("qemu-system-x86_64",)):
        port = free_port()
        options = [
            ("-machine", "q35"),
            ("-accel", "tcg,thread=multi"),
            # Emulation offers SVM or SMT, never both.
            ("-cpu", "qemu64,+svm,+npt,+pdpe1gb"),
            ("-display", "none"),
            ("-serial", f"file:{self.folder}/console.log"),
            ("-device", "virtio-rng-pci"),
            *self.disk("root", base / "disk.raw"),
            ("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-10.0.2.15:22"),
            ("-device", "virtio-net-pci,netdev=net,romfile="),
            ("-pidfile", f"{self.folder}/pid"),
            *hardware,
        ]
        (self.folder / "ssh_config").write_text(
            f'Host *\nHostName 127.0.0.1\nPort {port}\nUser root\nIdentityFile "{base}/key"\n'
            "IdentitiesOnly yes\nBatchMode yes\nStrictHostKeyChecking no\nLogLevel ERROR\n"
            "UserKnownHostsFile /dev/null\nConnectTimeout 30\nServerAliveInterval 10\n"
        )
        words = [word for option in options for word in option]
        subprocess.run([*qemu, "-nodefaults", "-daemonize", *words], check=True)

    def boot_id(self):
        """Empty while the guest does not answer."""
        probe = [*self.ssh, "cat /proc/sys/kernel/random/boot_id"]
        return subprocess.run(probe, capture_output=True, check=False).stdout

    def wait(self, former_boot=b""):
        deadline = time.monotonic() + BOOT_SECONDS
        while self.boot_id() in (b"", former_boot):
            if time.monotonic() > deadline:
                console = (self.folder / "console.log").read_text(errors="replace")
                raise TimeoutError(f"No ssh after {BOOT_SECONDS} s:\n{console[-3000:]}")
            time.sleep(2)

    def restart(self, command):
        """Run a command that reboots, and wait for ssh. Return what the console showed."""
        former, console = self.boot_id(), self.folder / "console.log"
        assert former, "The guest does not answer."
        start = console.stat().st_size
        # The guest would never close a connection that waited for this.
        subprocess.run([*self.ssh, f"sync; (sleep 1; {command}) >/dev/null 2>&1 &"], check=True)
        self.wait(former)
        return console.read_bytes()[start:].decode(errors="replace")

    def stop(self):
        """End the process only if the id still is our guest's."""
        pidfile = self.folder / "pid"
        if pidfile.exists():
            pid = int(pidfile.read_text())
            cmdline = Path(f"/proc/{pid}/cmdline")
            if cmdline.exists() and bytes(pidfile) in cmdline.read_bytes():
                os.kill(pid, signal.SIGKILL)
        shutil.rmtree(self.folder, ignore_errors=True)


GUEST = Guest(RUN)


def start():
    base = image("bookworm", ["mdadm", "xfsprogs"])
    RUN.mkdir()
    hardware = [
        # One CPU each for the host, shared and dedicated. With six on two cores, the boot stalls.
        ("-smp", "3,sockets=3,cores=1,threads=1"),
        ("-m", f"{2 * NODE_GIB}G"),
        # The image's kernel has a driver for Intel's only, whatever the processor.
        ("-device", "intel-iommu,intremap=off"),
        ("-device", "pci-testdev,addr=10"),
    ]
    for node in (0, 1):
        hardware += [
            ("-object", f"memory-backend-ram,id=ram{node},size={NODE_GIB}G"),
            ("-numa", f"node,nodeid={node},memdev=ram{node}"),
        ]
    for serial in ("ssd0", "ssd1"):
        with (RUN / serial).open("wb") as ssd:
            ssd.truncate(SSD_MIB << 20)
        hardware += [
            ("-drive", f"file={RUN / serial},format=raw,if=none,id={serial},cache=unsafe"),
            ("-device", f"nvme,drive={serial},serial={serial}"),
        ]
    for socket_id, node in enumerate((0, 1, 1)):
        hardware.append(("-numa", f"cpu,node-id={node},socket-id={socket_id}"))
    GUEST.start(base, hardware)
    GUEST.wait()


if __name__ == "__main__":
    {"start": start, "stop": GUEST.stop}[sys.argv[1]]()
