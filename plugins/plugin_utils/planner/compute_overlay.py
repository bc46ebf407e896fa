"""Turn a host's planned options into its overlay block, and prove that they win."""

from __future__ import annotations

from collections.abc import Sequence

from ..host import nova_options
from ..host.context import Context
from ..host.nova_options import PIN_SET, RESERVED_CPUS, RESERVED_PAGES
from ..host.pools import Pool
from ..kolla import block
from ..kolla.block import Options
from ..kolla.editor import BlockEditor, Edit
from ..kolla.overlays import Merged
from ..kolla.template import is_template
from .nova_checks import check_startup


def reserved_page_options(context: Context, pools: Sequence[Pool], our_file: str) -> Options:
    """The operator's reservations stay, except in a size for which host_pages is given."""
    counts = {
        (node, pool.size_kb): count for pool in pools for node, count in pool.host_pages.items()
    }
    if not counts:
        _check_their_reservations(context, pools)
        return {}
    our_sizes = {size for _, size in counts}
    kept = {}
    for entry in context.operators.get(*RESERVED_PAGES).entries:
        if not entry.certain or entry.value is None:
            context.findings.refuse(
                "overlay-value-unknown",
                f"host_pages must be merged with what {entry.place} may reserve, which only Kolla "
                "can render. Move that reservation into host_pages, or write it plainly.",
            )
        reservation = nova_options.parse_reserved_pages(entry)
        if reservation:
            node, size, count = reservation
            # Our lines replace those of earlier files, but only add to those of the same file.
            if size not in our_sizes and entry.file != our_file:
                kept[node, size] = count
            elif size in our_sizes:
                kept[node, size] = 0
    lines = [
        nova_options.reserved_pages_line(node, size, count)
        for (node, size), count in sorted((kept | counts).items())
    ]
    return {RESERVED_PAGES: lines}


def _check_their_reservations(context: Context, pools: Sequence[Pool]) -> None:
    pages = {pool.size_kb: pool.pages for pool in pools}
    for entry in context.operators.get(*RESERVED_PAGES).entries:
        node, size, count = nova_options.parse_reserved_pages(entry) or (0, 0, 0)
        if size in pages and count > pages[size].get(node, 0):
            context.findings.warning(
                "host-pages-exceed-pool",
                f"{entry.place} keeps {count} pages on node {node} from Nova, and that node gets "
                f"{pages[size].get(node, 0)}. Give the right number as host_pages.",
            )


def plan_block(
    context: Context, editor: BlockEditor, files: Sequence[str], options: Options
) -> Edit:
    edit = editor.edit(block.body_of(options))
    if context.intent.concerns_nova or editor.old_body:
        merged = editor.after(edit, files)
        _require_winning(context, merged, edit, options)
        check_startup(merged, context.survey, context.findings)
        _report_overridden(context, options)
    return edit


def _require_winning(context: Context, merged: Merged, edit: Edit, options: Options) -> None:
    ours = block.split(edit.after or "").lines
    for option, values in options.items():
        setting = merged.get(*option)
        last = setting.entries[-len(values) :]
        in_block = all(
            entry.certain and entry.file == edit.file and entry.line in ours for entry in last
        )
        # Only Kolla knows what our own Jinja comes to.
        same = any(map(is_template, values)) or [entry.value for entry in last] == values
        if not in_block or not same:
            context.findings.error(
                "overlay-overrides-ours",
                f"Our {option[1]} in {edit.file} could lose to {setting.place}. Remove that line, "
                f"or spell its section [{option[0]}].",
            )
    context.findings.stop_if_refused()


def _report_overridden(context: Context, options: Options) -> None:
    for option, values in options.items():
        setting = context.operators.get(*option)
        for entry in setting.entries if option == RESERVED_PAGES else setting.candidates:
            if not entry.key or entry.value in values:
                continue
            theirs = f"{entry.key} = {entry.shown}"
            if option in (RESERVED_CPUS, PIN_SET) and context.intent.wants_cpu_sets:
                context.findings.note(
                    "overlay-neutralised",
                    f"{entry.place} has {theirs}, which clashes with CPU sets, so our block "
                    "switches it off for this host. Remove it once no host needs it.",
                )
            else:
                context.findings.note(
                    "overlay-overridden",
                    f"{entry.place} has {theirs}, and our block replaces it for this host. "
                    "Remove it once no host needs it.",
                )
