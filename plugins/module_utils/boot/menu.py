"""The entry that GRUB will boot, read from grub.cfg or from the boot loader entries of EL."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field

from ..sysroot import Sysroot
from . import cmdline

GRUB_CFG = "/boot/grub/grub.cfg"
GRUBENV = "/boot/grub/grubenv"
# grub.cfg reads this at boot, so an entry here needs no update-grub and outlives one.
CUSTOM_CFG = "/boot/grub/custom.cfg"
BLS_ENTRIES = "/boot/loader/entries"
BLS_GRUB_CFG = "/boot/grub2/grub.cfg"
BLS_GRUBENV = "/boot/grub2/grubenv"
# The id of a trial entry ends in this. A tilde sorts it just after the entry that it copies.
TRIAL_SUFFIX = "~novatune"
LINUX_COMMANDS = ("linux", "linux16", "linuxefi")

_COUNTING = "/etc/grub.d/08_fallback_counting"
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_SCRIPT = re.compile(r"### BEGIN (\S+) ###")


@dataclass
class Entry:
    names: list[str]
    source: str
    """The file or the generating script that the entry comes from."""
    command_lines: list[list[str]] = field(default_factory=list)
    """More than one where the entry branches, as Ubuntu's does to boot without an initrd."""
    children: list[Entry] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """Its text in grub.cfg."""


def default_entry(files: Sysroot) -> Entry | None:
    return read_grub_cfg(files) or _read_saved_bls_entry(files)


def read_grub_cfg(files: Sysroot) -> Entry | None:
    text = files.text(GRUB_CFG) or ""
    if "/custom.cfg" in text:
        text += f"\n### BEGIN {CUSTOM_CFG} ###\n{files.text(CUSTOM_CFG) or ''}"
    menu, default = _parse(text, read_grubenv(files, GRUBENV))
    entry = _select(menu, default) or _select(menu, "0")
    return entry if entry and entry.command_lines else None


def bls_default(files: Sysroot) -> str:
    """Return the id, title or number that EL's GRUB goes by. grubby looks at saved_entry alone."""
    return _parse(files.text(BLS_GRUB_CFG) or "", read_grubenv(files, BLS_GRUBENV))[1]


def _parse(grub_cfg: str, variables: dict[str, str]) -> tuple[Entry, str]:
    """Return the menu and its default, as on a boot that is no trial."""
    menu = Entry([], GRUB_CFG)
    nesting = [menu]
    source, default = GRUB_CFG, "0"
    for line in grub_cfg.splitlines():
        script = _SCRIPT.match(line)
        source = script[1] if script else source
        command, *words = _words(line) or [""]
        for block in nesting[1:]:
            block.lines.append(line)
        if words[-1:] == ["{"]:
            block = Entry(_names(words), source, lines=[line])
            if command in ("menuentry", "submenu") and not is_trial(block.names[-1]):
                nesting[-1].children.append(block)
            nesting.append(block)
        elif command == "}" and len(nesting) > 1:
            nesting.pop()
        elif command in LINUX_COMMANDS:
            nesting[-1].command_lines.append(expand(" ".join(words[1:]), variables))
        elif command == "set" and words and nesting[-1] is menu:
            name, _, text = words[0].partition("=")
            # next_entry is for one boot only, and EL's count of failed boots is seldom in use.
            if name == "default" and "next_entry" not in text and source != _COUNTING:
                default = _substitute(text, variables)
            elif "$" not in text and name != "saved_entry":
                variables[name] = text
    return menu, default


def is_trial(entry_id: str) -> bool:
    return entry_id.endswith(TRIAL_SUFFIX)


def read_grubenv(files: Sysroot, name: str) -> dict[str, str]:
    return dict(re.findall(r"^(\w+)=(.*)$", files.text(name) or "", re.MULTILINE))


def expand(text: str, variables: dict[str, str]) -> list[str]:
    """Split a command line after filling in GRUB's variables, such as TuneD's $tuned_params."""
    return cmdline.split(_substitute(text, variables))


def _substitute(text: str, variables: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda match: variables.get(match[1], ""), text)


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line, comments=True)
    except ValueError:
        return line.split()


def _names(words: list[str]) -> list[str]:
    """An entry answers to its title and to its id."""
    options = ("--id", "$menuentry_id_option")
    return [words[0], *(word for before, word in zip(words, words[1:]) if before in options)]


def _select(menu: Entry, path: str) -> Entry | None:
    for step in path.split(">"):
        matches = [
            entry
            for index, entry in enumerate(menu.children)
            if step == str(index) or step in entry.names
        ]
        if not matches:
            return None
        menu = matches[0]
    return menu


def _read_saved_bls_entry(files: Sysroot) -> Entry | None:
    variables = read_grubenv(files, BLS_GRUBENV)
    name = f"{BLS_ENTRIES}/{variables.get('saved_entry')}.conf"
    options = re.findall(r"^options\s+(.*)$", files.text(name) or "", re.MULTILINE)
    return Entry([], name, [expand(" ".join(options), variables)]) if options else None
