"""Hold a merged nova.conf to the conditions under which nova-compute starts, whoever wrote it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ...module_utils import parameters as table
from ...module_utils.cpuset import CpuSet, to_text
from ...module_utils.parameters import Parameter
from ..base.findings import Findings
from ..host import nova_options as nova
from ..host.guests import Census, named
from ..host.state import running_state
from ..host.surveys import Survey
from ..knobs.cpus.rules import check_members
from ..kolla.overlays import Merged, Setting
from ..kolla.syntax import is_template
from .nova_devices import check_devices
from .nova_rules import CHECKED, MAX_DISKS, OLD_NAMES, TPM, USE_MULTIPATH, Rule, Test, rules_for

_SETS = (table.DEDICATED_SET, table.SHARED_SET, table.PIN_SET)
_ANY: Any = object()


@dataclass(frozen=True)
class _Conf:
    """Answers True, False, or None where that depends on what only Kolla can render."""

    merged: Merged
    survey: Survey
    variables: Mapping[str, object]

    def setting(self, option: Parameter) -> Setting:
        setting = self.merged.of(option)
        if option in OLD_NAMES and not setting.entries:
            return self.merged.get(option.section, OLD_NAMES[option])
        return setting

    def holds(self, option: Parameter, test: Test, *, named_only: bool = False) -> bool | None:
        """`named_only` passes over the lines that could be any option."""
        setting = self.setting(option)
        candidates, answers = setting.candidates, set(_answers(setting, option, test, named_only))
        if not candidates or not candidates[0].certain:
            answers.add(_answer(test, self._without_overlay(option)))
        return answers.pop() if len(answers) == 1 else None

    def is_safe_from(self, rule: Rule) -> bool:
        return any(self.holds(*test) is False for test in rule.tests.items())

    def _without_overlay(self, option: Parameter) -> Any:
        """Kolla's template sets a few, as its variables say or as the last deploy shows."""
        deployed = self.survey.deployed
        last = None if deployed is None else deployed.get(option, ("",))[-1]
        if option is table.CPU_MODE:
            # An overlay that is gone may have given the mode custom.
            mode = self.variables.get("nova_libvirt_cpu_mode", None if last == "custom" else last)
            return mode if isinstance(mode, str) and not is_template(mode) else _ANY
        if option is table.IMAGES_TYPE:
            return "rbd" if self.variables.get("nova_backend", last) == "rbd" else _ANY
        return _ANY if option is USE_MULTIPATH else nova.default(option)

    def worded(self, rule: Rule, may: str = "") -> str:
        def place(option: Parameter) -> str:
            by_kolla = option.by_kolla and not self.setting(option).entries
            return "as Kolla sets it" if by_kolla else self.setting(option).place

        return rule.fault.format(*(f"{row.name} ({place(row)})" for row in rule.tests), may=may)


@lru_cache(maxsize=256)
def _answers(setting: Setting, option: Parameter, test: Test, named_only: bool) -> set[bool | None]:
    """Hosts share the lines of a branching overlay, so each is tried once."""
    lines = (entry for entry in setting.candidates if entry.key or not named_only)
    return {_answer(test, _parsed(option, entry.value)) for entry in lines}


def _parsed(option: Parameter, text: str | None) -> Any:
    try:
        return _ANY if text is None else nova.parse_or_unset(option, text)
    except ValueError:
        return _ANY


def _answer(test: Test, value: Any) -> bool | None:
    return None if value is _ANY else bool(test(value))


def check_startup(
    merged: Merged,
    survey: Survey,
    findings: Findings,
    variables: Mapping[str, object] | None = None,
) -> None:
    """One value that cannot be read does not hide the other faults. `variables` are the host's."""
    sets: dict[Parameter, CpuSet] = dict.fromkeys(_SETS, frozenset())
    for option in (*table.OPTIONS, *CHECKED):
        if merged.of(option).entries:
            with findings.attempt():
                _check_value(merged, option, sets, findings)
    check_members(survey, sets, lambda row: f"{row.name} ({merged.of(row).place})", findings)
    _check_online(merged, sets, survey, findings)
    conf = _Conf(merged, survey, variables or {})
    for rule in rules_for(survey):
        _apply(rule, conf, findings)
    check_devices(merged, findings)

    for option in () if merged.faults else (*sets, table.RESERVED_CPUS, table.RESERVED_PAGES):
        if merged.of(option).unknown:
            findings.note(
                "overlay-value-unknown",
                f"{merged.of(option).doubt(option.name)}, so it was not checked. Write a plain "
                "value to have it checked.",
            )


