"""What libvirt on a host has said of CPU models, checked and typed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from .saved import count, typed, words

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class CpuModels:
    virt_type: str
    modes: tuple[str, ...]
    listed_flags: str
    runs: Mapping[str, int]
    """The models that QEMU runs in full, each with its worth: more is better."""
    lacks: Mapping[str, str]
    """By model. For one that runs, these are flags that libvirt lists and QEMU leaves out."""
    svm: Mapping[str, str]
    """By model, the flags that it would lack if KVM did not let guests virtualise."""

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset(self.listed_flags.split())

    @property
    def names(self) -> list[str]:
        return list({**self.runs, **self.lacks})

    def spelt(self, model: str) -> str | None:
        """Nova takes a name in any case. None if libvirt and QEMU do not both know it."""
        if model in self.runs or model in self.lacks:
            return model
        return next((name for name in self.names if name.lower() == model.lower()), None)

    def lacking(self, model: str) -> frozenset[str]:
        return frozenset(self.lacks.get(model, "").split())

    def worth(self, model: str) -> int | None:
        return self.runs.get(self.spelt(model) or "")


def best_model(hosts: Iterable[CpuModels]) -> str | None:
    """The best that all of them run. Of two names for one model, older libvirts know the plain."""
    common: dict[str, int] | None = None
    for host in hosts:
        so_far = host.runs if common is None else common
        common = {name: min(n, host.runs[name]) for name, n in so_far.items() if name in host.runs}
    ranked = ((n, not _is_versioned(name), name) for name, n in (common or {}).items() if n)
    return max(ranked, default=(None,))[-1]


def _is_versioned(name: str) -> bool:
    return name.rpartition("-v")[2].isdigit()


def load_cpu_models(survey: Mapping[str, Any]) -> CpuModels | str:
    """A text says why they are unknown."""
    saved = survey.get("cpu_models", {"unknown": "the survey did not ask it"})
    if "unknown" in saved:
        return str(saved["unknown"])
    return CpuModels(
        typed(saved["virt_type"], str),
        words(saved["modes"]),
        typed(saved["flags"], str),
        _by_model(saved["runs"], count),
        _by_model(saved["lacks"], str),
        _by_model(saved["svm"], str),
    )


def _by_model(saved: Mapping[str, Any], convert: Callable[[Any], T]) -> dict[str, T]:
    return {name: convert(value) for names, value in saved.items() for name in names.split()}
