"""Plan nova-api's overlay. The API turns a flavor's aliases into devices, so it needs them all."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...module_utils.parameters import ALIAS
from ..base.findings import Findings
from ..base.words import some
from ..flavors.adapter import Aliases
from ..host import passthrough
from ..host.outcome import HostPlan
from ..host.passthrough import Passthrough
from ..host.state import running_state
from ..knobs.devices.knob import PCI_PASSTHROUGH
from ..knobs.devices.lines import missing_aliases
from ..knobs.devices.variables import PCI_DEVICES
from ..kolla import block
from ..kolla.editor import BlockEditor, Edit
from ..kolla.lists import ListWriter, names_in
from ..kolla.overlays import API_FILE, Merged, api_files
from ..planner.inputs import Repository
from ..planner.nova_devices import check_aliases

API = "nova-api"
_ADDED = "# Added: "


@dataclass(frozen=True)
class ApiPlan:
    edit: Edit
    ours: tuple[str, ...]
    """The names of the aliases that the intent asks for, or that our block keeps."""
    merged: Merged
    """The overlays after this run."""
    hosts: Sequence[str]
    """Those that run the API."""

    @cached_property
    def lines(self) -> Passthrough:
        return passthrough.read(self.merged)

    @property
    def aliases(self) -> Aliases:
        return Aliases(self.lines, bool(self.ours) and self.lines.by_name.keys() <= set(self.ours))


def plan_api(
    hosts: Mapping[str, HostPlan],
    controllers: Sequence[str],
    repository: Repository,
    findings: Findings,
) -> ApiPlan | None:
    """None if it is refused. A name that is at fault keeps its line, and holds back no other."""
    plan, disputes = None, Findings(API, accepted=findings.accepted)
    with findings.attempt():
        plan = _plan(hosts, controllers, repository, findings, disputes)
    findings.items += disputes.items
    return plan


def _plan(
    hosts: Mapping[str, HostPlan],
    controllers: Sequence[str],
    repository: Repository,
    findings: Findings,
    disputes: Findings,
) -> ApiPlan:
    editor, files = BlockEditor(repository.tree, API_FILE, {}, findings), api_files(None)
    ours = _aliases(hosts, _written(editor.old_body), repository, disputes)
    if not ours and "[pci]" not in editor.old_body:
        # Any block there is another service's, seen through a symlink.
        text = repository.tree.text(API_FILE)
        return ApiPlan(
            Edit(API_FILE, text, text, "", ""), (), editor.without_block(files), controllers
        )
    edit = editor.edit(_body(ours, editor, repository, findings) if ours else "")
    for host in controllers if edit.new_body else ():
        last = editor.after(edit, api_files(host)).of(ALIAS).entries[-1]
        if last.file != API_FILE:
            findings.refuse(
                "overlay-overrides-ours",
                f"{last.place} may set alias, which replaces all aliases of {API_FILE} for the "
                f"API on {host}. Move that line into {API_FILE}.",
            )
    if edit.new_body:
        check_aliases(editor.after(edit, files), findings, API)
    repository.require_own_file(edit, findings)
    findings.stop_if_refused()
    return ApiPlan(edit, tuple(ours), editor.after(edit, files), controllers)


def _body(
    ours: Mapping[str, str], editor: BlockEditor, repository: Repository, findings: Findings
) -> str:
    operators = editor.without_block(api_files(None))
    editor.require_readable(operators)
    missing = missing_aliases(ours.values(), passthrough.read(operators), findings)
    if not missing:
        return ""
    theirs = ListWriter(repository.tree, operators, API_FILE, findings).displaced_json(ALIAS, {})
    names = ",".join(name for name, line in ours.items() if line in missing)
    return f"{_ADDED}{names}\n" + block.body_of({(ALIAS.section, ALIAS.name): [*theirs, *missing]})


def _written(body: str) -> dict[str, str]:
    """Our own lines in the block, by name. The others there repeat the operator's."""
    added = re.search(rf"(?m)^{_ADDED}(.*)$", body)
    found = (
        fields
        for text in re.findall(r"(?m)^alias = (.*)$", body)
        for fields in passthrough.objects(text)
    )
    names = names_in(added[1]) if added else []
    return {fields["name"]: json.dumps(fields) for fields in found if fields.get("name") in names}


def _aliases(
    hosts: Mapping[str, HostPlan],
    written: Mapping[str, str],
    repository: Repository,
    findings: Findings,
) -> dict[str, str]:
    wanted: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, host in hosts.items():
        for alias, line in PCI_PASSTHROUGH.of(host.tuning).aliases.items() if host.tuning else ():
            wanted[alias][line].append(name)
    _check_found(hosts, wanted, findings)

    ours = {
        a: line for a, line in written.items() if a in wanted or _is_in_use(a, hosts, repository)
    }
    for alias, by_line in wanted.items():
        line, names = next(iter(by_line.items()))
        if len({passthrough.meaning([passthrough.Line("", json.loads(t))]) for t in by_line}) > 1:
            kinds = " and ".join(
                f"{passthrough.spelt(json.loads(text))} for {some(holders)}"
                for text, holders in by_line.items()
            )
            findings.error(
                "pci-alias-differs",
                f"{PCI_DEVICES.name} gives {kinds}. nova-api can have only one alias of that "
                "name, so its overlay is not changed. Give each kind of device its own name.",
            )
        # A new alias harms nothing. A changed one waits until some host gets it too.
        elif alias not in ours or any(_is_written(name, hosts, repository) for name in names):
            ours[alias] = line
    return dict(sorted(ours.items()))


def _is_written(name: str, hosts: Mapping[str, HostPlan], repository: Repository) -> bool:
    return bool(hosts[name].approved_for("configure")) and name not in repository.left_out


def _is_in_use(alias: str, hosts: Mapping[str, HostPlan], repository: Repository) -> bool:
    """Whether some host may still have the alias after this run, in its overlays or deployed."""
    for name, host in hosts.items():
        state = host.planned if _is_written(name, hosts, repository) else host.written
        if state is None or alias in state.passthrough.by_name:
            return True
        if alias in running_state(state.survey, state.merged).passthrough.by_name:
            return True
    return not hosts


def _check_found(
    hosts: Mapping[str, HostPlan], found: Mapping[str, object], findings: Findings
) -> None:
    """One host may lack a device that its group asks for. If all do, the id is wrong."""
    askers = defaultdict(list)
    for name, host in hosts.items():
        for wanted in host.intent[PCI_DEVICES]:
            askers[wanted.name, wanted.id].append(name)
    for (alias, pair), names in askers.items():
        if alias not in found and all(hosts[name].tuning for name in names):
            findings.error(
                "pci-device-missing",
                f"{PCI_DEVICES.name} has {alias} ({pair}) for {some(names)}, and no such device "
                "is there. Write the id that `lspci -nn` shows, or take the entry away.",
            )
