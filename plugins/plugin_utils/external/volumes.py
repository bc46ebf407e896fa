"""The volume that brings our code into nova_scheduler, as a block in each scheduler's host_vars.

Only host_vars beat every group. A variable cannot refer to its own former value, so the block
holds a copy of the operator's.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from ...module_utils import scheduler_code
from ..findings import Findings
from ..intent.parser import OPERATOR_VOLUMES, OUR_VOLUMES
from ..kolla import block, variables
from ..kolla.editor import Edit, split_or_refuse
from .inputs import ExternalInputs

KOLLA_VOLUMES = "nova_scheduler_extra_volumes"
VARIABLES = (KOLLA_VOLUMES, OUR_VOLUMES)


def check_extra_vars(inputs: ExternalInputs, findings: Findings) -> None:
    found = inputs.extra_var(KOLLA_VOLUMES)
    if found and not _includes_ours(found[1]):
        findings.refuse(
            "scheduler-volume-masked",
            f"{found[0]} sets {KOLLA_VOLUMES} as an extra var, which would mask the volume with "
            f"our code. Write this there instead: {_line_to_add(found[1])}",
        )


def plan_volume(
    host: str, installed: Sequence[str] | None, inputs: ExternalInputs, findings: Findings
) -> Edit:
    """`installed` is what the host's survey shows, or None without one."""
    texts = inputs.host_vars or {}
    files, our_file = variables.host_vars_files(host, texts)
    before = texts.get(our_file)
    split = split_or_refuse(our_file, before or "", findings)
    version = _choose_version(host, split.body, installed, inputs, findings)
    if version is None:
        return Edit(
            our_file, before, split.outside or None if split.body else before, split.body, ""
        )

    theirs = {name: texts.get(name, "") for name in files} | {our_file: split.outside}
    ours = {OUR_VOLUMES: [scheduler_code.volume(version)]}
    values = ours | _joined_volumes(theirs, our_file, inputs.inherited_volumes.get(host), findings)
    body = "".join(f"{name}: {json.dumps(value)}\n" for name, value in values.items())
    after = block.join(split.outside, body)

    old, new = variables.read(split.outside), variables.read(after)
    if old is None or new is None or list(new) != list(old | values) or our_file.endswith(".json"):
        findings.refuse(
            "host-vars-unsupported",
            f"Our block cannot be appended to {our_file}, which is encrypted, JSON, ended by `...` "
            f"or not valid YAML. Move that file into a folder host_vars/{host}/.",
        )
    return Edit(our_file, before, after, split.body, body)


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
        f"its scheduler {'keeps the former one' if former else 'goes without'}. Run "
        "novatune.compute.site on that host.",
    )
    return former[0] if former else None


def _joined_volumes(
    texts: Mapping[str, str], our_file: str, inherited: object, findings: Findings
) -> dict[str, object]:
    source, value = None, inherited
    for file, text in texts.items():
        found = variables.read(text) or {}
        if KOLLA_VOLUMES in found:
            source, value = file, found[KOLLA_VOLUMES]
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
        # A default of Kolla's role, so it must stay unevaluated until Kolla runs.
        return {KOLLA_VOLUMES: f"{{{{ nova_extra_volumes + {OUR_VOLUMES} }}}}"}
    return {OPERATOR_VOLUMES: value, KOLLA_VOLUMES: f"{{{{ {OPERATOR_VOLUMES} + {OUR_VOLUMES} }}}}"}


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
