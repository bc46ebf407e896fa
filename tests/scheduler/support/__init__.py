"""Import this before Nova: it picks eventlet or threads, and puts the plugin on the path."""

import os
import sys
from pathlib import Path

DISTRIBUTION = Path(__file__).parents[3] / "roles/external_scheduler/files/novatune_scheduler"
sys.path.insert(0, str(DISTRIBUTION / "src"))
# Nova 29 has only eventlet, and patches on import unless this is set.
_CHOSEN = "OS_NOVA_DISABLE_EVENTLET_PATCHING" in os.environ

from nova import monkey_patch  # noqa: E402

if hasattr(monkey_patch, "patch"):
    if monkey_patch.patch.__defaults__ and not _CHOSEN:
        monkey_patch.patch("threading")
    else:
        monkey_patch.patch()
