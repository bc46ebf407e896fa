"""Gather the hosts that share a CPU model, before any of them is planned."""

from collections.abc import Iterator, Mapping, Sequence

from ...module_utils.parameters import CPU_MODELS
from ..base.findings import Findings
from ..host import surveys
from ..host.context import PoolChoice
from ..knobs.cpu_model import pools
from ..knobs.cpu_model.variables import AUTO, MODEL, POOL
from ..kolla import block, overlays
from ..variables.parser import convert
from .inputs import InventoryHost, Repository


def choose_cpu_models(
    computes: Sequence[InventoryHost], repository: Repository
) -> Mapping[str, PoolChoice]:
    """`computes` must be all that there are, unless the repository brings the choices along."""
    if repository.cpu_pools is not None:
        return repository.cpu_pools
    # Each host's own plan reports a bad value.
    asked = [(h.name, convert(h.settings, (MODEL, POOL), Findings(h.name))) for h in computes]
    in_use = {values.get(POOL) for _, values in asked if values.get(MODEL) == AUTO}
    members = (
        (name, values.get(POOL), values.get(MODEL) == AUTO)
        for name, values in asked
        if values.get(POOL) in in_use and (POOL in values or values.get(MODEL) == AUTO)
    )
    return pools.choose(_described(members, repository))


def _described(
    members: Iterator[tuple[str, str | None, bool]], repository: Repository
) -> Iterator[pools.PoolHost]:
    for name, pool, is_auto in members:
        held = _held_model(name, repository) if is_auto else None
        try:
            survey = surveys.load(repository.surveys.get(name, ""))
        except surveys.SurveyError:
            yield pools.PoolHost(name, pool, None, None, held)
        else:
            models = None if isinstance(survey.cpu_models, str) else survey.cpu_models
            yield pools.PoolHost(name, pool, survey.processor.vendor, models, held, survey.cpuinfo)


def _held_model(name: str, repository: Repository) -> str | None:
    try:
        body = block.split(repository.tree.text(overlays.compute_file(name)) or "").body
    except block.DamagedBlockError:
        return None
    return block.value_in(body, CPU_MODELS.name) or None
