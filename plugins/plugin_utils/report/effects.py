"""What a finding would lead to, by which those of one severity are ranked."""

from typing import get_args

from ..base.findings import Effect
from ..knobs.order import KNOBS

# Of the findings that belong to no knob.
_CODES: dict[Effect, tuple[str, ...]] = {
    "stops Nova": (
        "change-waits",
        "cpu-missing",
        "cpu-offline",
        "cpu-sets-overlap",
        "filter-removed",
        "filter-unknown",
        "governor-missing",
        "governors-differ",
        "nova-option-invalid",
        "nova-options-clash",
        "overlay-invalid",
    ),
    "hurts guests": ("guests-at-risk", "host-staged"),
    "out of memory": ("flavor-exceeds-ordinary-memory",),
    "slow": ("filter-repeated",),
    "no effect": (
        "aggregate-filter-new",
        "flavor-key-ignored",
        "flavor-key-unknown",
        "option-misplaced",
        "option-removed",
        "option-unknown",
        "overlay-ignored",
        "variable-masked",
    ),
    "deprecated": ("option-deprecated",),
}
EFFECTS = {code: effect for effect, codes in _CODES.items() for code in codes}
EFFECTS.update(pair for knob in KNOBS for pair in knob.effects)


def rank(code: str) -> int:
    return [*get_args(Effect), None].index(EFFECTS.get(code))
