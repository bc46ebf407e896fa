"""Plan one compute host: let each knob have its say, and hold the result to the host's guests."""

from dataclasses import replace

from ...module_utils.boot import cmdline
from ...module_utils.parameters import OPTIONS
from ..base.findings import Findings
from ..host import guests, surveys
from ..host.context import Context
from ..host.outcome import HostPlan, Tuning
from ..host.state import next_state, running_state
from ..knobs.kernel_args.knob import EXTRA
from ..knobs.order import KNOBS
from ..kolla import overlays
from ..kolla.editor import BlockEditor
from .compute_overlay import plan_block
from .halves import waiting_half
from .impact import assess
from .inputs import InventoryHost, Repository, is_safe_name
from .intent import GUESTS_MAX_AGE, SCHEDULER_FILTERS, parse_intent
from .staging import is_staged


def plan_host(host: InventoryHost, repository: Repository) -> HostPlan:
    findings, files = Findings(host.name), overlays.compute_files(host.name)
    intent = parse_intent(host.settings, findings)
    census = guests.load(repository.guests.get(host.name))
    if why := repository.unreadable.get(f"guests/{host.name}.json"):
        census = guests.Census(gaps=(f"guests/{host.name}.json cannot be read: {why}",))
    plan = HostPlan(
        findings,
        intent,
        census.aged(repository.now, intent[GUESTS_MAX_AGE]),
        guarded=repository.guarded,
    )
    with findings.attempt():
        survey, tree = _load_survey(host.name, repository, findings), repository.tree
        own_args = cmdline.unmasked(survey.kernel.own_boot_args, intent[EXTRA])
        written = next_state(survey, tree.merge(files, host.variables), own_args)
        plan = replace(plan, written=written)
        findings.stop_if_refused()

        editor = BlockEditor(tree, overlays.compute_file(host.name), host.variables, findings)
        operators = editor.without_block(files)
        context = Context(
            intent, survey, operators, findings, host.variables, tree, repository.variable_files
        )
        context.census, context.guarded = plan.census, plan.guarded
        context.cpu_pools = repository.cpu_pools or {}
        tuning = _tune(context, editor)
        repository.require_own_file(tuning.edit, findings)

        planned = next_state(survey, editor.after(tuning.edit, files), tuning.kernel_args)
        running = running_state(survey, written.merged)
        waits = waiting_half(running, written, planned, findings, empty=plan.census.empty)
        staged = is_staged(tuning, plan.census, running, written, planned, findings)
        plan = replace(plan, tuning=tuning, planned=planned, staged=staged, waits=waits)
        # Writing our block deploys nothing, so it must not move what the impact is measured from.
        before = running if survey.deployed is not None else running_state(survey, operators)
        return replace(plan, before=before, impact=assess(plan, tuning, before, planned))
    return plan


def _tune(context: Context, editor: BlockEditor) -> Tuning:
    concerns_nova = any(knob.concerns_nova(context.intent) for knob in KNOBS)
    context.concerns_nova = concerns_nova or bool(editor.old_body)
    context.old_block = editor.old_body
    if context.concerns_nova:
        editor.require_readable(context.operators)
    for knob in KNOBS:
        context.plans[knob] = knob.plan(context)
    for knob in KNOBS:
        knob.check(context)
    options = {row: context.options[row] for row in OPTIONS if row in context.options}
    edit = plan_block(context, editor, options)
    context.findings.stop_if_refused()
    return Tuning(
        survey=context.survey,
        plans=context.plans,
        options=options,
        edit=edit,
        kernel_args=tuple(context.kernel_args),
        scheduler_filters=(*context.scheduler_filters, *context.intent[SCHEDULER_FILTERS]),
        arithmetic=tuple(context.arithmetic),
        concerns_nova=concerns_nova or bool(options),
    )


def _load_survey(name: str, repository: Repository, findings: Findings) -> surveys.Survey:
    if not is_safe_name(name):
        findings.refuse(
            "host-name-invalid",
            "The host's name has a slash or a leading dot, so it cannot be the name of its "
            "overlay folder. Rename the host.",
        )
    if why := repository.unreadable.get(f"survey/{name}.json"):
        findings.refuse(
            "survey-invalid",
            f"survey/{name}.json cannot be read: {why}. Mend that, or remove it and run "
            "novatune.compute.survey on this host.",
        )
    if name not in repository.surveys:
        findings.refuse(
            "survey-missing", "There is no saved survey. Run novatune.compute.survey on this host."
        )
    try:
        return surveys.load(repository.surveys[name])
    except surveys.SurveyError as error:
        findings.refuse("survey-invalid", f"survey/{name}.json {error}")
