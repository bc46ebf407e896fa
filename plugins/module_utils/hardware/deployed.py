"""The tuning options in the nova.conf that Kolla has deployed. The rest of it has secrets."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping

from ..parameters import KERNEL
from ..sysroot import Sysroot

PATH = "/etc/kolla/nova-compute/nova.conf"
API_PATH = "/etc/kolla/nova-api/nova.conf"
PLAIN = re.compile(r"[\w\s,.:/^+-]*")
"""The values that are fit to be saved."""


def is_fit(section: str, value: str) -> bool:
    """The options for devices hold JSON, which a line that has run into them would break."""
    if section != "pci":
        return bool(PLAIN.fullmatch(value))
    try:
        return isinstance(json.loads(value), (dict, list))
    except (ValueError, RecursionError):
        return False


def read_compute(
    files: Sysroot, options: Mapping[str, Collection[str]]
) -> dict[str, dict[str, list[str | None]]] | None:
    """None if there is no such file. In one that cannot be read, every option is unknown."""
    if not files.is_unreadable(PATH):
        return read_deployed(files, PATH, options)
    sections = [section for section in options if section != KERNEL]
    return {section: {name: [None] for name in options[section]} for section in sections}


def read_deployed(
    files: Sysroot, path: str, options: Mapping[str, Collection[str]]
) -> dict[str, dict[str, list[str | None]]] | None:
    """Return each option's lines by section. None is a value that is not fit to be saved."""
    text = files.text(path)
    if text is None:
        return None
    found: dict[str, dict[str, list[str | None]]] = {}
    for section, key, value in option_lines(text, options):
        lines = found.setdefault(section, {}).setdefault(key, [])
        lines.append(value if is_fit(section, value) else None)
    return found


def option_lines(
    text: str, options: Mapping[str, Collection[str]]
) -> Iterator[tuple[str, str, str]]:
    """Yield the section, key and value of each line that sets one of these options."""
    section = ""
    # An indented line goes on from the one before.
    for line in re.split(r"\r?\n(?![ \t]+\S)", text):
        key, _, value = line.partition("=")
        if line.startswith("["):
            name = line[1:].partition("]")[0]
            section = name if name == "DEFAULT" else name.lower()
        elif key.rstrip() in options.get(section, ()):
            yield section, key.rstrip(), re.sub(r"\s*\n\s*", "\n", value.strip().strip("\"'"))
