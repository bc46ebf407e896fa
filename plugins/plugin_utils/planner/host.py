"""Plan one compute host."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..base.filters import NUMA
from ..base.findings import Findings
from ..host.context import Context
from ..host.pools import Pool
from ..host.surveys import Survey
from ..knobs.cpus.sets import CpuPlan, plan_cpus
from ..knobs.memory.hugepages import plan_hugepages
from ..knobs.memory.page_settings import plan_kernel_args
from ..knobs.memory.reserve import MemoryPlan, plan_memory
from ..knobs.memory.rules import check_memory
from ..knobs.nesting import plan_nested
from ..knobs.storage.plan import StoragePlan, plan_storage
from ..kolla import overlays
from ..kolla.block import Options
from ..kolla.editor import BlockEditor, Edit
from ..kolla.variables import VariableFiles
from ..variables.model import Intent
from .compute_overlay import plan_block, reserved_page_options


@dataclass(frozen=True)
class Tuning:
    """All that is to be done for a host that is not refused."""

    survey: Survey
    edit: Edit
    cpus: CpuPlan = field(default_factory=CpuPlan)
    memory: MemoryPlan = field(default_factory=MemoryPlan)
    ordinary_mb: int = 0
    pools: tuple[Pool, ...] = ()
    options: Options = field(default_factory=dict)
    kernel_args: tuple[str, ...] = ()
    nested: bool | None = None
    storage: StoragePlan = field(default_factory=StoragePlan)
    scheduler_filters: tuple[str, ...] = ()
    arithmetic: tuple[str, ...] = ()


def plan_host(
    name: str,
    intent: Intent,
    survey: Survey,
    tree: overlays.OverlayTree,
    variables: Mapping[str, object],
    variable_files: VariableFiles,
    findings: Findings,
) -> Tuning:
    """Call this within `findings.attempt()`, which it leaves if the host is refused."""
    files, our_file = overlays.compute_files(name), overlays.compute_file(name)
    editor = BlockEditor(tree, our_file, variables, findings)
    context = Context(intent, survey, editor.without_block(files), findings)

    # A fault in the operator's files is no reason to refuse a host whose Nova we leave alone.
    cpus = CpuPlan()
    if intent.concerns_nova or editor.old_body:
        editor.require_readable(context.operators)
        cpus = plan_cpus(context)
    wants_memory = intent.reserved_memory_mb is not None or intent.hugepages
    memory = plan_memory(context, cpus) if wants_memory else MemoryPlan()
    pools = plan_hugepages(context, cpus, memory)
    ordinary_mb = check_memory(context, cpus, memory, pools)
    kernel_args = plan_kernel_args(context, cpus, pools)
    nested = plan_nested(context)
    options = memory.options | cpus.options | reserved_page_options(context, pools, our_file)
    storage = plan_storage(context, name, variables, tree, variable_files)
    options |= storage.options
    edit = plan_block(context, editor, files, options)
    findings.stop_if_refused()

    pins = cpus.dedicated and (intent.wants_cpu_sets or intent.isolate_cpus)
    numa_guests = pins or any(pool.pages for pool in pools)
    return Tuning(
        survey=survey,
        edit=edit,
        cpus=cpus,
        memory=memory,
        ordinary_mb=ordinary_mb,
        pools=tuple(pools),
        options=options,
        kernel_args=tuple(kernel_args),
        nested=nested,
        storage=storage,
        scheduler_filters=(*[NUMA] * bool(numa_guests), *intent.scheduler_filters),
        arithmetic=tuple(context.arithmetic),
    )
