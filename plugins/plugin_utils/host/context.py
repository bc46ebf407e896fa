"""What the knobs plan one host from, and where they put what they have decided."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...module_utils.boot import cmdline
from ...module_utils.hardware.deployed import is_fit
from ...module_utils.parameters import KERNEL, TABLE, Parameter
from ..base.findings import Findings
from ..kolla import block
from ..kolla.overlays import Merged, OverlayTree
from ..kolla.syntax import is_template
from ..kolla.variables import VariableFiles
from ..variables.model import Intent
from .guests import Census
from .surveys import Survey


class PoolChoice(NamedTuple):
    """What `auto` comes to for the hosts of one make in one pool."""

    model: str | None
    common: str | None
    """The best that all of them run, of those whose libvirt has answered."""
    can_rise: bool
    silent: str
    """Names those whose libvirt has not."""
    mixed: bool
    """Whether the pool has other makes too."""
    likely: str | None
    """The last generation that the hosts' flags do not rule out, while some are silent."""


@dataclass
class Context:
    intent: Intent
    survey: Survey
    operators: Merged
    """The host's overlays without our block."""
    findings: Findings
    variables: Mapping[str, object] = field(default_factory=dict)
    """All of the host's, as written."""
    tree: OverlayTree = field(default_factory=lambda: OverlayTree({}))
    variable_files: VariableFiles = field(default_factory=VariableFiles)
    concerns_nova: bool = False
    """If not, a fault in the operator's overlays is no reason to refuse the host."""
    old_block: str = ""
    """The lines that our block has before this run."""
    census: Census = field(default_factory=Census)
    cpu_pools: Mapping[str, PoolChoice] = field(default_factory=dict)
    guarded: bool = False
    """Whether the schedulers guard its ordinary memory."""

    plans: dict[object, Any] = field(default_factory=dict)
    options: dict[Parameter, list[str]] = field(default_factory=dict)
    kernel_args: list[str] = field(default_factory=list)
    scheduler_filters: list[str] = field(default_factory=list)
    cpu_flags: list[str] = field(default_factory=list)
    """To go with a named CPU model, each with its sign."""
    arithmetic: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.findings.subject

    def set(self, parameter: Parameter, *values: object) -> None:
        """Give an option its lines, or add a kernel argument after those so far."""
        if parameter not in TABLE or parameter in self.options:
            raise ValueError(f"{parameter.name} needs a row in parameters.py, and one knob")
        texts = list(map(str, values))
        if parameter.section == KERNEL:
            texts = [f"{parameter.name}={text}" for text in texts]
            unfit = [text for text in texts if not cmdline.is_safe(text)]
            self.kernel_args += texts
        else:
            # A survey would not save any other value, so a change of it could not be seen.
            section = parameter.section
            unfit = [t for t in texts if "\n" in t or not (is_fit(section, t) or is_template(t))]
            self.options[parameter] = texts
        if unfit:
            self.findings.refuse(
                "variable-invalid",
                f"{unfit[0]!r} cannot be written for {parameter.name}. Use letters, digits and "
                ". , : / + - _ only.",
            )

    def own_line(self, option: Parameter) -> str | None:
        return block.value_in(self.old_block, option.name) if self.old_block else None

    def explain(self, line: str) -> None:
        self.arithmetic.append(line)

    def require_known(self, option: Parameter, remedy: str) -> None:
        setting = self.operators.of(option)
        if setting.unknown:
            self.findings.refuse(
                "overlay-value-unknown",
                f"The plan depends on {option.name}, and {setting.doubt('it')}. {remedy}",
            )
