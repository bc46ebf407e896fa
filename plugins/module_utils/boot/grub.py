"""Debian and Ubuntu: a drop-in that sorts late, and update-grub."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..host import Host, HostError
from ..sysroot import Sysroot
from . import cmdline, durable, menu
from .environment import Environment
from .loader import Others, TrialEntry, first_mention, for_sed, mentions, swap_args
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
# the command line so far. Its arguments are our file's text and name, and the files.
_TRACE = r"""
novatune_text=$1 novatune_file=$2
shift 2
for novatune_next in "$@"; do
  if [ "$novatune_next" = "$novatune_file" ]; then
    eval "$novatune_text"
  elif [ -f "$novatune_next" ]; then
    . "$novatune_next" >/dev/null </dev/null
  fi
  printf '%s %s\0' "$GRUB_CMDLINE_LINUX" "$GRUB_CMDLINE_LINUX_DEFAULT"
done
"""
_TAKING_OVER = """\
# An earlier file has these too. They are taken out here, so that file may keep or lose them.
novatune_replaced='{words}'
novatune_without() {{ printf ' %s \\n' "$1" | sed -E -e :a -e 's#\\s({pattern})\\s# #' -e ta; }}
# Once that file gives one of them another value, all stay. A count must never lose its size.
if ! novatune_without "$GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT" | grep -Eq '\\s({keys})='
then
  GRUB_CMDLINE_LINUX=$(novatune_without "$GRUB_CMDLINE_LINUX")
  GRUB_CMDLINE_LINUX_DEFAULT=$(novatune_without "$GRUB_CMDLINE_LINUX_DEFAULT")
