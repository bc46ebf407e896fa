"""Find a third party's plugin class by its name in the configuration."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from typing import Any

import stevedore

from .options import ConfigError

FILTERS = "nova.scheduler.external_scheduler.filters"
WEIGHERS = "nova.scheduler.external_scheduler.weighers"


def extend_path(folders: Sequence[str]) -> None:
    """Append, so that nothing there can shadow a package of Nova's."""
    new = [folder for folder in folders if folder not in sys.path]
    if new:
        sys.path.extend(new)
        importlib.invalidate_caches()
        for namespace in (FILTERS, WEIGHERS):
            stevedore.ExtensionManager.ENTRY_POINT_CACHE.pop(namespace, None)


def find(namespace: str, name: str) -> Any:
    """`name` is an entry point's, or MODULE:CLASS."""
    module, colon, attribute = name.partition(":")
    if colon:
        return getattr(importlib.import_module(module), attribute)
    errors: list[BaseException] = []
    manager = stevedore.NamedExtensionManager(
        namespace,
        [name],
        on_load_failure_callback=lambda _manager, _entry, error: errors.append(error),
    )
    if manager.extensions:
        return manager.extensions[0].plugin
    raise errors[0] if errors else ConfigError(f"there is no such entry point in {namespace}")
