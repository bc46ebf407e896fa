"""The state of nested virtualisation, and what we and others have set for it."""

from __future__ import annotations

from typing import Any

from ..kvm import options
from ..sysroot import Sysroot


def read_nesting(files: Sysroot, vendor: str | None) -> dict[str, Any]:
    module = options.MODULES.get(vendor or "")
    settings = options.foreign_settings(files, module) if module else []
    ours = files.text(options.OUR_FILE)
    return {
        "running": options.running(files, module) if module else None,
        "own_option": "nested=0" not in ours if ours else None,
        "foreign_options": [
            {"place": setting.place, "text": setting.text, "enables": setting.enables}
            for setting in settings
        ],
    }
