"""Audit the scheduler's filters and weighers."""

import difflib
from collections import Counter
from collections.abc import Sequence

from ...base import filters
from ...base.findings import Findings
from ...base.words import some
from ...fleet.plan import FleetPlan
from ...host.pools import is_trifle
from ...host.state import HostState
from ...kolla.editor import BlockEditor, check_readable
from ...kolla.ini import Entry, shown_value
from ...kolla.lists import ListWriter, names_in
from ...kolla.overlays import SCHEDULER_FILE, Merged, OverlayTree, scheduler_files
from ...planner.inputs import InventoryHost
from ...scheduler.options import ALL_WEIGHERS, WEIGHERS
from .options import SCHEDULER, check_option_names


def audit_scheduler(
    plan: FleetPlan, hosts: Sequence[InventoryHost], tree: OverlayTree, findings: Findings
) -> None:
    numa_hosts = [
        name
        for name, host in plan.hosts.items()
        if (state := host.effective) and _needs_numa(state)
    ]
    readers: Sequence[InventoryHost | None] = hosts
    for host in readers or [None]:
        with findings.attempt():
            editor = BlockEditor(tree, SCHEDULER_FILE, host.variables if host else {}, findings)
            # Our block repeats their lists, and a finding must point at the line that they edit.
            merged = editor.without_block(scheduler_files(host.name if host else None))
            ours = plan.scheduler.edit.new_body if plan.scheduler else editor.old_body
            check_readable(merged, findings)
            check_option_names(merged, SCHEDULER, findings)
            _check_subset(merged, findings)
            _check_classes(merged, findings)
            lists = ListWriter(tree, merged, SCHEDULER_FILE, findings)
            _check_enabled(lists, [] if filters.NUMA in ours else numa_hosts, findings)


def _needs_numa(state: HostState) -> bool:
    paged_mb = state.capacity.hugepages_mb
    return bool(state.dedicated or (paged_mb and not is_trifle(state.survey, paged_mb)))


def _check_classes(merged: Merged, findings: Findings) -> None:
    for entry in merged.get(*filters.AVAILABLE).entries:
        if entry.key and "," in (entry.value or ""):
            findings.error(
                "nova-option-invalid",
                f"{entry.place} gives available_filters a comma list, with which nova-scheduler "
                "does not start. Write a line for each.",
            )
    weighers = merged.get(*WEIGHERS)
    if weighers.value and not any(n.startswith("nova.") for n in names_in(weighers.value)):
        findings.warning(
            "weighers-dropped",
            f"weight_classes ({weighers.place}) names none of Nova's own weighers, so the "
            f"scheduler silently uses none of them. Add {ALL_WEIGHERS}, on the same line.",
        )


def _check_enabled(lists: ListWriter, numa_hosts: Sequence[str], findings: Findings) -> None:
    setting = lists.operators.get(*filters.ENABLED)
    for entry in setting.candidates:
        if entry.key:
            _check_names(entry, lists.sure_names(entry), lists.operators, findings)
    if setting.unknown:
        return
    enabled = names_in(setting.value or "") if setting.entries else filters.DEFAULT
    if numa_hosts and filters.NUMA not in enabled:
        findings.add(
            "warning",
            "filter-missing",
            f"enabled_filters ({setting.place}) lacks {filters.NUMA}, so pinned and hugepage "
            f"guests are sent to hosts that cannot hold them, such as {some(numa_hosts)}. Add it, "
            "or put it into novatune_scheduler_filters.",
            firm=True,
        )
    if dropped := [name for name in filters.DEFAULT if name not in enabled]:
        # Few flavors ask for capabilities, and the flavors' own check names those that do.
        findings.add(
            "note" if dropped == ["ComputeCapabilitiesFilter"] else "warning",
            "filter-missing",
            f"enabled_filters ({setting.place}) replaces Nova's defaults and leaves out "
            f"{', '.join(dropped)}. Add those. If you mean to do without them, add "
            "filter-missing to novatune_accept.",
        )


def _check_names(entry: Entry, names: Sequence[str], merged: Merged, findings: Findings) -> None:
    available = merged.get(*filters.AVAILABLE).entries
    paths = [line.value for line in available] or [filters.ALL_FILTERS]
    classes = {filters.class_name(path or "") for path in paths} | {"BlazarFilter"}
    anything = any(path is None or filters.may_bring_any_class(path) for path in paths)
    for name, times in Counter(names).items():
        close = difflib.get_close_matches(filters.class_name(name), filters.BUILT_IN, 1, 0.8)
        shown = shown_value(name)
        if times > 1:
            findings.note(
                "filter-repeated",
                f"{entry.place} lists {shown} twice, so it runs twice. Drop one of them.",
            )
        if name in classes:
            continue
        if name in filters.REMOVED:
            findings.error(
                "filter-removed",
                f"{entry.place} enables {name}, which Nova no longer has, so nova-scheduler would "
                "not start. Take it out.",
            )
        elif name in filters.BUILT_IN and not anything and filters.ALL_FILTERS not in paths:
            findings.error(
                "filter-unknown",
                f"available_filters ({available[-1].place}) leaves out Nova's own, so "
                "nova-scheduler would not start. Add a line "
                f"`available_filters = {filters.ALL_FILTERS}` there.",
            )
        elif name not in filters.BUILT_IN and not anything:
            findings.error(
                "filter-unknown",
                f"{entry.place} enables `{shown}`, which is none of Nova's own, so nova-scheduler "
                "starts only if its image has that class. "
                + (f"Did you mean {close[0]}?" if close else filters.HOW_TO_LOAD),
            )


def _check_subset(merged: Merged, findings: Findings) -> None:
    setting = merged.get("filter_scheduler", "host_subset_size")
    if setting.value and not (setting.value.isdecimal() and int(setting.value)):
        findings.warning(
            "nova-option-invalid",
            f"{setting.place} sets host_subset_size to {setting.entries[-1].shown}, which "
            f"{SCHEDULER} cannot read. Write a whole number from 1, and nothing after it.",
        )
