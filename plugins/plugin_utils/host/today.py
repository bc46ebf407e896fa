"""What the knobs adopt one host from, and what they answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...module_utils.boot import cmdline
from ...module_utils.parameters import Parameter
from ..variables.model import Intent, Variable
from .state import HostState
from .surveys import Survey


class Offer(NamedTuple):
    """Variables that stand or fall together. They are taken only if the plan changes nothing."""

    what: str
    """For the operator, as in "the CPU sets"."""
    values: Mapping[Variable[Any], object]
    """As an operator would write them: text, numbers, booleans, lists and dictionaries."""


class LeftOut(NamedTuple):
    what: str
    why: str
    """Whole sentences, with what to do if anything can be done."""


@dataclass(frozen=True)
class Today:
    intent: Intent
    """What the operator has set already."""
    running: HostState
    """This boot, under the deployed nova.conf."""
    written: HostState
    """The next boot, under the overlays."""

    @property
    def survey(self) -> Survey:
        return self.running.survey

    def option(self, option: Parameter) -> Any:
        """Its value in force, or None where no overlay sets it or it cannot be read."""
        if not self.written.merged.of(option).entries or option in self.running.unknown:
            return None
        return self.running.values[option] if self.running.spelt(option) else None

    def args(self, topic: str) -> list[str]:
        """The running kernel's arguments on this topic, of those that a survey shows."""
        return cmdline.on_topic(topic, self.survey.kernel.running_args or ())
