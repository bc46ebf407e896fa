"""The combinations of options with which nova-compute does not start, as a table."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...module_utils import cpuset
from ...module_utils import parameters as table
from ...module_utils.cpuset import CpuSet
from ...module_utils.parameters import Parameter
from ..host import nova_options as nova
from ..host.surveys import Survey

Test = Callable[[Any], object]


class Rule(NamedTuple):
    """Nova stops if all tests hold. The rarest comes first, since it ends the search."""

    tests: Mapping[Parameter, Test]
    fault: str
    """{0} is the first option with its place, and so on. No value is shown."""
    remedy: str
    code: str = "nova-options-clash"
    wary: bool = False
    """Whether it is enough that the first test holds and the others may."""


def _checked(section: str, name: str, kind: Any, default: str = "", *choices: str) -> Parameter:
    return Parameter(section, name, kind, "restart", default, choices)


MAX_DISKS = _checked("compute", "max_disk_devices_to_attach", "count", "-1")
FORCE_RAW = _checked("DEFAULT", "force_raw_images", "switch", "true")
VIRT_TYPE = _checked("libvirt", "virt_type", "text", "kvm", "kvm", "lxc", "qemu", "parallels")
TUNNELLED = _checked("libvirt", "live_migration_tunnelled", "switch", "false")
NATIVE_TLS = _checked("libvirt", "live_migration_with_native_tls", "switch", "false")
TPM = _checked("libvirt", "swtpm_enabled", "switch", "false")
ENFORCE_MULTIPATH = _checked("libvirt", "volume_enforce_multipath", "switch", "false")
USE_MULTIPATH = _checked("libvirt", "volume_use_multipath", "switch", "false")
LOW_GOVERNOR = _checked("libvirt", "cpu_power_governor_low", "text", "powersave")
HIGH_GOVERNOR = _checked("libvirt", "cpu_power_governor_high", "text", "performance")
PCI_REPORTED = _checked("pci", "report_in_placement", "switch", "false")
PCI_SCHEDULED = _checked("filter_scheduler", "pci_in_placement", "switch", "false")
CHECKED = tuple(row for row in list(globals().values()) if isinstance(row, Parameter))
CHECKED += (nova.FILE_BACKED,)
"""Options that are only checked. No survey saves them."""
OLD_NAMES = {table.CPU_MODELS: "cpu_model", USE_MULTIPATH: "iscsi_use_multipath"}

_GOVERNORS = ("conservative", "ondemand", "performance", "powersave", "schedutil", "userspace")
_REPLACE = (
    "Remove one of them. Or set novatune_dedicated_percent or the novatune_cpu_* sets, and our "
    "block replaces both."
)
_MODELS = "Set both cpu_mode = custom and cpu_models, or neither."
_USE_KVM = "Set virt_type to kvm."


def _is(*values: object) -> Test:
    return lambda value: value in values


def _is_not(*values: object) -> Test:
    return lambda value: value not in values


_ON, _OFF, _NOT_QEMU = _is("true"), _is("false"), _is_not("kvm", "qemu")
_BY_GOVERNOR = {table.POWER_MANAGEMENT: _ON, table.POWER_STRATEGY: _is("governor")}

_RULES = (
    Rule(
        {table.PIN_SET: bool, table.DEDICATED_SET: bool}, "{0} and {1} exclude each other", _REPLACE
    ),
    *(
        Rule(
            {table.RESERVED_CPUS: bool, cpus: bool, table.PIN_SET: _is(frozenset())},
            "{0} and {1} {may}exclude each other",
            _REPLACE,
            wary=True,
        )
        for cpus in (table.DEDICATED_SET, table.SHARED_SET)
    ),
    Rule(
        {nova.FILE_BACKED: bool, table.RESERVED_MEMORY: bool},
        "{0} is set and {1} is not 0",
        "Set reserved_host_memory_mb = 0, and lower file_backed_memory to keep memory back.",
    ),
    Rule(
        {nova.FILE_BACKED: bool, table.RAM_RATIO: _is_not(1.0)},
        "{0} is set and {1} is not 1.0",
        "Write ram_allocation_ratio = 1.0 under [DEFAULT].",
    ),
    Rule(
        {nova.FILE_BACKED: bool, VIRT_TYPE: _NOT_QEMU}, "{0} is set and {1} is not QEMU's", _USE_KVM
    ),
    Rule({TPM: _ON, VIRT_TYPE: _NOT_QEMU}, "{0} is on and {1} is not QEMU's", _USE_KVM),
    Rule(
        {VIRT_TYPE: _NOT_QEMU, table.CPU_MODE: _is_not("", "none")},
        "{0} is not QEMU's and {1} is set",
        "Set cpu_mode = none.",
    ),
    Rule(
        {table.CPU_MODE: _is("custom"), table.CPU_MODELS: _is("")},
        "{0} is custom and cpu_models is not set",
        _MODELS,
    ),
    Rule(
        {table.CPU_MODELS: bool, table.CPU_MODE: _is_not("custom")},
        "{0} is set and {1} is not custom",
        _MODELS,
    ),
    Rule({TUNNELLED: _ON, NATIVE_TLS: _ON}, "{0} and {1} are both on", "Switch the first off."),
    Rule(
        {FORCE_RAW: _OFF, table.IMAGES_TYPE: _is("rbd")},
        "{0} is off and {1} is rbd",
        "Switch force_raw_images on.",
    ),
    Rule(
        {ENFORCE_MULTIPATH: _ON, USE_MULTIPATH: _OFF},
        "{0} is on and {1} is off",
        "Give both the same value.",
    ),
    Rule({MAX_DISKS: _is(0)}, "{0} is 0", "Write -1 for no limit.", "nova-option-invalid"),
    *(
        Rule(
            {
                governor: _is_not(*_GOVERNORS),
                **_BY_GOVERNOR,
                table.DEDICATED_SET: _is_not(set(), {0}),
            },
            "{0} is no governor of the kernel's",
            f"Choose from {', '.join(_GOVERNORS)}.",
            "nova-option-invalid",
        )
        for governor in (LOW_GOVERNOR, HIGH_GOVERNOR)
    ),
)


def rules_for(survey: Survey) -> tuple[Rule, ...]:
    def governors(dedicated: CpuSet) -> set[str]:
        """Nova leaves CPU 0 alone, and an offline CPU shows nothing."""
        cpus = dedicated & survey.online - {0}
        names = {name for name, members in survey.governors.items() if members & cpus}
        return names | {""} if cpus - cpuset.union(survey.governors.values()) else names

    return (
        *_RULES,
        Rule(
            {**_BY_GOVERNOR, table.DEDICATED_SET: lambda cpus: "" in governors(cpus)},
            "{1} is governor, but the survey found no cpufreq folder for CPUs in {2}",
            "Set the firmware to let the operating system control the CPUs' frequency, and survey "
            "again. Or switch cpu_power_management off.",
            "governor-missing",
        ),
        Rule(
            {
                table.POWER_MANAGEMENT: _ON,
                table.POWER_STRATEGY: _is("cpu_state"),
                table.DEDICATED_SET: lambda cpus: len(governors(cpus)) > 1,
            },
            "{0} is on, and the CPUs in {2} do not all run under one governor",
            "Give them the same governor, and survey again.",
            "governors-differ",
        ),
    )
