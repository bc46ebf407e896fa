"""What a finding would lead to, by which those of one severity are ranked."""

from __future__ import annotations

CODES = {
    "stops Nova": (
        "cpu-missing",
        "cpu-offline",
        "cpu-sets-overlap",
        "filter-removed",
        "filter-unknown",
        "governors-differ",
        "nested-option-invalid",
        "nesting-required",
        "nova-option-invalid",
        "nova-options-clash",
        "overlay-invalid",
        "reserved-cpus-too-many",
        "reserved-memory-too-large",
    ),
    "hurts guests": ("aggregate-filter-new", "guests-at-risk", "host-staged"),
    "out of memory": (
        "flavor-exceeds-ordinary-memory",
        "hugepages-do-not-fit",
        "memory-overcommitted",
        "ordinary-guests-on-hugepages",
        "ordinary-memory-short",
        "reserved-memory-too-small",
    ),
    "slow": (
        "core-split",
        "cpu-zero-taken",
        "dedicated-cores-unlike",
        "filter-repeated",
        "host-cpus-too-few",
        "isolated-cpus-shared",
        "isolation-partial",
        "rbd-download-incomplete",
    ),
    "no effect": (
        "kernel-arg-ignored",
        "nesting-hidden",
        "option-misplaced",
        "option-removed",
        "option-unknown",
        "overlay-ignored",
        "variable-masked",
    ),
    "deprecated": ("option-deprecated",),
}
_EFFECTS = {code: effect for effect, codes in CODES.items() for code in codes}


def effect_of(code: str) -> str | None:
    return _EFFECTS.get(code)


def rank(code: str) -> int:
    return [*CODES, None].index(effect_of(code))
