"""A folder that plays a host, for the jobs that change one."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from plugins.module_utils.boot import menu
from plugins.module_utils.host import Completed, Host
from tests.support import read_tree, standins, write_tree
from tests.support.machines import Machine
from tests.support.standins import BLS_ID, Programs

BLS_ENTRY = f"/boot/loader/entries/{BLS_ID}.conf"
OLDER_ENTRY = "/boot/loader/entries/0123-4.18.0-553.el8.x86_64.conf"
RESCUE_ENTRY = "/boot/loader/entries/0123-0-rescue.conf"


class FakeHost:
    def __init__(self, root, machine=None, system="debian", files=None):
        machine = machine or Machine(cores_per_node=8)
        self.root = root
        self.files = machine.write(root)
        self.programs = Programs(root)
        self.installed = {"modprobe", "docker", "podman", "systemctl", "sync"}
        self.write({"/standins/calls": "", "/etc/modprobe.d/README": "", **(files or {})})
        if system == "debian":
            self.installed |= {"update-grub", "grub-probe", "grub-editenv"}
            if not self.files.exists("/etc/default/grub"):
                self.write({"/etc/default/grub": 'GRUB_CMDLINE_LINUX_DEFAULT="quiet"\n'})
            self.write({menu.GRUB_CFG: ""})
            self.programs.update_grub()
        elif system == "el":
            self.installed |= {"grubby", "grub2-probe", "grub2-editenv"}
            self.write({"/boot/grub2/grub.cfg": "save_env next_entry\nblscfg\n"})
            line = "root=/dev/sda1 ro console=tty0\n"
            entries = (BLS_ENTRY, OLDER_ENTRY, RESCUE_ENTRY)
            self.write(dict.fromkeys(entries, f"title EL 9\noptions {line}"))
            self.write({"/etc/kernel/cmdline": line, menu.BLS_GRUBENV: f"saved_entry={BLS_ID}\n"})
            self.write(files or {})

    def write(self, files):
        write_tree(self.root, files)

    def set(self, *flags):
        self.write({f"/standins/flags/{flag}": "" for flag in flags})

    def unset(self, flag):
        self.files.put(f"/standins/flags/{flag}", None)

    def host(self, check_mode=False):
        return Host(self.files, self._run, self.installed.__contains__, check_mode)

    def _run(self, command):
        if command[0] != "sh":
            return Completed(*self.programs(command))
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        return Completed(process.returncode, process.stdout, process.stderr)

    def take_calls(self):
        """Return the calls since the last time, without those that only ask."""
        calls = self.files.text("/standins/calls").splitlines()
        self.write({"/standins/calls": ""})
        idle = (
            "--info",
            "inspect",
            "is-active",
            "--target",
            "sync --file-system",
            "domcapabilities",
        )
        return [call for call in calls if not any(word in call for word in idle)]

    def state(self):
        tree = read_tree(self.root)
        return {
            name: data for name, data in tree.items() if not name.startswith(("standins", "tmp"))
        }

    @property
    def next_boot(self):
        return menu.default_entry(self.files).command_lines[0]

    def reboot(self, trial_panics=False):
        once = self._take_one_time_entry()
        args = once if once and not trial_panics else self.next_boot
        for name in self.files.entries("/run/novatune"):
            self.files.put(f"/run/novatune/{name}", None)
        self.write({"/proc/cmdline": " ".join(["BOOT_IMAGE=/vmlinuz", *args])})

    def _take_one_time_entry(self):
        for environment in (menu.GRUBENV, menu.BLS_GRUBENV):
            if chosen := menu.read_grubenv(self.files, environment).get("next_entry"):
                self.programs.grub_editenv(environment, "set", "next_entry=")
                custom = (self.files.text("/boot/grub/custom.cfg") or "").partition(f"'{chosen}'")
                text = self.files.text(f"{menu.BLS_ENTRIES}/{chosen}.conf") or custom[2]
                line = re.search(r"(?m)^(?:options|\tlinux \S+) (.*)$", text)
                return line and menu.expand(line[1], {})
        return None


def sandbox(fake):
    """Return the variables of a host whose Python has the folder as its root."""
    python = Path(sys.executable).resolve()
    shutil.copy(standins.__file__, fake.root / "standins/standins.py")
    fake.write({"/tmp/.keep": "", "/etc/passwd": "root:x:0:0::/tmp:/bin/sh\n"})
    for name in fake.installed:
        script = f'#!/bin/sh\nexec {python} -S /standins/standins.py {name} "$@"\n'
        fake.write({f"/standins/bin/{name}": script})
        fake.files.path(f"/standins/bin/{name}").chmod(0o755)

    command = ["bwrap", "--unshare-all", "--uid", "0", "--gid", "0", "--bind", str(fake.root), "/"]
    for folder in dict.fromkeys(("/usr", "/bin", "/lib", "/lib64", sys.base_prefix)):
        command += ["--ro-bind-try", folder, folder]
    command += ["--dev", "/dev", "--chdir", "/", "--clearenv", "--setenv", "LANG", "C.UTF-8"]
    command += ["--setenv", "PATH", "/standins/bin:/usr/bin:/bin", str(python)]
    wrapper = fake.root.with_suffix(".python")
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    wrapper.chmod(0o755)
    return {
        "ansible_python_interpreter": str(wrapper),
        "ansible_become": False,
        "ansible_pipelining": True,
        "ansible_remote_tmp": "/tmp",
    }
