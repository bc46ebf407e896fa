"""Ask git which files a commit would leave out."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable


def by_rule(clone: str, paths: Iterable[str]) -> dict[str, list[str]]:
    """Name the ignored files by their rule, as FILE:LINE. Without git or a clone there are none."""
    inside = [path for path in paths if path.startswith(f"{clone}/")]
    if not inside:
        return {}
    try:
        output = subprocess.run(
            ["git", "check-ignore", "--verbose", "--stdin", "-z"],
            cwd=os.path.expanduser(clone),
            input=b"\0".join(os.fsencode(os.path.relpath(path, clone)) for path in inside),
            capture_output=True,
            timeout=60,
            check=False,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return {}
    fields = os.fsdecode(output).split("\0")
    ignored: dict[str, list[str]] = {}
    for start in range(0, len(fields) - 1, 4):
        file, line, pattern, path = fields[start : start + 4]
        if not pattern.startswith("!"):
            ignored.setdefault(f"{os.path.join(clone, file)}:{line}", []).append(path)
    return ignored
