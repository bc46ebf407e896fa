"""The variables of the guests' CPU model."""

import re

from ...variables.model import optional
from ...variables.values import lowered

AUTO = "auto"
MODES = ("host-model", "host-passthrough")


def _model(value: object) -> str:
    word = lowered(value).replace("_", "-")
    if word in (AUTO, *MODES):
        return word
    is_name = isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w.-]{0,63}", value.strip(), re.A)
    if not is_name or word in ("custom", "none", "true", "false") or word.startswith("host"):
        raise ValueError(
            "write auto, host-model, host-passthrough, or the name of one model such as "
            "Cascadelake-Server-noTSX. Flags belong in an overlay's cpu_model_extra_flags"
        )
    return str(value).strip()


def _pool(value: object) -> str:
    if isinstance(value, bool) or not re.fullmatch(r"\w[\w .-]{0,63}", lowered(value)):
        raise ValueError("write one name of letters, digits and . - _, such as rack-7")
    return lowered(value)


MODEL = optional(
    "novatune_cpu_model",
    _model,
    "The CPU that guests get: C(auto), the name of one of libvirt's models, C(host-model) or "
    "C(host-passthrough). C(auto) picks the best model that all hosts of the pool can run, and "
    "then keeps it.",
)
POOL = optional(
    "novatune_cpu_pool",
    _pool,
    "A name for the hosts between which guests are to migrate. The hosts that have "
    "C(novatune_cpu_model: auto) and no such name form one pool.",
)
