"""The hugetlbfs mount that libvirt needs for each page size: planned, audited and verified."""

from collections.abc import Iterator, Sequence

from ....module_utils.boot import cmdline
from ....module_utils.boot.cmdline import size_text
from ....module_utils.hugetlbfs.mounts import PLAIN, QEMU_CONF, Mounts, is_ours
from ....module_utils.parameters import Step
from ...base.findings import Findings
from ...host.audit import Audited
from ...host.context import Context
from ...host.outcome import Change
from ...host.pools import Pool, asked_pools, boot_pools
from ...host.surveys import Survey
from ...live import boot
from ...live.checks import Cause, Check, drift, judged, unknown
from ...live.subject import Subject

_LATE = Cause(
    "waiting-for-reboot",
    "libvirt started before the mount. Restart nova_libvirt, or drain the host and run tune.",
)
_OVERLOOKED = drift(
    "libvirt has not taken the mount. Restart nova_libvirt, which must have the folder."
)
_UNLISTED = drift("Add the folder to hugetlbfs_mount in libvirt's qemu.conf, and deploy Nova.")


def plan_mounts(context: Context, pools: Sequence[Pool]) -> dict[int, str]:
    """`tune` derives the same from the kernel arguments."""
    sizes = [pool.size_kb for pool in pools if pool.pages]
    if not sizes:
        return {}
    mounts = context.survey.hugetlbfs or PLAIN
    places = mounts.places(sizes, _default_kb(context.kernel_args, mounts))
    for size, folder in places.items():
        if not mounts.admits(folder):
            remedy = f"Add {folder} to hugetlbfs_mount, which {QEMU_CONF} sets, once it is mounted"
            _warn(context.findings, size, remedy)
    return places


def _default_kb(args: Sequence[str], mounts: Mounts) -> int:
    return cmdline.hugepages(args).default_kb or mounts.default_kb or 2048


def mount_changes(places: dict[int, str], survey: Survey) -> dict[Change, Step]:
    """Pages that the host already has take libvirt's restart. New ones are mounted at boot."""
    mounts = survey.hugetlbfs
    if not mounts or mounts.mounted is None:
        return {}
    return {
        Change(f"hugetlbfs: {size_text(size)}", "none", folder): "drain"
        for size, folder in places.items()
        if is_ours(folder) and mounts.admits(folder) and not mounts.is_usable(size)
        if any(node.pages.get(size) for node in survey.nodes.values())
    }


def audit_mounts(host: Audited) -> None:
    """Of the pages that others set up. Ours get their mounts from `tune`."""
    state, survey = host.state, host.state.survey
    mounts = survey.hugetlbfs
    if not mounts or mounts.mounted is None:
        return
    ours = {pool.size_kb for pool in asked_pools(survey, state.own_args)}
    sizes = [
        pool.size_kb
        for pool in boot_pools(survey, state.own_args)
        if pool.size_kb not in ours
        if any(n > state.kept_pages.get((node, pool.size_kb), 0) for node, n in pool.pages.items())
    ]
    default_kb = cmdline.hugepages([*survey.kernel.foreign_boot_args, *state.own_args]).default_kb
    if not default_kb:
        was_set = cmdline.hugepages(survey.kernel.running_args or ()).default_kb
        default_kb = 2048 if was_set else mounts.default_kb or 2048
    for size, folder in mounts.places(sizes, default_kb).items():
        # A script of the operator's may make these at every boot.
        by_hand = set(mounts.folders(size)) - set(mounts.foreign_at_boot)
        if is_ours(folder) and all(map(is_ours, by_hand)):
            remedy = (
                f"Mount hugetlbfs with pagesize={size_text(size)} under /dev at every boot, or "
                "move the pages into novatune_hugepages"
            )
            _warn(host.remarks, size, remedy)


def _warn(findings: Findings, size_kb: int, remedy: str) -> None:
    findings.warning(
        "hugepages-not-mounted",
        f"libvirt finds no hugetlbfs mount for the {size_text(size_kb)} pages, so Nova offers "
        f"them and no guest starts on them. {remedy}.",
    )


def check_mounts(sizes_kb: Sequence[int], host: Subject) -> Iterator[Check]:
    if not sizes_kb:
        return
    planned = f"{', '.join(map(size_text, sizes_kb))} mounted for libvirt"
    mounts = host.live.survey.hugetlbfs
    if not mounts or mounts.mounted is None:
        yield unknown("hugetlbfs", planned, "the table of mounts cannot be read")
        return
    faults: dict[str, Cause] = {}
    for size, folder in mounts.places(
        sizes_kb, _default_kb(host.tuning.kernel_args, mounts)
    ).items():
        text = size_text(size)
        if not mounts.admits(folder):
            faults[f"qemu.conf leaves out {folder}"] = _UNLISTED
        elif is_ours(folder) and folder not in mounts.own_at_boot:
            faults[f"{text} is not set to mount at boot"] = host.untuned
        elif not mounts.folders(size):
            remedy = "Run tune." if is_ours(folder) else f"Mount {folder}, and restart libvirt."
            faults[f"{text} is not mounted"] = boot.pending(host, "hugepages") or drift(remedy)
        elif not mounts.is_usable(size):
            cause = _LATE if host.live.libvirt_lacks_mount else _OVERLOOKED
            faults[f"libvirt does not use {mounts.folders(size)[0]}"] = cause
    worst = min(faults.values(), key=lambda cause: cause.status != "drifted", default=None)
    yield judged("hugetlbfs", planned, "; ".join(faults) or planned, worst)
