"""Say what Kayobe would do to the files that a plan writes."""

from collections.abc import Mapping

from ..base.findings import Findings
from ..base.words import some
from ..host.outcome import HostPlan
from ..knobs.storage.knob import STORAGE
from ..kolla.kayobe import Folder
from ..kolla.syntax import is_template
from ..scheduler.plan import SchedulerPlan
from .api import ApiPlan


def warn_of_kayobe(
    folder: Folder,
    hosts: Mapping[str, HostPlan],
    scheduler: SchedulerPlan | None,
    api: ApiPlan | None,
    findings: Findings,
) -> None:
    tunings = [host.tuning for host in hosts.values() if host.tuning]
    overlays = [tuning.edit for tuning in tunings]
    host_vars = [edit for tuning in tunings if (edit := STORAGE.of(tuning).edit)]
    overlays += [api.edit] if api else []
    if scheduler:
        overlays += [scheduler.edit, scheduler.rules]
        host_vars += scheduler.volumes.values()

    if folder == "generated":
        if lost := [edit.file for edit in (*overlays, *host_vars) if edit.new_body]:
            findings.warning(
                "kayobe-overwrites",
                "Kayobe generates this overlay folder, so its next run overwrites or deletes "
                f"{some(lost)}. Set novatune_config_dir to Kayobe's own etc/kayobe/kolla/config, "
                "and write enabled_filters there as a plain list.",
            )
        return
    if lost := [edit.file for edit in host_vars if edit.new_body]:
        findings.warning(
            "kayobe-overwrites",
            "Kayobe writes Kolla's host_vars anew on each run, so Kolla may never see ours in "
            f"{some(lost)}. Unset novatune_local_storage, novatune_external_scheduler and "
            "novatune_guard_ordinary_memory, or copy those variables to "
            "etc/kayobe/kolla/inventory.",
        )
    if templates := [edit.file for edit in overlays if is_template(edit.new_body)]:
        findings.warning(
            "kayobe-overwrites",
            f"Our block in {some(templates)} has Jinja that is meant for Kolla or Prometheus. "
            "Kayobe would render it first, with other variables. Unset novatune_local_storage, "
            "novatune_external_scheduler and novatune_guard_ordinary_memory, and write your "
            "enabled_filters as a plain list.",
        )
