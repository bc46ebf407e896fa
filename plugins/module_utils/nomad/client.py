"""Give a Nomad client its class and telemetry, in a file of ours that Nomad has accepted."""

from __future__ import annotations

import re
import tempfile
import time
from pathlib import Path

from ..host import Host, HostError, Outcome

# Nomad merges a folder's files in the order of their names, and the last value wins.
FILE = "zz-novatune.hcl"
# Stands from the write to the restart, so that an interrupted run is finished.
_RESTART_DUE = "/run/novatune/nomad-restart-due"
# A unit of Type=simple is active at once, even if the agent is about to exit.
SETTLE_SECONDS = 3
_SETS_CLASS = re.compile(rb'(?m)^[^#/\n]*\bnode_class"?\s*[=:]')

_TEXT = """\
# Written by novatune.compute.nomad_autoscaler. Change its variables instead.
client {{
  node_class = "{node_class}"
}}

telemetry {{
  publish_allocation_metrics = true
  publish_node_metrics       = true
{prometheus}}}
"""


def configure(host: Host, folder: str, node_class: str | None, prometheus: bool) -> Outcome:
    """Without a class, our file is taken away."""
    files, path, outcome = host.files, f"{folder.rstrip('/')}/{FILE}", Outcome()
    before = files.read_bytes(path)
    after = _text(node_class, prometheus) if node_class else None
    outcome.record(path, before, after)
    if not outcome.changed and not files.exists(_RESTART_DUE):
        return outcome
    outcome.changed = True
    _validate(host, folder, after)
    if host.check_mode:
        return outcome

    # An agent that is stopped, as in an image being built, stays so.
    if _is_active(host):
        files.put(_RESTART_DUE, b"")
    files.put(path, after)
    if not files.exists(_RESTART_DUE):
        outcome.pending = "The unit nomad is not running. The file applies once it starts."
        return outcome
    complaint = _restart(host)
    if complaint:
        files.put(path, before)
        state = "IT IS STILL DOWN" if _restart(host) else "it runs again"
        raise HostError(
            "nomad-restart-failed",
            f"Nomad did not start with the new {path}: {complaint}. The old state was restored, "
            f"and {state}. See `journalctl -u nomad`.",
        )
    return outcome


def _text(node_class: str, prometheus: bool) -> bytes:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}", node_class):
        raise HostError(
            "variable-invalid",
            f"novatune_nomad_node_class is {node_class!r}: begin with a letter or digit, and use "
            "those and . _ - only.",
        )
    line = "  prometheus_metrics         = true\n" if prometheus else ""
    return _TEXT.format(node_class=node_class, prometheus=line).encode()


def _validate(host: Host, folder: str, ours: bytes | None) -> None:
    """Have Nomad judge the folder as it would be, while it is still as it was."""
    names = [n for n in host.files.entries(folder) if n.endswith((".hcl", ".json")) and n != FILE]
    # Nomad skips editors' leftovers.
    names = [name for name in names if not name.startswith(".#")]
    if not names:
        raise HostError(
            "nomad-config-invalid",
            f"{folder} holds no configuration of Nomad's. Set novatune_nomad_config_dir to the "
            "folder that the agent reads.",
        )
    paths = {name: host.files.path(f"{folder}/{name}") for name in names}
    for name in names:
        if ours and name > FILE and _SETS_CLASS.search(paths[name].read_bytes()):
            raise HostError(
                "nomad-config-invalid",
                f"{folder}/{name} sets node_class, and overrides {FILE}. Remove it there.",
            )
    with tempfile.TemporaryDirectory() as scratch:
        if ours:
            paths[FILE] = Path(scratch, FILE)
            paths[FILE].write_bytes(ours)
        result = host.run(["nomad", "config", "validate", *(str(paths[n]) for n in sorted(paths))])
    if result.status:
        raise HostError(
            "nomad-config-invalid",
            f"The configuration in {folder} does not pass `nomad config validate`: "
            f"{result.complaint}. Nothing was changed. Mend that and run again.",
        )


def _is_active(host: Host) -> bool:
    return host.run(["systemctl", "is-active", "--quiet", "nomad"]).status == 0


def _restart(host: Host) -> str | None:
    """Return what went wrong."""
    result = host.run(["systemctl", "restart", "nomad"])
    if result.status:
        return result.complaint
    time.sleep(SETTLE_SECONDS)
    if not _is_active(host):
        return "it exited at once"
    host.files.put(_RESTART_DUE, None)
    return None
