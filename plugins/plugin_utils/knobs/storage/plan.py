"""Plan a host's local storage: its job, Nova's options and Kolla's variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ....module_utils.parameters import IMAGES_TYPE
from ....module_utils.storage.build import Layout
from ....module_utils.storage.mounts import FOLDER
from ...host.context import Context
from ...kolla import block, overlays
from ...kolla.editor import Edit
from ...kolla.host_vars import HostVars
from . import ceph, moves
from .kolla import DATA_DIR, KOLLA_VARIABLES, Operators, folder_of, our_variables
from .moves import LOCAL
from .variables import DEVICES, FILESYSTEM, LOCAL_STORAGE, RAID_LEVEL, WIPE


@dataclass(frozen=True)
class StoragePlan:
    variables: Mapping[str, str] = field(default_factory=dict)
    edit: Edit | None = None
    """Puts the variables into the host's host_vars, or takes them out. In the inventory folder."""
    job: Mapping[str, Any] | None = None
    """The arguments of the module local_ssd. None where it has nothing to do."""
    local: bool = False
    """Whether instances are on local disks once what we write is deployed."""
    disruption: str | None = None
    """How this plan would hurt an instance on the host, even if it still waits for the mount."""
    planned: bool = False
    """Whether they will be once nothing waits any more."""
    written: bool = False
    """Whether the repository has our settings before this run."""
    running: bool = False
    """Whether the deployed Nova is on local disks, as far as the survey tells."""
    hazard: str | None = None
    """How a deploy would hurt an instance after this run."""
    hazard_if_staged: str | None = None


def plan_storage(context: Context) -> StoragePlan:
    host, variables, tree = context.name, context.variables, context.tree
    findings, storage = context.findings, context.survey.storage
    wanted = _check_intent(context)
    host_vars = HostVars(host, context.variable_files, KOLLA_VARIABLES, findings)
    in_overlay = "images_type" in block.split(tree.text(overlays.compute_file(host)) or "").body
    written = in_overlay or bool(host_vars.old_body)
    if not (wanted or written or storage.managed):
        return StoragePlan()
    if context.variable_files.host_vars is None and (wanted or written):
        findings.refuse(
            "variables-conflict",
            "Local storage needs Kolla variables in host_vars, and it is not known where those "
            "are. Set novatune_inventory_dir to the folder that has host_vars, on "
            "novatune_config_host.",
        )

    theirs = Operators(context, host_vars)
    operators = theirs.place(context.operators)
    before = theirs.place(tree.merge(overlays.compute_files(host), variables))
    before = before._replace(folder=FOLDER) if host_vars.old_body else before
    after = LOCAL if wanted else operators
    deployed = moves.read_deployed(context.survey, operators)
    hazard = moves.hazard(before, deployed)
    unwritten = StoragePlan(
        disruption=moves.disruption(before, after, deployed),
        planned=after == LOCAL,
        written=written,
        running=moves.runs_locally(context.survey, operators),
        hazard=hazard,
        hazard_if_staged=hazard,
    )
    plan = replace(unwritten, hazard=moves.hazard(after, deployed))
    if not wanted:
        # The inventory of this run may be an older copy of the repository's, as in OSISM.
        referred_to = written or FOLDER in (theirs.folder, folder_of(variables.get(DATA_DIR)))
        job = {"state": "leaving" if referred_to else "absent"}
        return replace(plan, edit=host_vars.edit({}), job=job)

    values = our_variables(context, host_vars)
    edit = host_vars.edit(values)
    ceph.check_download(context, theirs.switches)
    if not _check_mount(context, written=written, moves=before.folder != FOLDER):
        return replace(unwritten, job=_job(context))
    context.set(IMAGES_TYPE, LOCAL.images_type)
    ceph.set_download(context)
    return replace(plan, variables=values, edit=edit, job=_job(context), local=True)


def _check_intent(context: Context) -> bool:
    """Return whether local storage is wanted."""
    intent, findings = context.intent, context.findings
    devices = intent[DEVICES]
    if devices and intent[LOCAL_STORAGE] is False:
        findings.error(
            "variables-conflict",
            "novatune_local_storage is false, but novatune_ssd_devices asks for local storage. "
            "Unset one of them.",
        )
    strays = [path for path in intent[WIPE] if devices and path not in devices]
    if strays:
        findings.error(
            "variables-conflict",
            f"novatune_ssd_wipe has {strays[0]}, which is not in novatune_ssd_devices. Name a "
            "disk the same way in both.",
        )
    fewest = {1: 2, 10: 3}.get(intent[RAID_LEVEL] or 0, 0)
    if 0 < len(devices) < fewest:
        findings.error(
            "variables-conflict",
            f"RAID {intent[RAID_LEVEL]} needs {fewest} disks or more, and novatune_ssd_devices "
            f"has {len(devices)}. Add disks, or unset novatune_ssd_raid_level.",
        )
    if devices:
        findings.stop_if_refused()
    return bool(devices or intent[LOCAL_STORAGE])


def _check_mount(context: Context, *, written: bool, moves: bool) -> bool:
    """Return whether Nova may be told to use it."""
    findings, storage, intent = context.findings, context.survey.storage, context.intent
    if storage.filesystem is None:
        effect = (
            "Nova cannot start there, and its configuration stays"
            if written
            else "Nova is not yet told to use it"
        )
        remedy = "Run" if intent[DEVICES] else "Mount a file system there and run"
        findings.warning(
            "storage-not-mounted",
            f"The survey shows no mount on {FOLDER}, so {effect}. {remedy} novatune.compute.site "
            "on this host.",
        )
        # A disk that fails must not send the host back to its former storage.
        return written
    # Only the job on the host copies compute_id, and sees an instance that has no domain.
    waits = not storage.managed and moves and not written and context.survey.deployed is not None
    if not storage.managed:
        effect = (
            "Nova is not yet told to use it, since it would lose its compute_id"
            if waits
            else "Nova would start on the root disk if it were missing"
        )
        findings.warning(
            "storage-unguarded",
            f"The playbook tune has not yet prepared the mount on {FOLDER}, so {effect}. Run "
            "novatune.compute.site on this host.",
        )
    if not storage.at_boot:
        findings.warning(
            "storage-not-persistent",
            f"Neither /etc/fstab nor a mount unit has {FOLDER}, so Nova may not start after a "
            "reboot. Add it to /etc/fstab, with nofail.",
        )
    if intent[WIPE] and intent[DEVICES] and storage.managed:
        findings.warning(
            "ssd-wipe-left",
            "The file system has been made, but novatune_ssd_wipe is still set. If the host is "
            "ever reinstalled, the next run would erase those disks. Unset novatune_ssd_wipe.",
        )
    return not waits


def _job(context: Context) -> dict[str, Any]:
    intent = context.intent
    if not intent[DEVICES]:
        return {"state": "present"}
    layout = Layout(intent[DEVICES], intent[WIPE], intent[FILESYSTEM], intent[RAID_LEVEL])
    given = {name: value for name, value in layout._asdict().items() if value}
    return {"state": "present", **given}
