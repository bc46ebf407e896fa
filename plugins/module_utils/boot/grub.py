"""Debian and Ubuntu: a drop-in that sorts late, and update-grub."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..host import Host, HostError
from . import cmdline, durable, menu
from .environment import Environment
from .loader import TrialEntry, first_mention, swap_args
from .menu import CUSTOM_CFG
from .record import Record

DEFAULTS = "/etc/default/grub"
FOLDER = "/etc/default/grub.d"
# After ansible.cfg, which `osism apply grub` writes and which follows every 99-*.cfg.
DROP_IN = f"{FOLDER}/zz-novatune.cfg"

_NEW_MENU = f"{menu.GRUB_CFG}.novatune"
_TRIAL_ID = f"trial{menu.TRIAL_SUFFIX}"
_BEGIN, _END = "### BEGIN novatune trial ###\n", "### END novatune trial ###\n"
# The first could make the trial the default. After the second, Ubuntu's menu waits for a person.
_NOT_ON_TRIAL = ("savedefault", "recordfail")

# The defaults are shell, so a shell reads them, as grub-mkconfig does. After each file it prints
# the command line so far. Its arguments are our arguments, our file's name, and the files.
_TRACE = r"""
novatune_args=$1 novatune_file=$2
shift 2
for novatune_next in "$@"; do
  if [ "$novatune_next" = "$novatune_file" ]; then
    GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT $novatune_args"
  elif [ -f "$novatune_next" ]; then
    . "$novatune_next" >/dev/null </dev/null
  fi
  printf '%s %s\0' "$GRUB_CMDLINE_LINUX" "$GRUB_CMDLINE_LINUX_DEFAULT"
done
"""


def drop_in(args: Sequence[str]) -> bytes | None:
    """Recovery entries lack the _DEFAULT arguments, so they stay a way into a mistuned host."""
    if not args:
        return None
    return (
        "# Written by novatune.compute. Change the novatune_* variables, not this file.\n"
        f'GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT {" ".join(args)}"\n'
    ).encode()


class Grub:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._files = host.files
        self.environment = Environment(host, "grub", menu.GRUBENV, menu.GRUB_CFG)

    def entry(self) -> menu.Entry | None:
        return menu.read_grub_cfg(self._files)

    def holds(self, args: Sequence[str]) -> bool:
        return self._files.read_bytes(DROP_IN) == drop_in(args)

    def conflicts(self, args: Sequence[str], record: Record) -> list[str]:
        surviving: list[tuple[str, str]] = []
        conflicts = []
        for file, command_line in self._trace(args):
            added = cmdline.without(command_line, (arg for arg, _ in surviving))
            lost = []
            for arg in cmdline.without([arg for arg, _ in surviving], command_line):
                oldest = next(item for item in surviving if item[0] == arg)
                surviving.remove(oldest)
                if oldest[1] == DROP_IN:
                    lost.append(arg)
            if lost:
                conflicts.append(f"{file} overrides {' '.join(lost)}")
            surviving += [(arg, file) for arg in added]

        for file in dict.fromkeys(file for _, file in surviving if file != DROP_IN):
            clashing = cmdline.clashes(args, (arg for arg, source in surviving if source == file))
            if clashing:
                conflicts.append(f"{file} also sets {' '.join(clashing)}")
        return conflicts

    def blame(self, arg: str, entry: menu.Entry) -> str:
        scripts = [f"/etc/grub.d/{name}" for name in self._files.entries("/etc/grub.d")]
        return first_mention(self._files, arg, scripts) or entry.source

    def files_at_stake(self) -> list[str]:
        return [DROP_IN, menu.GRUB_CFG]

    def cleared_rescue(self, args: Sequence[str], record: Record) -> dict[str, bytes]:
        return {}  # The drop-in never reaches a recovery entry.

    def install(self, args: Sequence[str], record: Record) -> None:
        durable.put(self._files, DROP_IN, drop_in(args))
        # Left to itself, Debian's update-grub empties grub.cfg and then fills it.
        result = self._host.run(["update-grub", "-o", _NEW_MENU])
        generated = self._files.read_bytes(_NEW_MENU)
        for name in (_NEW_MENU, f"{_NEW_MENU}.new"):
            self._files.put(name, None)
        if result.status or not generated:
            raise HostError(
                "boot-update-failed",
                f"update-grub failed: {result.complaint}. Run it by hand to find the cause.",
            )
        durable.put(self._files, menu.GRUB_CFG, generated)

    def trial_obstacle(self) -> str | None:
        if "/custom.cfg" not in (self._files.text(menu.GRUB_CFG) or ""):
            return (
                f"{menu.GRUB_CFG} does not read custom.cfg, as /etc/grub.d/41_custom would make it"
            )
        return None

    def trial_entry(self, args: Sequence[str], record: Record) -> TrialEntry:
        entry = self.entry()
        head, *body = entry.lines if entry else [""]
        access = re.findall(r"""--unrestricted|--users[ =](?:"[^"]*"|'[^']*'|\S+)""", head)
        lines = [
            # On any other boot, a GRUB_DEFAULT that is a number beyond the menu could land on it.
            f"if [ \"${{default}}\" = '{_TRIAL_ID}' ]; then",
            # If its kernel has been removed since, GRUB goes on instead of waiting at the menu.
            "set fallback=0",
            " ".join(["menuentry 'Trial boot (novatune)'", *access, f"--id '{_TRIAL_ID}' {{"]),
        ]
        for line in body:
            command = "".join(line.split()[:1])
            if command in menu.LINUX_COMMANDS:
                lines.append(f"\t{swap_args(line, record.ours, args)}")
            elif command not in _NOT_ON_TRIAL:
                lines.append(line)
        lines.append("fi\n")
        others = self._others_entries()
        block = (_BEGIN + "\n".join(lines) + _END).encode()
        gap = b"\n" if others and not others.endswith(b"\n") else b""
        return TrialEntry(_TRIAL_ID, CUSTOM_CFG, others + gap + block)

    def without_trial(self) -> dict[str, bytes | None]:
        has_trial = _BEGIN.encode() in (self._files.read_bytes(CUSTOM_CFG) or b"")
        return {CUSTOM_CFG: self._others_entries() or None} if has_trial else {}

    def _others_entries(self) -> bytes:
        content = self._files.read_bytes(CUSTOM_CFG) or b""
        return re.sub(f"(?s){_BEGIN}.*?{_END}".encode(), b"", content)

    def _trace(self, args: Sequence[str]) -> list[tuple[str, list[str]]]:
        names = {f"{FOLDER}/{name}" for name in self._files.entries(FOLDER) if name[0] != "."}
        files = [DEFAULTS, *sorted(name for name in names | {DROP_IN} if name.endswith(".cfg"))]
        paths = [str(self._files.path(name)) for name in (DROP_IN, *files)]
        result = self._host.run(["sh", "-c", _TRACE, "sh", " ".join(args), *paths])
        lines = result.stdout.split("\0")[:-1]
        if len(lines) < len(files):
            raise HostError(
                "boot-update-failed",
                f"{files[len(lines)]} stops the shell, and so would stop update-grub: "
                f"{result.complaint}. Mend that file.",
            )
        return [(file, cmdline.split(line)) for file, line in zip(files, lines)]
