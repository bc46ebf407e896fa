"""Stand-ins for the programs that the host jobs call, working on a folder that plays a host.

Files under /standins/flags make them misbehave, and /standins/calls lists what was run. This file
needs the standard library alone, so that it also runs as those programs in a sandbox.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

BLS_ID = "0123-5.14.0-503.el9.x86_64"


def sed(script, text):
    return subprocess.check_output(["sed", "-E", script], input=text, text=True)


def for_sed(text):
    return text.replace("/", r"\/")


def grubby_edit(line, removed, added):
    """Each word is a regular expression. One without a value matches every value."""
    script = []
    for word in map(for_sed, [*removed, *(arg.partition("=")[0] for arg in added)]):
        script.append(f"s/ {word} / /" if "=" in word else f"s/ {word}( |=[^ ]*)/ /g")
    return " ".join([*sed("\n".join(script), f" {' '.join(line.split())} ").split(), *added])


def replace_lines(path, start, line):
    path.write_text(sed(f"s/^{start}.*/{for_sed(line)}/", path.read_text()))


class Programs:
    def __init__(self, root):
        self.root = Path(root)

    def __call__(self, command):
        """Return the exit status, the output and the error output."""
        name, *arguments = command
        with (self.root / "standins/calls").open("a") as calls:
            print(*command, file=calls)
        if self.flag(f"{name}-fails"):
            return 1, "", f"{name} is out of order"
        return getattr(self, name.replace("-", "_"))(*arguments)

    def flag(self, name):
        return (self.root / "standins/flags" / name).exists()

    def update_grub(self, _option="-o", menu="/boot/grub/grub.cfg"):
        script = (
            'for f in "$0"/etc/default/grub "$0"/etc/default/grub.d/*.cfg; do'
            ' [ -f "$f" ] && . "$f"; done;'
            ' echo "${GRUB_DEFAULT:-0}"; echo "$GRUB_CMDLINE_LINUX";'
            ' echo "$GRUB_CMDLINE_LINUX_DEFAULT"'
        )
        output = subprocess.check_output(["sh", "-c", script, self.root], text=True)
        default, always, normal = output.splitlines()
        custom = self.root / "etc/grub.d/40_custom"
        (self.root / menu[1:]).write_text(
            f'if [ "${{next_entry}}" ] ; then\n  set default="${{next_entry}}"\n'
            "  set next_entry=\n  save_env next_entry\nelse\n"
            f'  set default="{default}"\nfi\nfunction load_video {{\n  insmod all_video\n}}\n'
            "### BEGIN /etc/grub.d/10_linux ###\n"
            "menuentry 'Linux' --class os $menuentry_id_option 'linux-simple' {\n"
            f"\tlinux\t/vmlinuz root=/dev/sda1 ro {always} {normal} $vt_handoff\n}}\n"
            "submenu 'Advanced' $menuentry_id_option 'linux-advanced' {\n"
            f"\tmenuentry 'Recovery' {{\n"
            f"\t\tlinux /vmlinuz root=/dev/sda1 ro single {always}\n\t}}\n"
            "}\n### BEGIN /etc/grub.d/40_custom ###\n"
            + (custom.read_text() if custom.exists() else "")
            + "### BEGIN /etc/grub.d/41_custom ###\nsource $prefix/custom.cfg\n"
        )
        return 0, "", ""

    def grub_probe(self, target, _path):
        if target == "--target=fs":
            return 0, "btrfs\n" if self.flag("boot-on-btrfs") else "ext2\n", ""
        return 0, "diskfilter\nmdraid1x\n" if self.flag("boot-on-raid") else "", ""

    def grub_editenv(self, name, verb, *words):
        path = self.root / name[1:]
        variables = dict(re.findall(r"(?m)^(\w+)=(.*)$", path.read_text() if path.exists() else ""))
        for word in words:
            variable, _, value = word.partition("=")
            variables.pop(variable, None)
            if verb == "set":
                variables[variable] = value
        path.write_text("".join(f"{variable}={value}\n" for variable, value in variables.items()))
        return 0, "", ""

    grub2_probe, grub2_editenv = grub_probe, grub_editenv

    def sync(self, *_):
        return 0, "", ""

    def grubby(self, *arguments):
        """As grubby 8.40 of EL 9 does it, faults included."""
        options = dict(argument.split("=", 1) for argument in arguments)
        entries = sorted((self.root / "boot/loader/entries").glob("*.conf"), reverse=True)
        environment = (self.root / "boot/grub2/grubenv").read_text()
        shared = "".join(re.findall(r"(?m)^kernelopts=(.*)$", environment))

        def args_of(entry):
            line = re.search(r"(?m)^options (.*)$", entry.read_text())[1]
            return line.replace("$kernelopts", shared)

        if "--info" in options:
            saved = (e for e in entries if f"saved_entry={e.stem}" in environment.splitlines())
            entry = next(saved, self.root / f"boot/loader/entries/{BLS_ID}.conf")
            args = re.sub(r"(?<!\S)root=\S* *", "", args_of(entry), count=1)
            return 0, f'index=0\nkernel="/boot/vmlinuz"\nargs="{args}"\nid="{entry.stem}"\n', ""

        assert options["--update-kernel"] == "ALL"
        removed, added = (options.get(name, "").split() for name in ("--remove-args", "--args"))
        if self.flag("grubby-merges-repeats"):
            added = list({arg.split("=")[0]: arg for arg in added}.values())
        if self.flag("grubby-removes-nothing"):
            removed = []

        def updated(line):
            return grubby_edit(line, removed, added)

        defaults, template = self.root / "etc/default/grub", self.root / "etc/kernel/cmdline"
        if defaults.exists():
            script = '. "$0"; echo "$GRUB_CMDLINE_LINUX"'
            if line := subprocess.check_output(["sh", "-c", script, defaults], text=True).strip():
                replace_lines(
                    defaults, "GRUB_CMDLINE_LINUX", f'GRUB_CMDLINE_LINUX="{updated(line)}"'
                )
        if shared:
            self.grub_editenv("/boot/grub2/grubenv", "set", f"kernelopts={updated(shared)}")
        line = template.read_text() if template.exists() else args_of(entries[-1])
        template.parent.mkdir(parents=True, exist_ok=True)
        template.write_text(f"{updated(line)}\n")
        for entry in entries:
            if "$kernelopts" not in entry.read_text():
                replace_lines(entry, "options", f"options {updated(args_of(entry))}")
        return 0, "", ""

    def modprobe(self, *arguments):
        module = arguments[-1]
        folder = self.root / "sys/module" / module
        if arguments[0] == "-r":
            if self.flag("guest-starts"):
                (folder / "refcnt").write_text("2\n")
                return 1, "", f"Module {module} is in use"
            if self.flag("built-in"):
                return 1, "", f"Module {module} is builtin"
            shutil.rmtree(folder, ignore_errors=True)
            return 0, "", ""
        text = "".join(f.read_text() for f in sorted((self.root / "etc/modprobe.d").glob("*.conf")))
        values = re.findall(
            rf"^options {module.replace('_', '[-_]')} nested=(\S+)", text, re.MULTILINE
        )
        nested = (values or ["1"])[-1]
        # Like the real one, this can exit 0 though nothing loads.
        if not self.flag(f"nested-{nested}-does-not-load"):
            (folder / "parameters").mkdir(parents=True, exist_ok=True)
            shown = {"0": "N", "1": "Y"}[nested] if module == "kvm_intel" else nested
            (folder / "parameters/nested").write_text(f"{shown}\n")
            (folder / "refcnt").write_text("0\n")
        return 0, "", ""

    def docker(self, verb, *arguments):
        return self._engine("docker", verb, arguments[-1])

    def podman(self, verb, *arguments):
        return self._engine("podman", verb, arguments[-1])

    def _engine(self, name, verb, container):
        capabilities = self.root / "standins/capabilities.xml"
        if verb == "exec" and capabilities.exists():
            return 0, capabilities.read_text(), ""
        mounts = self.root / f"standins/{name}-scheduler-mounts"
        if container == "nova_scheduler":
            return (0, mounts.read_text(), "") if mounts.exists() else (1, "", "No such object")
        if verb == "volume" and container == "nova_libvirt_qemu":
            volume = f"/standins/{name}-domains"
            if self.flag(f"libvirt-in-{name}"):
                (self.root / volume[1:]).mkdir(exist_ok=True)
                return 0, f"{volume}\n", ""
        if verb in ("container", "volume"):
            folder = self.root / f"standins/{name}-nova-folder"
            if verb == "volume" or not folder.exists():
                return 1, "", f"no such {verb}"
            return 0, f"true|/var/lib/nova:{folder.read_text()}\n", ""
        if not self.flag(f"libvirt-in-{name}"):
            return 1, "", "no such container"
        if verb == "restart" and self.flag("restart-fails"):
            return 1, "", "cannot restart"
        if verb == "restart":
            self.start_libvirt()
        return 0, "true\n", ""

    def start_mount(self, unit):
        text = (self.root / "etc/systemd/system" / unit).read_text()
        given = dict(re.findall(r"(?m)^(\w+)=(.*)$", text))
        self.mount(given["Where"], given["Options"])

    def mount(self, folder, options):
        with (self.root / "proc/mounts").open("a") as table:
            print("hugetlbfs", folder, "hugetlbfs", options, "0 0", file=table)

    def start_libvirt(self):
        """It makes a folder in each hugetlbfs mount that its container has."""
        table = self.root / "proc/mounts"
        text = table.read_text() if table.exists() else ""
        for folder in re.findall(r" /(dev/\S+) hugetlbfs ", text):
            (self.root / folder / "libvirt/qemu").mkdir(parents=True, exist_ok=True)

    def systemctl(self, verb, *units):
        if verb == "start" and units[0].endswith(".mount"):
            self.start_mount(units[0])
            return 0, "", ""
        return (0 if verb == "daemon-reload" or self.flag("libvirt-has-unit") else 3), "", ""


if __name__ == "__main__":
    status, output, errors = Programs("/")(sys.argv[1:])
    sys.stdout.write(output)
    sys.stderr.write(errors)
    sys.exit(status)