def _apply(rule: Rule, conf: _Conf, findings: Findings) -> None:
    first, *others = rule.tests.items()
    if not conf.holds(*first):
        return
    answers = [conf.holds(*test, named_only=rule.wary) for test in others]
    if all(answers) or (rule.wary and False not in answers):
        fault = conf.worded(rule, "" if answers[:1] != [None] else "may ")
        findings.error(rule.code, f"{fault}, so nova-compute would not start. {rule.remedy}")


def check_risks(
    planned: Merged,
    written: Merged,
    ours: Collection[Parameter],
    survey: Survey,
    findings: Findings,
) -> None:
    """Refuse a new value of ours that stops Nova if an unknown one is what it may be."""
    then, now = _Conf(planned, survey, {}), _Conf(written, survey, {})
    for rule in rules_for(survey):
        if then.is_safe_from(rule):
            continue
        # Any unknown line could hold a slip that stops Nova, whatever we write.
        is_named = any(entry.key for entry in then.setting(next(iter(rule.tests))).entries)
        if rule.code == "nova-option-invalid" and not is_named:
            continue
        unknown = [row for row, test in rule.tests.items() if then.holds(row, test) is None]
        doubts = [row for row in unknown if row not in ours and then.setting(row).entries]
        new = [row for row in rule.tests if row in ours and not now.holds(row, rule.tests[row])]
        if doubts and not any(entry.key for row in doubts for entry in planned.of(row).entries):
            # No line names those options, and Nova already runs with such a value of ours.
            running = _Conf(running_state(survey, Merged(())).merged, survey, {})
            new = [r for r in new if survey.deployed is None or not running.holds(r, rule.tests[r])]
        if doubts and set(new) - set(unknown):
            names = " and ".join(row.name for row in doubts if row is not table.PIN_SET)
            findings.error(
                "overlay-value-unknown",
                f"{then.setting(doubts[0]).doubt(doubts[0].name)}, and nova-compute might then "
                f"not start with our {new[0].name}. Write {names or doubts[0].name} with a plain "
                "value after that place, or in a later overlay. To leave a set or a number unset, "
                "write it with an empty value.",
            )


def check_guests(
    merged: Merged, census: Census, variables: Mapping[str, object], findings: Findings
) -> None:
    """What guests need of the CPU sets is judged where changes are staged."""
    setting = merged.of(TPM)
    with_tpm = [guest for guest in census.guests if "tpm" in guest.ties]
    by_kolla = not setting.entries and variables.get("enable_nova_swtpm") not in (None, False, "no")
    if with_tpm and not (by_kolla or setting.unknown or setting.is_on):
        findings.warning(
            "nova-options-clash",
            f"swtpm_enabled is off ({setting.place}), but some guests have a "
            f"TPM{named(with_tpm)}, so nova-compute would not start. Switch it on under [libvirt].",
        )


def _check_value(
    merged: Merged, option: Parameter, sets: dict[Parameter, CpuSet], findings: Findings
) -> None:
    setting = merged.of(option)
    if option.kind == "cpus":
        sets[option] = nova.read_cpus(merged, option, findings)
    elif option.kind == "count":
        nova.read_count(merged, option, findings, least=-1 if option is MAX_DISKS else 0)
    elif option.kind == "pages":
        for entry in setting.entries:
            if entry.certain and entry.value is not None and not nova.parse_reserved_pages(entry):
                findings.error(
                    "nova-option-invalid",
                    f"{entry.place} sets reserved_huge_pages to {entry.shown}, with which "
                    "nova-compute does not start. Write one node:N,size:S,count:C to a line, with "
                    "the size in KiB or as 2MB or 1GB.",
                )
    elif setting.value is not None and (option.choices or option.kind in ("switch", "ratio")):
        try:
            nova.parse_or_unset(option, setting.value)
        except ValueError as wanted:
            nova.refuse_value(setting, option, str(wanted), findings)


def _check_online(
    merged: Merged, sets: dict[Parameter, CpuSet], survey: Survey, findings: Findings
) -> None:
    offline = survey.cpus - survey.online
    if floating := (sets[table.PIN_SET] or sets[table.SHARED_SET]) & offline:
        findings.error(
            "cpu-offline",
            f"CPUs {to_text(floating)} are for shared guests but offline, so "
            "nova-compute would not start. Bring them online, and survey again.",
        )
    switch, strategy = merged.of(table.POWER_MANAGEMENT), merged.of(table.POWER_STRATEGY)
    by_state = switch.is_on and not strategy.unknown and strategy.value in (None, "cpu_state")
    if (dedicated := sets[table.DEDICATED_SET] & offline) and not by_state:
        findings.error(
            "cpu-offline",
            f"Dedicated CPUs {to_text(dedicated)} are offline, so nova-compute may not start. It "
            "accepts that only with [libvirt] cpu_power_management = true and the strategy "
            "cpu_state, and the overlays do not plainly set those. Bring them online and survey "
            "again, or set those options.",
        )
