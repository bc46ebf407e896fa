"""Start or stop the test guest: two NUMA nodes, an AMD processor, two NVMe disks, and GRUB.

It is emulated, so it needs no KVM. It reaches no network, and its sshd is on loopback.
"""

import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE.parents[1] / ".cache" / "guest"
RUN = WORK / "run"
NODE_GIB = 6
SSD_MIB = 384
BOOT_SECONDS = 600


def image():
    """Build the image once for each state of its sources."""
    sources = sorted(path for path in (HERE / "rootfs").rglob("*") if path.is_file())
    content = b"".join(path.read_bytes() for path in (HERE / "build-image.sh", *sources))
    folder = WORK / f"image-{hashlib.sha256(content).hexdigest()[:12]}"
    if not (folder / "disk.raw").exists():
        subprocess.run([HERE / "build-image.sh", folder], check=True)
    return folder


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def start():
    base, port = image(), free_port()
    RUN.mkdir()
    disk = RUN / "disk.qcow2"
    overlay = ["create", "-q", "-f", "qcow2", "-F", "raw", "-b", base / "disk.raw", disk]
    subprocess.run(["qemu-img", *overlay], check=True)
    (RUN / "ssh_config").write_text(
        f'Host *\nHostName 127.0.0.1\nPort {port}\nUser root\nIdentityFile "{base}/key"\n'
        "IdentitiesOnly yes\nBatchMode yes\nStrictHostKeyChecking no\nLogLevel ERROR\n"
        "UserKnownHostsFile /dev/null\nConnectTimeout 30\nServerAliveInterval 10\n"
    )
    options = [
        ("-machine", "q35"),
        ("-accel", "tcg,thread=multi"),
        # Emulation offers SVM or SMT, never both.
        ("-cpu", "qemu64,+svm,+npt,+pdpe1gb"),
        # One CPU each for the host, shared and dedicated. With six on two cores, the boot stalls.
        ("-smp", "3,sockets=3,cores=1,threads=1"),
        ("-m", f"{2 * NODE_GIB}G"),
        ("-display", "none"),
        ("-serial", f"file:{RUN}/console.log"),
        ("-device", "virtio-rng-pci"),
        ("-drive", f"file={disk},if=none,id=root,cache=unsafe"),
        ("-device", "virtio-blk-pci,drive=root,bootindex=0"),
        ("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-10.0.2.15:22"),
        ("-device", "virtio-net-pci,netdev=net,romfile="),
        ("-pidfile", f"{RUN}/pid"),
    ]
    for node in (0, 1):
        options += [
            ("-object", f"memory-backend-ram,id=ram{node},size={NODE_GIB}G"),
            ("-numa", f"node,nodeid={node},memdev=ram{node}"),
        ]
    for serial in ("ssd0", "ssd1"):
        with (RUN / serial).open("wb") as ssd:
            ssd.truncate(SSD_MIB << 20)
        options += [
            ("-drive", f"file={RUN / serial},format=raw,if=none,id={serial},cache=unsafe"),
            ("-device", f"nvme,drive={serial},serial={serial}"),
        ]
    for socket_id, node in enumerate((0, 1, 1)):
        options.append(("-numa", f"cpu,node-id={node},socket-id={socket_id}"))
    words = [word for option in options for word in option]
    subprocess.run(["qemu-system-x86_64", "-nodefaults", "-daemonize", *words], check=True)

    deadline = time.monotonic() + BOOT_SECONDS
    probe = ["ssh", "-F", RUN / "ssh_config", "guest", "true"]
    while subprocess.run(probe, capture_output=True, check=False).returncode:
        if time.monotonic() > deadline:
            sys.exit(f"No ssh after {BOOT_SECONDS} s:\n{(RUN / 'console.log').read_text()[-3000:]}")
        time.sleep(1)


def stop():
    """End the process only if the id still is our guest's."""
    pidfile = RUN / "pid"
    if pidfile.exists():
        pid = int(pidfile.read_text())
        cmdline = Path(f"/proc/{pid}/cmdline")
        if cmdline.exists() and bytes(pidfile) in cmdline.read_bytes():
            os.kill(pid, signal.SIGKILL)
    shutil.rmtree(RUN, ignore_errors=True)


if __name__ == "__main__":
    {"start": start, "stop": stop}[sys.argv[1]]()
