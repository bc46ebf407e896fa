"""The knobs, in the order in which they plan and add their kernel arguments."""

from typing import Any

from .cpu_model.knob import CPU_MODEL
from .cpus.knob import CPUS
from .cpus.polling import POLLING
from .devices.knob import PCI_PASSTHROUGH
from .isolation import ISOLATION
from .kernel_args.knob import KERNEL_ARGS
from .knob import Knob
from .ksm import KSM
from .memory.knob import MEMORY
from .nesting import NESTING
from .power import POWER
from .ratios import RATIOS
from .storage.knob import STORAGE
from .transparent_hugepages import TRANSPARENT_HUGEPAGES

KNOBS: tuple[Knob[Any], ...] = (
    CPUS,
    POLLING,
    RATIOS,
    MEMORY,
    TRANSPARENT_HUGEPAGES,
    ISOLATION,
    PCI_PASSTHROUGH,
    KERNEL_ARGS,
    NESTING,
    CPU_MODEL,
    POWER,
    KSM,
    STORAGE,
)
