"""The volume that brings our code into nova_scheduler, as a block in each scheduler's host_vars.

Only host_vars beat every group. A variable cannot refer to its own former value, so the block
holds a copy of the operator's. OSISM 8 and 9 flatten the inventory into one file, where our block's
values come back in the place of the operator's.
"""

import json
from collections.abc import Mapping, Sequence

from ...module_utils import scheduler_code
from ..base.findings import Findings
from ..kolla.editor import Edit
from ..kolla.host_vars import HostVars
from ..kolla.variables import VariableFiles
from ..planner.inputs import ExternalInputs
from ..planner.intent import OPERATOR_VOLUMES, OUR_VOLUMES

KOLLA_VOLUMES = "nova_scheduler_extra_volumes"
VARIABLES = (KOLLA_VOLUMES, OUR_VOLUMES)
INHERITED = (KOLLA_VOLUMES, OPERATOR_VOLUMES)

# nova_extra_volumes is a default of Kolla's role, so it must stay unevaluated until Kolla runs.
_AFTER_KOLLAS = f"{{{{ nova_extra_volumes + {OUR_VOLUMES} }}}}"
_AFTER_OPERATORS = f"{{{{ {OPERATOR_VOLUMES} + {OUR_VOLUMES} }}}}"


def check_extra_vars(variable_files: VariableFiles, findings: Findings) -> None:
    found = variable_files.extra_var(KOLLA_VOLUMES)
    if found and not _includes_ours(found[1]):
        findings.refuse(
            "scheduler-volume-masked",
            f"{found[0]} sets {KOLLA_VOLUMES} as an extra var, which would mask the volume with "
            f"our code. Write this there instead: {_line_to_add(found[1])}",
        )


def plan_volume(
    host: str,
    installed: Sequence[str] | None,
    inputs: ExternalInputs,
    variable_files: VariableFiles,
    findings: Findings,
) -> Edit:
    """`installed` is what the host's survey shows, or None without one."""
    names = (*VARIABLES, OPERATOR_VOLUMES)
    host_vars = HostVars(host, variable_files, names, findings)
    version = _choose_version(host, host_vars.old_body, installed, inputs, findings)
    if version is None:
        return host_vars.edit({})
    joined = _joined_volumes(host_vars, inputs.inherited_volumes.get(host, {}), findings)
    return host_vars.edit({OUR_VOLUMES: [scheduler_code.volume(version)], **joined})


def _choose_version(
    host: str,
    body: str,
    installed: Sequence[str] | None,
    inputs: ExternalInputs,
    findings: Findings,
) -> str | None:
    if inputs.version is None or inputs.version in (installed or ()):
        return inputs.version
    former = [v for v in scheduler_code.versions_in(body) if installed is None or v in installed]
    findings.warning(
        "scheduler-code-missing",
        f"The survey of {host} does not show version {inputs.version} of the scheduler's code, so "
        f"its scheduler {'keeps the former version' if former else 'runs without the plugin'}. "
        "Run novatune.compute.site on that host.",
    )
    return former[0] if former else None


def _joined_volumes(
    host_vars: HostVars, inherited: Mapping[str, object], findings: Findings
) -> dict[str, object]:
    our_file = host_vars.file
    source, value = _operators_volumes(host_vars, inherited, findings)
    if _includes_ours(value):
        return {}
    if (source and source > our_file) or "Tagged" in repr(value):
        findings.refuse(
            "scheduler-volume-masked",
            f"{source} sets {KOLLA_VOLUMES} after our block, or with a tag that cannot be copied. "
            f"Write this there instead: {_line_to_add(value)}",
        )
    if source == our_file:
        findings.note(
            "scheduler-volume-repeated",
            f"{source} sets {KOLLA_VOLUMES}, which our block repeats with our volume added, so "
            f"Ansible will warn of a duplicate key. To end that, write: {_line_to_add(value)}",
        )
    if value is None:
        return {KOLLA_VOLUMES: _AFTER_KOLLAS}
    return {OPERATOR_VOLUMES: value, KOLLA_VOLUMES: _AFTER_OPERATORS}


def _operators_volumes(
    host_vars: HostVars, inherited: Mapping[str, object], findings: Findings
) -> tuple[str | None, object]:
    """Return their file, where that is known, and their value."""
    if own := host_vars.operators.get(KOLLA_VOLUMES):
        return own
    value = inherited.get(KOLLA_VOLUMES)
    if value not in (_AFTER_KOLLAS, _AFTER_OPERATORS):
        return None, value
    if hidden := host_vars.hidden(KOLLA_VOLUMES):
        return hidden
    if value == _AFTER_KOLLAS:
        return None, None
    copy = inherited.get(OPERATOR_VOLUMES)
    findings.note(
        "scheduler-volume-kept",
        f"{host_vars.file} keeps its copy of your {KOLLA_VOLUMES}, {copy}. No file in group_vars "
        "sets that variable. This inventory is a single generated file, where our block hides any "
        "other source, so the copy cannot follow your changes. Set it in group_vars, to [] if you "
        "need none.",
    )
    return None, copy


def _includes_ours(value: object) -> bool:
    return isinstance(value, str) and OUR_VOLUMES in value


def _line_to_add(value: object) -> str:
    """It names our variable and not a version, so that it lasts through upgrades and removal."""
    text = value.strip() if isinstance(value, str) else repr(value or [])
    if text.startswith("{{") and text.endswith("}}") and text.count("{{") == 1:
        theirs = f"({text[2:-2].strip()})"
    elif isinstance(value, list | None) and "{{" not in text and "Tagged" not in text:
        theirs = text
    else:
        theirs = "YOUR_LIST_UNDER_ANOTHER_NAME"
    return f"{KOLLA_VOLUMES}: {json.dumps(f'{{{{ {theirs} + ({OUR_VOLUMES} | default([])) }}}}')}"
