"""Hold a merged nova.conf to the conditions under which nova-compute starts."""

from ...module_utils import parameters as table
from ...module_utils.cpuset import CpuSet, to_text
from ...module_utils.parameters import Parameter
from ..base.findings import Findings
from ..host import nova_options as nova
from ..host.surveys import Survey
from ..kolla.overlays import Merged


def check_startup(merged: Merged, survey: Survey, findings: Findings) -> None:
    """One value that cannot be read does not hide the other faults."""
    sets: dict[Parameter, CpuSet] = {}
    for option in (table.DEDICATED_SET, table.SHARED_SET, table.PIN_SET):
        sets[option] = frozenset()
        with findings.attempt():
            sets[option] = nova.read_cpus(merged, option, findings)
    with findings.attempt():
        _check_combinations(merged, sets, findings)
    for option, cpus in sets.items():
        if cpus - survey.cpus:
            findings.error(
                "cpu-missing",
                f"{merged.of(option).place} puts CPUs {to_text(cpus - survey.cpus)} into "
                f"{option.name}, but the host has {to_text(survey.cpus)}, so nova-compute would "
                "not start. Take them out.",
            )
    floating = (sets[table.PIN_SET] or sets[table.SHARED_SET]) & survey.cpus
    if floating - survey.online:
        findings.error(
            "cpu-offline",
            f"CPUs {to_text(floating - survey.online)} are for shared guests but offline, so "
            "nova-compute would not start. Bring them online, and survey again.",
        )
    _check_power_management(merged, sets[table.DEDICATED_SET] & survey.cpus, survey, findings)
    _check_reserved_pages(merged, findings)
    _check_cpu_model(merged, findings)
    for option in table.OPTIONS:
        if option.kind in ("count", "cpus") and option not in sets:
            with findings.attempt():
                read = nova.read_count if option.kind == "count" else nova.read_cpus
                read(merged, option, findings)

    for option in (*sets, table.RESERVED_CPUS, table.RESERVED_PAGES):
        if merged.of(option).unknown:
            findings.note(
                "overlay-value-unknown",
                f"{merged.of(option).place} may set {option.name} in a way that only Kolla can "
                "render, so it was not checked. Write a plain value to have it checked.",
            )


def _check_combinations(merged: Merged, sets: dict[Parameter, CpuSet], findings: Findings) -> None:
    dedicated, shared, pinned = (
        sets[table.DEDICATED_SET],
        sets[table.SHARED_SET],
        sets[table.PIN_SET],
    )
    reserved = nova.read_count(merged, table.RESERVED_CPUS, findings)

    def clash(code: str, first: Parameter, second: Parameter, what: str) -> None:
        findings.error(
            code,
            f"{first.name} ({merged.of(first).place}) and {second.name} "
            f"({merged.of(second).place}) {what}, so nova-compute would not start. Remove one, "
            "or let novatune_dedicated_percent or the novatune_cpu_* sets replace both.",
        )

    if pinned and dedicated:
        clash("nova-options-clash", table.PIN_SET, table.DEDICATED_SET, "exclude each other")
    if dedicated & shared:
        overlap = f"share CPUs {to_text(dedicated & shared)}"
        clash("cpu-sets-overlap", table.SHARED_SET, table.DEDICATED_SET, overlap)
    if reserved and not pinned:
        for option in (table.DEDICATED_SET, table.SHARED_SET):
            if sets[option]:
                clash("nova-options-clash", table.RESERVED_CPUS, option, "exclude each other")
            elif any(entry.key and entry.value != "" for entry in merged.of(option).candidates):
                clash("nova-options-clash", table.RESERVED_CPUS, option, "may exclude each other")


def _check_power_management(
    merged: Merged, dedicated: CpuSet, survey: Survey, findings: Findings
) -> None:
    switch, strategy = merged.of(table.POWER_MANAGEMENT), merged.of(table.POWER_STRATEGY)
    by_state = switch.is_on and not strategy.unknown and strategy.value in (None, "", "cpu_state")
    offline = dedicated - survey.online
    if offline and not by_state:
        findings.error(
            "cpu-offline",
            f"Dedicated CPUs {to_text(offline)} are offline, which nova-compute accepts only with "
            "[libvirt] cpu_power_management = true and the strategy cpu_state, and the overlays "
            "do not plainly say so. Bring them online and survey again, or set those options.",
        )
    governors = sorted(name for name, cpus in survey.governors.items() if cpus & dedicated)
    if by_state and len(governors) > 1:
        findings.error(
            "governors-differ",
            f"The dedicated CPUs run under the governors {' and '.join(governors)}, and with "
            f"cpu_power_management ({switch.place}) nova-compute starts only if there is one. "
            "Give them the same, and survey again.",
        )


def _check_cpu_model(merged: Merged, findings: Findings) -> None:
    """Without a cpu_mode in the overlays, Kolla's own variable decides."""
    mode, models = merged.of(table.CPU_MODE), merged.of(table.CPU_MODELS)
    if not models.entries:
        models = merged.get("libvirt", "cpu_model")
    if mode.value and not models.unknown and (mode.value == "custom") != bool(models.value):
        findings.error(
            "nova-options-clash",
            f"cpu_mode is {mode.entries[-1].shown} ({mode.place}) and cpu_models is "
            f"{f'set ({models.place})' if models.value else 'not set'}, so nova-compute would not "
            "start. Name models with the mode custom, and only then.",
        )


def _check_reserved_pages(merged: Merged, findings: Findings) -> None:
    for entry in merged.of(table.RESERVED_PAGES).entries:
        if entry.certain and entry.value is not None and not nova.parse_reserved_pages(entry):
            findings.error(
                "nova-option-invalid",
                f"{entry.place} sets reserved_huge_pages to {entry.shown}, with which "
                "nova-compute does not start. Write one node:N,size:S,count:C to a line, with the "
                "size in KiB or as 2MB or 1GB.",
            )
