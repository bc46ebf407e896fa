"""Turn a host's planned options into its overlay block, and prove that they win."""

from collections.abc import Mapping

from ...module_utils.hardware.deployed import PATH
from ...module_utils.parameters import CPU_FLAGS, PIN_SET, RESERVED_CPUS, Parameter
from ..host.context import Context
from ..knobs.cpus.variables import wants_sets
from ..kolla import block
from ..kolla.editor import BlockEditor, Edit
from ..kolla.overlays import Merged, compute_files
from ..kolla.syntax import is_template
from .nova_checks import check_risks, check_startup

Options = Mapping[Parameter, list[str]]


def plan_block(context: Context, editor: BlockEditor, options: Options) -> Edit:
    if options and not context.concerns_nova:
        editor.require_readable(context.operators)
    lines = {(option.section, option.name): values for option, values in options.items()}
    edit = editor.edit(block.body_of(lines))
    if options or context.concerns_nova:
        merged = editor.after(edit, compute_files(context.name))
        _require_winning(context, merged, edit, options)
        check_startup(merged, context.survey, context.findings, context.variables)
        if edit.new_body != edit.old_body and not context.findings.errors:
            written = context.tree.merge(compute_files(context.name), context.variables)
            check_risks(merged, written, options, context.survey, context.findings)
        _report_overridden(context, options)
        _report_overlooked(context, options)
    return edit


def _report_overlooked(context: Context, options: Options) -> None:
    lines = context.survey.deployed or {}
    if lines and all(lines.get(option) == (None,) for option in (RESERVED_CPUS, PIN_SET)):
        context.findings.warning(
            "survey-unknown",
            f"The survey could not read {PATH}, so the plan cannot tell which options are "
            "deployed. Survey again, as a user who can read it.",
        )
    for option in context.survey.overlooked if context.survey.deployed is not None else ():
        if option in options and not any(map(is_template, options[option])):
            context.findings.note(
                "survey-unknown",
                f"The survey is of an older release, which did not look for {option.name}, so the "
                "plan cannot tell whether that is deployed. Run novatune.compute.survey.",
            )


def _require_winning(context: Context, merged: Merged, edit: Edit, options: Options) -> None:
    ours = block.split(edit.after or "").lines
    for option, values in options.items():
        setting = merged.of(option)
        last = setting.entries[-len(values) :]
        in_block = all(
            entry.certain and entry.file == edit.file and entry.line in ours for entry in last
        )
        # Only Kolla knows what our own Jinja comes to.
        same = any(map(is_template, values)) or [entry.value for entry in last] == values
        if last and last[-1].why:
            context.findings.refuse(
                "overlay-value-unknown",
                f"Our block may not take effect: {setting.doubt(option.name)}. Rewrite that part "
                "of the file as plain lines, without Jinja.",
            )
        if not in_block or not same:
            context.findings.error(
                "overlay-overrides-ours",
                f"{setting.place} could override the {option.name} that we write into "
                f"{edit.file}. Remove that line, or spell its section [{option.section}].",
            )
    context.findings.stop_if_refused()


def _report_overridden(context: Context, options: Options) -> None:
    for option, values in options.items():
        # Our block repeats the operator's flags and devices, so their lines are still needed.
        if option is CPU_FLAGS or option.kind == "json":
            continue
        setting = context.operators.of(option)
        # An overlay may have a branch for each host, and only Kolla know which applies.
        for entry in setting.entries if option.kind == "pages" else setting.candidates[-3:]:
            if not entry.key or entry.value in values:
                continue
            theirs = f"{entry.key} = {entry.shown}"
            if option in (RESERVED_CPUS, PIN_SET) and wants_sets(context.intent):
                context.findings.note(
                    "overlay-neutralised",
                    f"{entry.place} has {theirs}, which clashes with CPU sets, so our block "
                    "switches it off for this host. Remove that line once no host needs it.",
                )
            else:
                context.findings.note(
                    "overlay-overridden",
                    f"{entry.place} has {theirs}, and our block replaces it for this host. Remove "
                    "that line once no host needs it.",
                )
