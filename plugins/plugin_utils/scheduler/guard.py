"""Whether the schedulers guard ordinary memory. The compute hosts' plans depend on that."""

from collections.abc import Sequence

from ..base.findings import Findings
from ..kolla.editor import BlockEditor
from ..kolla.overlays import SCHEDULER_FILE, scheduler_files
from ..planner.inputs import InventoryHost, Repository
from ..variables.fleet import parse_fleet_intent
from .options import SECTION, is_on

_DECIDING = (
    "novatune_guard_ordinary_memory",
    "novatune_external_scheduler",
    "novatune_external_scheduler_shadow",
)


def is_guarded(hosts: Sequence[InventoryHost], repository: Repository) -> bool:
    """A guard in shadow mode refuses nothing. The schedulers' plan reports what is wrong here."""
    unheard = Findings("")
    said = {h.name: {name: h.settings.get(name) for name in _DECIDING} for h in hosts}
    intent = parse_fleet_intent(said, unheard)
    shadow = intent.external_scheduler_shadow
    if intent.wants_guard and shadow is None:
        with unheard.attempt():
            editor = BlockEditor(repository.tree, SCHEDULER_FILE, {}, unheard)
            shadow = is_on(editor.without_block(scheduler_files(None)).get(SECTION, "shadow").value)
    return intent.wants_guard and not shadow