fi
"""


def drop_in(args: Sequence[str], replaced: Sequence[str] = ()) -> bytes | None:
    """Recovery entries lack the _DEFAULT arguments, so they stay a way into a mistuned host."""
    if not args:
        return None
    topics = set(map(cmdline.topic, replaced))
    taking_over = _TAKING_OVER.format(
        words=" ".join(replaced),
        pattern="|".join(map(for_sed, dict.fromkeys(replaced))),
        keys="|".join(sorted(key for key in cmdline.TAKEN_OVER if cmdline.topic(key) in topics)),
    )
    return (
        "# Written by novatune.compute. Change the novatune_* variables, not this file.\n"
        f"{taking_over if replaced else ''}"
        f'GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT {" ".join(args)}"\n'
    ).encode()


def default_files(files: Sysroot) -> list[str]:
    """In the order in which update-grub reads them, with our drop-in whether it exists or not."""
    names = {f"{FOLDER}/{name}" for name in files.entries(FOLDER) if name[0] != "."}
    return [DEFAULTS, *sorted(name for name in names | {DROP_IN} if name.endswith(".cfg"))]


def hidden_args(files: Sysroot, foreign: Sequence[str]) -> list[str]:
    """Return what our drop-in keeps out of the entry, and would come back without it."""
    shown = set(map(cmdline.topic, foreign))
    noted = _replaced_in(files.read_bytes(DROP_IN))
    replaced = [arg for arg in noted if cmdline.topic(arg) not in shown]
    theirs = [name for name in default_files(files) if name != DROP_IN]
    return [arg for arg in replaced if any(mentions(files, name, arg) for name in theirs)]


def _replaced_in(content: bytes | None) -> list[str]:
    noted = re.search(rb"(?m)^novatune_replaced='([ -~]*)'$", content or b"")
    return noted[1].decode().split() if noted else []


class Grub:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._files = host.files
        self.environment = Environment(host, "grub", menu.GRUBENV, menu.GRUB_CFG)

    def entry(self) -> menu.Entry | None:
        return menu.read_grub_cfg(self._files)

    def holds(self, args: Sequence[str]) -> bool:
        return self._files.read_bytes(DROP_IN) == self._drop_in(args)

    def others(self, record: Record) -> Others:
        surviving, _ = self._trace(None)
        files = default_files(self._files)
        earlier = files[: files.index(DROP_IN)]
        plain = [arg for arg, file in surviving if file in earlier and cmdline.is_safe(arg)]
        fixed = cmdline.without([arg for arg, _ in surviving], plain)
        if entry := self.entry():
            # What no file explains has been removed since the last update-grub.
            rest = cmdline.without(record.foreign(entry.command_lines[0]), [*plain, *fixed])
            fixed += [arg for arg in rest if self._script_with(arg)]
        return Others(plain, fixed)

    def advice(self, args: Sequence[str]) -> list[str]:
        surviving = self._trace(None)[0] if args else []
        replaced = cmdline.replaced(args, [arg for arg, _ in surviving])
        by_file: dict[str, list[str]] = {}
        for arg, file in surviving:
            if arg in replaced:
                by_file.setdefault(file, []).append(arg)
        return [
            f"You can now take {' '.join(words)} out of {file}, and out of whatever writes that "
            f"file. {DROP_IN} sets the same, so that needs no reboot."
            for file, words in by_file.items()
        ]

    def conflicts(self, args: Sequence[str], record: Record) -> list[str]:
        surviving, conflicts = self._trace(self._drop_in(args))
        for file in dict.fromkeys(file for _, file in surviving if file != DROP_IN):
            clashing = cmdline.clashes(args, (arg for arg, source in surviving if source == file))
            if clashing:
                conflicts.append(f"{file} also sets {' '.join(clashing)}")
        return conflicts

    def blame(self, arg: str, entry: menu.Entry) -> str:
        return self._script_with(arg) or entry.source

    def files_at_stake(self) -> list[str]:
        return [DROP_IN, menu.GRUB_CFG]

    def cleared_rescue(self, args: Sequence[str], record: Record) -> dict[str, bytes]:
        return {}  # The drop-in never reaches a recovery entry.

    def install(self, args: Sequence[str], record: Record) -> None:
        durable.put(self._files, DROP_IN, self._drop_in(args))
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

    def _script_with(self, arg: str) -> str | None:
        scripts = [f"/etc/grub.d/{name}" for name in self._files.entries("/etc/grub.d")]
        return first_mention(self._files, arg, scripts)

    def _drop_in(self, args: Sequence[str]) -> bytes | None:
        plain = self.others(Record()).plain if args else []
        return drop_in(args, cmdline.replaced(args, plain))

    def _trace(self, ours: bytes | None) -> tuple[list[tuple[str, str]], list[str]]:
        """With this as our drop-in: each argument and its file, and who overrides any of ours."""
        files = default_files(self._files)
        paths = [str(self._files.path(name)) for name in (DROP_IN, *files)]
        result = self._host.run(["sh", "-c", _TRACE, "sh", (ours or b"").decode(), *paths])
        lines = result.stdout.split("\0")[:-1]
        if len(lines) < len(files):
            raise HostError(
                "boot-update-failed",
                f"{files[len(lines)]} stops the shell, and so would stop update-grub: "
                f"{result.complaint}. Mend that file.",
            )
        surviving: list[tuple[str, str]] = []
        overrides = []
        for file, line in zip(files, map(cmdline.split, lines)):
            if file == DROP_IN:
                # Ours come last, and may be the very words that they have replaced.
                surviving = [item for item in surviving if item[0] not in _replaced_in(ours)]
            added = cmdline.without(line, (arg for arg, _ in surviving))
            lost = []
            for arg in cmdline.without([arg for arg, _ in surviving], line):
                oldest = next(item for item in surviving if item[0] == arg)
                surviving.remove(oldest)
                if oldest[1] == DROP_IN:
                    lost.append(arg)
            if lost:
                overrides.append(f"{file} overrides {' '.join(lost)}")
            surviving += [(arg, file) for arg in added]
        return surviving, overrides
