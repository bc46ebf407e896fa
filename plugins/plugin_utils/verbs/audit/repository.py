"""Find what Kolla passes over without a word: stray overlays, and variables that are masked."""

import difflib
from collections.abc import Collection, Sequence
from functools import lru_cache

from ...base.findings import Finding, Findings
from ...base.words import some
from ...knobs.storage.kolla import KOLLA_VARIABLES
from ...kolla.overlays import compute_file
from ...kolla.variables import VariableFiles
from ...planner.inputs import InventoryHost
from ...planner.intent import OUR_VOLUMES
from ...scheduler.volumes import KOLLA_VOLUMES

_COMPUTE, _SCHEDULER, _ALL = "nova-compute.conf", "nova-scheduler.conf", "nova.conf"
_OTHER_SERVICES = (
    "nova-api.conf",
    "nova-compute-ironic.conf",
    "nova-conductor.conf",
    "nova-metadata.conf",
    "nova-novncproxy.conf",
    "nova-serialproxy.conf",
    "nova-spicehtml5proxy.conf",
    "nova-super-conductor.conf",
)
_WRITTEN_BY_US = (KOLLA_VOLUMES, *KOLLA_VARIABLES)
_OF_MASKING = ("storage-variable-masked", "rbd-download-unavailable")


def check_ignored_files(
    listing: Sequence[str], inventory: Sequence[str], computes: Collection[str], findings: Findings
) -> None:
    hosts = set(inventory)
    by_short_name = {name.lower().partition(".")[0]: name for name in inventory}
    for file in listing:
        *folders, name = file.split("/")
        meant = _overlay_meant(name)
        if not meant or any(folder.startswith(".") for folder in folders):
            continue
        reason = None
        if folders[:1] != ["nova"]:
            reason = _outside_nova(folders, name, meant)
        elif len(folders) == 1 and meant == _ALL:
            reason = f"Move it to {_ALL}, one folder up, which all Nova services read"
        elif len(folders) == 2 and folders[1] not in hosts:
            alike = by_short_name.get(folders[1].lower().partition(".")[0])
            reason = f"No host of the inventory is called {folders[1]}. " + (
                f"Rename the folder to {alike}" if alike else "Rename or remove the folder"
            )
        elif name != meant:
            reason = f"Rename it to {meant}"
        elif len(folders) == 2 and name == _SCHEDULER:
            reason = (
                f"Kolla reads no {name} for a single host. Use nova/{name} or "
                f"nova/{folders[1]}/{_ALL}"
            )
        elif len(folders) == 2 and name == _COMPUTE and folders[1] not in computes:
            reason = f"{folders[1]} is not in the group compute. Remove the file"
        if reason:
            findings.warning("overlay-ignored", f"Kolla ignores {file}. {reason}.")


def check_departed(
    surveyed: Sequence[str], members: Collection[str], listing: Sequence[str], findings: Findings
) -> None:
    """`members` are the hosts of the groups compute and nova-scheduler."""
    overlays = set(listing)
    for host in surveyed:
        if host not in members:
            files = [f"survey/{host}.json", *overlays.intersection([compute_file(host)])]
            Findings(host, findings.items).warning(
                "host-departed",
                "The host has a saved survey, but is no longer in the group compute or "
                "nova-scheduler, so its tuning stays and is not checked. If it is gone for good, "
                f"remove {' and '.join(files)}.",
            )


@lru_cache(maxsize=1024)
def _overlay_meant(name: str) -> str | None:
    """Backups and included parts end in something else, and are no mistake."""
    if not name.lower().endswith((".conf", ".conf.j2")) or name in _OTHER_SERVICES:
        return None
    spelling = name.lower().removesuffix(".j2").replace("_", "-")
    close = difflib.get_close_matches(spelling, (_COMPUTE, _SCHEDULER, _ALL), 1, 0.88)
    return close[0] if close else None


def _outside_nova(folders: Sequence[str], name: str, meant: str) -> str | None:
    if folders and not folders[0].lower().startswith("nova"):
        return None
    right = _ALL if meant == _ALL else f"nova/{meant}"
    return None if not folders and name == _ALL else f"Move it to {right}"


def check_extra_vars(
    variable_files: VariableFiles,
    hosts: Sequence[InventoryHost],
    said: Sequence[Finding],
    findings: Findings,
) -> None:
    """`said` are the planner's findings, which come first."""
    for variable in _WRITTEN_BY_US:
        file, value = variable_files.extra_var(variable) or (None, None)
        if file is None or OUR_VOLUMES in str(value):
            continue
        told = {
            f.subject for f in said if f.code in _OF_MASKING and f"{file} sets {variable}" in f.text
        }
        masked = sorted({h.name for h in hosts if h.variables.get(variable, value) != value} - told)
        if told and not masked:
            continue
        findings.add(
            "warning" if masked else "note",
            "variable-masked",
            f"{file} sets {variable} as an extra var, which masks "
            + (f"the inventory's value for {some(masked)}" if masked else "any in host_vars")
            + ". Move it to the inventory's group_vars.",
        )
