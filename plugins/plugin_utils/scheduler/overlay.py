"""The scheduler's overlay block: the filters and weighers in force today, plus ours."""

import difflib
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..base import filters
from ..base.filters import AVAILABLE, ENABLED
from ..base.findings import Findings
from ..kolla.editor import BlockEditor, Edit
from ..kolla.lists import ListWriter, names_in
from ..kolla.overlays import SCHEDULER_FILE, Merged, OverlayTree, scheduler_files
from ..variables.fleet import FleetIntent
from . import options as external

_ADDED = "# Added: "


class Overlay(NamedTuple):
    edit: Edit
    filters: tuple[str, ...] = ()
    """Those that we ask for."""


def plan_overlay(
    wanted: Sequence[str],
    plugin: FleetIntent | None,
    hosts: Sequence[str],
    tree: OverlayTree,
    findings: Findings,
    *,
    still_needed: Callable[[str], bool],
) -> Overlay:
    """With `plugin`, that is switched on too.

    `still_needed` says whether a filter that we once added must stay, although it is not wanted.
    """
    editor = BlockEditor(tree, SCHEDULER_FILE, {}, findings)
    kept = [name for name in _added(editor) if name not in wanted and still_needed(name)]
    ours = tuple(sorted({*wanted, *kept}, key=lambda name: (name != filters.NUMA, name)))
    if not ours and not plugin:
        return Overlay(editor.edit(""))

    operators = editor.without_block(scheduler_files(None))
    editor.require_readable(operators)
    writer = ListWriter(tree, operators, SCHEDULER_FILE, findings)
    _check_their_filters(writer, findings)
    filter_lines = _filter_lines(ours, writer, findings)
    edit = editor.edit(
        filter_lines + (external.plugin_lines(plugin, ours, writer) if plugin else "")
    )

    written = [ENABLED, AVAILABLE] if plugin else [ENABLED]
    if plugin and plugin.external_scheduler:
        written.append(external.WEIGHERS)
    if plugin and plugin.wants_guard:
        written.append((external.SECTION, external.GUARD))
    for host in (None, *hosts):
        merged = editor.after(edit, scheduler_files(host))
        editor.require_readable(merged)
        _check_loadable(editor.without_block(scheduler_files(host)), ours, findings)
        for option in written:
            for entry in reversed(merged.get(*option).candidates):
                if (entry.file, entry.section) == (SCHEDULER_FILE, option[0]):
                    break
                if plugin or not writer.lists(entry, ours):
                    findings.error(
                        "overlay-overrides-ours",
                        f"{entry.place} may set {option[1]} after our block in {SCHEDULER_FILE}. "
                        f"Move that line into {SCHEDULER_FILE}, under [{option[0]}].",
                    )
    findings.stop_if_refused()
    return Overlay(edit, ours)


def standing(
    hosts: Sequence[str], tree: OverlayTree, findings: Findings
) -> tuple[list[str], dict[str, bool]]:
    """The filters that our block adds, and those that the operator may enable: surely, or not."""
    editor = BlockEditor(tree, SCHEDULER_FILE, {}, findings)
    overlays = [editor.without_block(scheduler_files(host)) for host in (None, *hosts)]
    writer = ListWriter(tree, overlays[0], SCHEDULER_FILE, findings)
    settings = [merged.get(*ENABLED) for merged in overlays]
    lines = settings[0].candidates
    possible = set() if lines else set(filters.DEFAULT)
    for merged, setting in zip(overlays, settings, strict=True):
        unknown = merged.faults or setting.unknown
        possible.update(filters.BUILT_IN if unknown else names_in(setting.value or ""))
    return _added(editor), {
        name: all(writer.lists(line, [name]) for line in lines)
        if lines
        else name in filters.DEFAULT
        for name in possible
    }


def _added(editor: BlockEditor) -> list[str]:
    added = re.search(rf"^{_ADDED}(.*)$", editor.old_body, re.MULTILINE)
    return names_in(added[1]) if added else []


def _filter_lines(ours: Sequence[str], writer: ListWriter, findings: Findings) -> str:
    setting = writer.operators.get(*ENABLED)
    if not ours or (not setting.entries and set(ours) <= set(filters.DEFAULT)):
        return ""
    if setting.entries and all(writer.lists(entry, ours) for entry in setting.candidates):
        if not setting.candidates[0].certain:
            findings.note(
                "overlay-value-unknown",
                f"{setting.place} enables {','.join(ours)} under a condition that only Kolla can "
                "decide. Make sure that some branch always applies.",
            )
        return ""
    origin = setting.entries[-1].file if setting.entries else "Nova's defaults"
    line = writer.extended(ENABLED, filters.KOLLAS, ours)
    return f"# From: {origin}\n{_ADDED}{','.join(ours)}\n[filter_scheduler]\n{line}"


def _check_their_filters(writer: ListWriter, findings: Findings) -> None:
    """A name that Nova lacks may be a class of theirs, so only plain mistakes are refused."""
    own_classes = " ".join(entry.value or "" for entry in writer.operators.get(*AVAILABLE).entries)
    for entry in writer.operators.get(*ENABLED).candidates[:1]:
        for name in writer.sure_names(entry) if entry.certain else ():
            close = difflib.get_close_matches(name, filters.BUILT_IN, 1, 0.93)
            if name in filters.BUILT_IN or f".{name}" in own_classes:
                continue
            if name in filters.REMOVED:
                findings.error(
                    "filter-removed",
                    f"{entry.place} enables {name}, which Nova no longer has, so nova-scheduler "
                    "would not start. Take it out.",
                )
            elif close or not name.isidentifier():
                findings.error(
                    "filter-unknown",
                    f"{entry.place} enables `{name.splitlines()[0]}`, which nova-scheduler would "
                    "not find. Write class names and commas only, with no comment after them"
                    + (f". Did you mean {close[0]}?" if close else "."),
                )


def _check_loadable(merged: Merged, ours: Sequence[str], findings: Findings) -> None:
    available = merged.get(*AVAILABLE)
    if any(not entry.certain or entry.value is None for entry in available.entries):
        paths = None
    else:
        paths = [entry.value or "" for entry in available.entries] or [filters.ALL_FILTERS]
    classes = set(map(filters.class_name, paths or ()))
    anything = paths is None or any(map(filters.may_bring_any_class, paths))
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
                + (f"Did you mean {close[0]}?" if close else filters.HOW_TO_LOAD),
            )
        elif filters.ALL_FILTERS not in (paths or ()):
            findings.error(
                "filter-unknown",
                f"available_filters ({available.place}) leaves out {name}, so nova-scheduler "
                f"would not start. Add a line `available_filters = {filters.ALL_FILTERS}` there.",
            )
