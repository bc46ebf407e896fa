"""Find tuning options that Nova ignores, by their names. No value is shown."""

import difflib
import posixpath
from functools import lru_cache

from ....module_utils.parameters import OPTIONS
from ...base.findings import Findings
from ...kolla.ini import Entry
from ...kolla.overlays import Merged, group_of

COMPUTE, SCHEDULER = "nova-compute", "nova-scheduler"
TUNING = {
    COMPUTE: {row.name: row.section for row in OPTIONS if not row.has_namesakes},
    SCHEDULER: dict.fromkeys(
        ("available_filters", "enabled_filters", "host_subset_size", "weight_classes"),
        "filter_scheduler",
    ),
}
_SECTIONS = TUNING[COMPUTE] | TUNING[SCHEDULER]
REMOVED = {
    "block_migration_flag": None,
    "live_migration_flag": None,
    "scheduler_available_filters": "available_filters",
    "scheduler_default_filters": "enabled_filters",
    "scheduler_driver": None,
    "scheduler_host_subset_size": "host_subset_size",
    "scheduler_weight_classes": "weight_classes",
}
DEPRECATED = {
    ("DEFAULT", "vcpu_pin_set"): "[compute] cpu_dedicated_set and cpu_shared_set",
    ("libvirt", "cpu_model"): "cpu_models",
}
# Real options that are spelt much like a tuning option.
_LOOKALIKES = (
    "cpu_model",
    "disk_allocation_ratio",
    "initial_disk_allocation_ratio",
    "reserved_host_disk_mb",
)


def check_option_names(merged: Merged, service: str, findings: Findings) -> None:
    for entry in (entry for file in merged.files for entry in reversed(file.first_lines.values())):
        if entry.key and entry.section:
            _check(entry, entry.key, group_of(entry.section), service, findings)
    for option, successor in DEPRECATED.items():
        setting = merged.get(*option)
        if service == COMPUTE and any(e.key and e.value != "" for e in setting.candidates):
            findings.note(
                "option-deprecated",
                f"{setting.place} sets {option[1]}, which Nova will drop. Use {successor}.",
            )


def _check(entry: Entry, key: str, section: str, service: str, findings: Findings) -> None:
    # All services read global.conf, and Cinder still has some of the names that Nova dropped.
    if key in REMOVED and entry.file != "global.conf":
        successor = REMOVED[key]
        findings.add(
            "warning" if successor else "note",
            "option-removed",
            f"{entry.place} sets {key}, which Nova no longer has and ignores. "
            + (
                f"Use [{_SECTIONS[successor]}] {successor} in nova/{SCHEDULER}.conf."
                if successor
                else "Remove it."
            ),
        )
    elif key in TUNING[service] and section != _SECTIONS[key]:
        findings.warning(
            "option-misplaced",
            f"{entry.place} sets {key} under [{entry.section}], where Nova ignores it. Move it to "
            f"[{_SECTIONS[key]}].",
        )
    elif key in _SECTIONS and key not in TUNING[service]:
        if posixpath.basename(entry.file) == f"{service}.conf":
            findings.warning(
                "option-misplaced",
                f"{entry.place} sets {key}, which {service} does not use. Move it to "
                f"[{_SECTIONS[key]}] in nova/{SCHEDULER if service == COMPUTE else COMPUTE}.conf.",
            )
    elif (meant := _likely_meant(key)) in TUNING[service]:
        findings.warning(
            "option-unknown",
            f"{entry.place} sets {key}, which Nova does not have and ignores. Did you mean "
            f"[{_SECTIONS[meant]}] {meant}?",
        )


@lru_cache(maxsize=4096)
def _likely_meant(key: str) -> str:
    if key in _SECTIONS or key in _LOOKALIKES:
        return ""
    spelling = key.lower().replace("-", "_")
    by_words = {frozenset(name.split("_")): name for name in _SECTIONS}
    close = difflib.get_close_matches(spelling, [*_SECTIONS, *_LOOKALIKES], 1, 0.86)
    return by_words.get(frozenset(spelling.split("_"))) or "".join(close)
