"""Debian and Ubuntu: a drop-in that sorts late, and update-grub."""

from __future__ import annotations

from collections.abc import Sequence

from ..host import Host, HostError
from . import cmdline, menu
from .loader import Conflict, first_mention
from .record import Record

DEFAULTS = "/etc/default/grub"
FOLDER = "/etc/default/grub.d"
# After ansible.cfg, which `osism apply grub` writes and which follows every 99-*.cfg.
DROP_IN = f"{FOLDER}/zz-novatune.cfg"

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

    def entry(self) -> menu.Entry | None:
        return menu.read_grub_cfg(self._files)

    def holds(self, args: Sequence[str]) -> bool:
        return self._files.read_bytes(DROP_IN) == drop_in(args)

    def conflicts(self, args: Sequence[str], record: Record) -> list[Conflict]:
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
                conflicts.append(Conflict(file, f"overrides {' '.join(lost)}"))
            surviving += [(arg, file) for arg in added]

        for file in dict.fromkeys(file for _, file in surviving if file != DROP_IN):
            clashing = cmdline.clashes(args, (arg for arg, source in surviving if source == file))
            if clashing:
                conflicts.append(Conflict.also_sets(file, clashing))
        return conflicts

    def blame(self, arg: str, entry: menu.Entry) -> str:
        scripts = [f"/etc/grub.d/{name}" for name in self._files.entries("/etc/grub.d")]
        return first_mention(self._files, arg, scripts) or entry.source

    def files_at_stake(self) -> list[str]:
        return [DROP_IN, menu.GRUB_CFG]

    def install(self, args: Sequence[str], record: Record) -> None:
        self._files.put(DROP_IN, drop_in(args))
        result = self._host.run(["update-grub"])
        if result.status:
            raise HostError(
                "boot-update-failed",
                f"update-grub failed: {result.complaint}. Run it by hand to find the cause.",
            )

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
