"""Kayobe renders its own overlays into Kolla's folder, where Kolla renders them once more."""

import posixpath
import re
from collections.abc import Callable
from typing import Literal

from . import variables

Folder = Literal["source", "generated"]
"""Whether the overlay folder is the one that Kayobe reads, or the one that it writes."""

_SOURCE = re.compile(r"((?:.*/)?etc/kayobe)(?:/environments/([^/]+))?/kolla/config")
_RAW = re.compile(
    r"\{%([-+]?)\s*raw\s*(-?)%\}(.*?)\{%([-+]?)\s*endraw\s*([-+]?)%\}"
    r"|\{\{\s*(['\"])((?:(?!\6)[^\\\n])*)\6\s*\}\}",
    re.DOTALL,
)
_DELIMITER = re.compile(r"\{[{%#]|[}%#]\}")


def is_source(config_dir: str) -> bool:
    return bool(_SOURCE.fullmatch(config_dir))


def generates_inventory(inventory_dir: str) -> bool:
    return inventory_dir.endswith("/kolla/inventory/overcloud")


def traces(config_dir: str) -> list[str]:
    """Name the paths of which one exists if Kayobe generates this folder."""
    if is_source(config_dir) or not config_dir.endswith("/kolla/config"):
        return []
    kolla = posixpath.dirname(config_dir)
    return [f"{kolla}/inventory/overcloud", f"{posixpath.dirname(kolla)}/kayobe"]


def lower_folders(config_dir: str, read: Callable[[str], str | None]) -> list[str]:
    """Name the folders whose overlays come before an environment's, relative to its own."""
    match = _SOURCE.fullmatch(config_dir)
    if not match or not match[2]:
        return []
    seen, order = {match[2]}, ["../../../../kolla/config/"]

    def add_parents(environment: str) -> None:
        text = read(f"{match[1]}/environments/{environment}/.kayobe-environment")
        parents = (variables.read(text or "") or {}).get("dependencies")
        for parent in map(str, parents if isinstance(parents, list) else ()):
            if parent not in seen and re.fullmatch(r"\w[\w.-]*", parent):
                seen.add(parent)
                add_parents(parent)
                order.append(f"../../../{parent}/kolla/config/")

    add_parents(match[2])
    return order


def in_one_round(text: str) -> str:
    """Free the Jinja that `raw` or quotes keep for the second round. Lines keep their numbers."""

    def freed(match: re.Match[str]) -> str:
        inner = match[3] or match[7] or ""
        if not _DELIMITER.search(inner):
            return match[0]
        if match[7]:
            return inner
        # A comment takes the white space around it as the tag did.
        return f"{{#{match[1]} {match[2]}#}}{inner}{{#{match[4]} {match[5]}#}}"

    return _RAW.sub(freed, text)
