"""Compare the nova.conf that Kolla deployed with the merged overlays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ...module_utils.boot.cmdline import size_text
from ...module_utils.cpuset import to_text
from ...module_utils.hardware.deployed import PATH
from ..host import nova_options as nova
from ..host.state import HostState
from ..knobs.storage.moves import IMAGES_TYPE
from .checks import (
    DEPLOY,
    Cause,
    Check,
    drift,
    judged,
    unknown,
)
from .reading import Subject


def check_conf(host: Subject) -> Iterator[Check]:
    """With no intent too, since a block that was taken away runs on until the deploy."""
    planned = _values(host, host.planned)
    keys = [key for key in _keys(host) if planned[key] != "unset"]
    if host.live.survey.deployed is not None:
        keys, live = _differing(host) or keys, _values(host, host.running)
        yield judged("nova-conf", _text(planned, keys), _text(live, keys), pending(host))
    elif host.tuning.options and PATH in host.live.closed:
        yield unknown("nova-conf", _text(planned, keys), f"{PATH} cannot be read")
    elif host.tuning.options:
        yield judged("nova-conf", _text(planned, keys), f"there is no {PATH}", _undeployed(host))


def pending(host: Subject) -> Cause | None:
    """Why the deployed options are not the planned ones. None if they are, or are unknown."""
    if host.live.survey.deployed is None:
        return None if PATH in host.live.closed else _undeployed(host)
    keys = _differing(host)
    if not keys:
        return None
    # A block that was taken away may have taken its file, and so its time, along.
    if not host.tuning.edit.old_body or host.configured_at > (host.live.deployed_at or 0):
        return _undeployed(host)
    written = _values(host, host.plan.written or host.planned)
    if all(written[key] == _values(host, host.running)[key] for key in keys):
        return _undeployed(host)
    return drift(f"{PATH} is newer than the overlays, and departs from them. Deploy Nova.")


def _undeployed(host: Subject) -> Cause:
    edit = host.tuning.edit
    return DEPLOY if edit.old_body == edit.new_body else host.unconfigured


def _differing(host: Subject) -> list[str]:
    planned, live = _values(host, host.planned), _values(host, host.running)
    return [key for key in _keys(host) if planned[key] != live[key]]


def _keys(host: Subject) -> list[str]:
    """An option of the operator's that only Kolla can render is no part of the plan."""
    return [key for key in _values(host, host.planned) if key not in host.planned.unknown]


def _values(host: Subject, state: HostState) -> dict[str, str]:
    """Spell the options by what they mean to Nova."""
    pages = sorted(state.kept_pages.items())
    changed_reserve = state.reserved_mb != nova.DEFAULT_RESERVED_MEMORY_MB
    values = {
        nova.DEDICATED_SET[1]: to_text(state.dedicated),
        nova.SHARED_SET[1]: to_text(state.shared),
        nova.PIN_SET[1]: to_text(state.legacy),
        nova.RESERVED_CPUS[1]: str(state.reserved_cpus or ""),
        nova.RESERVED_MEMORY[1]: str(state.reserved_mb) if changed_reserve else "",
        nova.RESERVED_PAGES[1]: ", ".join(
            f"{count} x {size_text(size)} on node {node}" for (node, size), count in pages
        ),
    }
    if IMAGES_TYPE in host.tuning.options:
        values[IMAGES_TYPE[1]] = state.merged.get(*IMAGES_TYPE).value or ""
    return {
        key: "unreadable" if key in state.unknown else value or "unset"
        for key, value in values.items()
    }


def _text(values: Mapping[str, str], keys: Iterable[str]) -> str:
    return "; ".join(f"{key} = {values[key]}" for key in keys) or "Nova's defaults"
