"""The scheduler's enabled_filters: those in force today, plus ours.

No Jinja of the operator's is evaluated here. The file serves all schedulers, and a value frozen
now would go on masking theirs, so a template is repeated for Kolla to render.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..findings import Findings
from ..kolla import template
from ..kolla.editor import BlockEditor, Edit
from ..kolla.ini import Entry
from ..kolla.overlays import SCHEDULER_FILE, Merged, OverlayTree, scheduler_files
from . import filters

ENABLED = ("filter_scheduler", "enabled_filters")
AVAILABLE = ("filter_scheduler", "available_filters")

_ADDED = "# Added: "
# With Blazar, Kolla's template enables Nova's defaults and this filter.
_BLAZAR = "{{ ',BlazarFilter' if enable_blazar | default(false) | bool else '' }}"


@dataclass(frozen=True)
class SchedulerPlan:
    filters: tuple[str, ...]
    """Ours alone."""
    edit: Edit


def plan_scheduler(
    wanted: Sequence[str],
    hosts: Sequence[str],
    tree: OverlayTree,
    findings: Findings,
    *,
    keep_present: bool,
) -> SchedulerPlan:
    """Call this within `findings.attempt()`.

    `keep_present` is for when a host is refused: it stays as it is, and may need what we added.
    """
    editor = BlockEditor(tree, SCHEDULER_FILE, {}, findings)
    present = re.search(rf"^{_ADDED}(.*)$", editor.old_body, re.MULTILINE)
    kept = _names(present[1]) if present and keep_present else []
    ours = tuple(sorted({*wanted, *kept}, key=lambda name: (name != "NUMATopologyFilter", name)))
    if not ours:
        return SchedulerPlan((), editor.edit(""))

    operators = editor.without_block(scheduler_files(None))
    editor.require_readable(operators)
    lines = _Lines(tree)
    edit = editor.edit(_body(operators, ours, lines, findings))
    for host in (None, *hosts):
        merged = editor.after(edit, scheduler_files(host))
        editor.require_readable(merged)
        _check_loadable(merged, ours, findings)
        for entry in merged.get(*ENABLED).candidates:
            in_block = (
                edit.new_body and entry.file == SCHEDULER_FILE and entry.section == ENABLED[0]
            )
            if not in_block and not lines.lists(entry, ours):
                findings.error(
                    "overlay-overrides-ours",
                    f"{entry.place} may set enabled_filters after our block in {SCHEDULER_FILE}. "
                    f"Remove that line, or add {','.join(ours)} to it.",
                )
    findings.stop_if_refused()
    return SchedulerPlan(ours, edit)


class _Lines:
    """The operator's lines as they are written."""

    def __init__(self, tree: OverlayTree) -> None:
        self._tree = tree

    def written(self, entry: Entry) -> str | None:
        """Return the value's text, if it is on one line and means the same in another file."""
        text = self._tree.text(entry.file) or ""
        line, following = [*text.splitlines(), "", ""][entry.line - 1 : entry.line + 1]
        match = re.fullmatch(r"enabled_filters\s*[=:]\s*([\"']?)(.*)\1\s*", line)
        if not match or not template.stands_alone(match[2]) or following.startswith((" ", "\t")):
            return None
        # Jinja swallows the line end after a tag, which joins the next line to this one.
        if line.endswith("%}") and following:
            return None
        uses_local_names = template.names_used(match[2]).reads & template.names_used(text).sets
        return None if uses_local_names else match[2]

    def lists(self, entry: Entry, names: Sequence[str]) -> bool:
        if entry.value is not None:
            return set(names) <= set(_names(entry.value))
        # What stands before the first tag or after the last one is there in any case.
        outside = re.sub(r"\{[{%].*[%}]\}", ",", self.written(entry) or "")
        return set(names) <= set(_names(outside))


def _body(operators: Merged, ours: Sequence[str], lines: _Lines, findings: Findings) -> str:
    setting = operators.get(*ENABLED)
    for entry in setting.candidates:
        for name in _names(entry.value or ""):
            if name in filters.REMOVED and entry.certain:
                findings.error(
                    "filter-removed",
                    f"{entry.place} enables {name}, which Nova no longer has, so nova-scheduler "
                    "would not start. Take it out.",
                )

    if not setting.entries:
        origin = "Nova's defaults"
        added = [name for name in ours if name not in filters.DEFAULT]
        option = f"enabled_filters = {','.join(filters.DEFAULT)}{_BLAZAR},{','.join(added)}\n"
        if not added:
            return ""
    elif all(lines.lists(entry, ours) for entry in setting.candidates):
        if not setting.candidates[0].certain:
            findings.note(
                "overlay-value-unknown",
                f"{setting.place} enables {','.join(ours)} under a condition that only Kolla can "
                "decide. Make sure that some branch always applies.",
            )
        return ""
    elif setting.value is not None:
        origin = setting.entries[-1].file
        option = f"enabled_filters = {','.join(dict.fromkeys([*_names(setting.value), *ours]))}\n"
    else:
        origin = setting.entries[-1].file
        option = _repeat_template(setting.entries[-1], ours, lines, findings)
    return f"# From: {origin}\n{_ADDED}{','.join(ours)}\n[filter_scheduler]\n{option}"


def _repeat_template(entry: Entry, ours: Sequence[str], lines: _Lines, findings: Findings) -> str:
    written = lines.written(entry) if entry.certain else None
    if written is None:
        findings.refuse(
            "overlay-value-unknown",
            f"The filters in force depend on {entry.place}, which only Kolla can render, so ours "
            f"cannot be added. Add {','.join(ours)} to each enabled_filters line yourself, or set "
            "enabled_filters after that place, on one line and outside any condition.",
        )
    return (
        f"{{% set novatune_theirs %}}{written}{{% endset %}}\n"
        "enabled_filters = {{ (novatune_theirs.split(',') | map('trim') | select | list + "
        f"{list(ours)}) | unique | join(',') }}}}\n"
    )


def _check_loadable(merged: Merged, ours: Sequence[str], findings: Findings) -> None:
    available = merged.get(*AVAILABLE)
    if any(not entry.certain or entry.value is None for entry in available.entries):
        paths = None
    else:
        paths = [entry.value or "" for entry in available.entries] or [filters.ALL_FILTERS]
    classes = {path.rpartition(".")[2] for path in paths or ()}
    # A function such as all_filters may bring any class.
    anything = paths is None or any(
        path.rpartition(".")[2].islower() and path != filters.ALL_FILTERS for path in paths
    )
    for name in ours:
        if name in filters.REMOVED:
            findings.error(
                "filter-removed",
                f"novatune_scheduler_filters has {name}, which Nova no longer has. Take it out.",
            )
        elif anything or name in classes:
            continue
        elif name not in filters.BUILT_IN:
            close = difflib.get_close_matches(name, filters.BUILT_IN, 1, 0.8)
            findings.error(
                "filter-unknown",
                f"novatune_scheduler_filters has {name}, which nova-scheduler would not find. "
                + (
                    f"Did you mean {close[0]}?" if close else "Name its class in available_filters."
                ),
            )
        elif filters.ALL_FILTERS not in (paths or ()):
            findings.error(
                "filter-unknown",
                f"available_filters ({available.place}) leaves out {name}, so nova-scheduler "
                f"would not start. Add a line `available_filters = {filters.ALL_FILTERS}` there.",
            )


def _names(value: str) -> list[str]:
    return [name for name in map(str.strip, value.split(",")) if name]
