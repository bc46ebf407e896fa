"""What to commit and run after `configure`, for the tool in use."""

import posixpath
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from ..base.words import some
from ..planner.locations import Locations

_MOST_NAMED = 12


class Written(NamedTuple):
    paths: Sequence[str]
    hosts: Sequence[str]
    """Those whose Nova is concerned."""
    reboot: Sequence[str]


def next_steps(where: Locations, written: Written, inventories: Sequence[str]) -> list[str]:
    if not written.paths:
        return []
    overlays = [path for path in written.paths if path.startswith(where.overlay(""))]
    host_vars = [path for path in written.paths if path not in overlays]
    paths = written.paths
    if len(paths) > _MOST_NAMED:
        folders = (where.overlay(p.removeprefix(where.overlay("")).split("/")[0]) for p in overlays)
        paths = [*dict.fromkeys(folders), *([where.inventory("host_vars")] if host_vars else [])]
    paths = [*paths, where.state("survey"), where.state(".gitignore")]

    deploys: dict[str, list[str]] = {}
    # The rules go first, so that they have data when the scheduler starts and `verify` asks.
    if any(path.startswith(where.overlay("prometheus/")) for path in overlays):
        deploys["prometheus"] = []
    if written.hosts:
        few = len(written.hosts) <= _MOST_NAMED
        deploys["nova"] = ["--limit", ",".join(sorted(written.hosts))] if few else []

    if repository := where.osism_repository:
        heading = f"Next, on {where.config_host}. OSISM's next sync discards what is not pushed."
        commands = [
            ["cd", repository],
            ["git", "add", *(posixpath.relpath(path, repository) for path in paths)],
            ["git", "commit", "-m", "Tune the compute hosts"],
            ["git", "push"],
            *([["osism", "sync", "inventory"]] if host_vars else []),
            *(["osism", "apply", service, *limit] for service, limit in deploys.items()),
        ]
        lines = [heading, *(f"  {shlex.join(command)}" for command in commands)]
    else:
        kolla = ["kolla-ansible", "reconfigure", *(w for i in inventories for w in ("-i", i))]
        lines = ["Next, commit:", *(f"  {path}" for path in paths), "Then run:"]
        lines += [f"  {shlex.join([*kolla, '--tags', s, *limit])}" for s, limit in deploys.items()]
    if written.reboot:
        lines.append(
            f"These need `tune` and a reboot, as `rollout` does: {some(written.reboot, 10)}"
        )
    return lines
