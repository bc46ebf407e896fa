"""Bring a saved survey up to date, keeping what a new reading cannot see or only jitters."""

import copy
from typing import Any

from . import surveys
from .saved import read_json
from .surveys import Survey

# A node's MemTotal moves by tens of MiB, as each boot puts the kernel's image on a random node. It
# also rises by up to 1.6% where the kernel gives back the bookkeeping of hugepages. A DIMM, failed
# or added, is more than either.
MEMORY_FALL_KB = 128 * 1024
MEMORY_RISE = 0.02
_GIB = 1 << 20


def refreshed(fresh: dict[str, Any], saved_text: str | None) -> str:
    """Return the text to save. A damaged survey is replaced, and a newer one raises."""
    try:
        saved = surveys.load(saved_text or "")
    except surveys.NewerSurveyError:
        raise
    except surveys.SurveyError:
        return surveys.dump(fresh)

    document = copy.deepcopy(fresh)
    now = surveys.from_document(fresh)
    for node_id, node in now.nodes.items():
        old_kb = saved.nodes[node_id].mem_kb if node_id in saved.nodes else None
        if old_kb and node.mem_kb and _is_drift(old_kb, node.mem_kb):
            document["nodes"][str(node_id)]["mem_kb"] = old_kb

    if _hides_saved_topology(now, saved):
        old = read_json(saved_text or "")
        for name in ("complete", "cores", "sockets"):
            document["cpus"][name] = old["cpus"].get(name)
        for name, about in document["nodes"].items():
            about["cpus"] = old["nodes"][name]["cpus"]

    had_kb = saved.former_memory_kb or saved.memory_kb
    has_kb = surveys.from_document(document).memory_kb
    if had_kb and (_is_loss(had_kb, has_kb) if has_kb else saved.former_memory_kb):
        document["former_memory_kb"] = had_kb
    return surveys.dump(document)


def _is_loss(had_kb: int, has_kb: int) -> bool:
    """More than another kernel or its crash kernel takes, and less than one DIMM of 48."""
    return had_kb - has_kb > max(_GIB, min(5 * _GIB, had_kb * 0.05), had_kb * 0.018)


def _is_drift(old_kb: int, new_kb: int) -> bool:
    return -MEMORY_FALL_KB <= new_kb - old_kb <= max(MEMORY_FALL_KB, old_kb * MEMORY_RISE)


def _hides_saved_topology(now: Survey, saved: Survey) -> bool:
    """An offline CPU shows no siblings. The saved ones hold if all that is visible agrees."""
    if now.online >= saved.cpus or not saved.complete or not now.cores or not saved.cores:
        return False
    visible_cores = {core & now.online for core in saved.cores} - {frozenset()}
    return (
        now.present == saved.present
        and (now.smt_disabled, now.processor) == (saved.smt_disabled, saved.processor)
        and visible_cores == set(now.cores)
        and {node: about.cpus for node, about in now.nodes.items()}
        == {node: about.cpus & now.online for node, about in saved.nodes.items()}
    )
