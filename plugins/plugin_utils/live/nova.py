"""Compare the nova.conf that Kolla deployed with the merged overlays."""

from collections.abc import Iterable, Iterator

from ...module_utils.hardware.deployed import PATH
from ...module_utils.parameters import OPTIONS, Parameter
from ..host.nova_options import DEFAULTS
from ..host.state import HostState
from .checks import (
    DEPLOY,
    Cause,
    Check,
    drift,
    judged,
    unknown,
)
from .subject import Subject


def check_conf(host: Subject) -> Iterator[Check]:
    """With no intent too, since a block that was taken away runs on until the deploy."""
    planned = host.planned
    shown = [row for row in OPTIONS if planned.values[row] != DEFAULTS[row]]
    if host.live.survey.deployed is not None and PATH not in host.live.closed:
        shown = _differing(host) or shown
        yield judged("nova-conf", _text(planned, shown), _text(host.running, shown), pending(host))
    elif host.tuning.options and PATH in host.live.closed:
        yield unknown("nova-conf", _text(planned, shown), f"{PATH} cannot be read")
    elif host.tuning.options:
        yield judged("nova-conf", _text(planned, shown), f"there is no {PATH}", _undeployed(host))


def pending(host: Subject) -> Cause | None:
    """Why the deployed options are not the planned ones. None if they are, or are unknown."""
    if PATH in host.live.closed:
        return None
    if host.live.survey.deployed is None:
        return _undeployed(host)
    differing = _differing(host)
    if not differing:
        return None
    # A block that was taken away may have taken its file, and so its time, along.
    if not host.tuning.edit.old_body or host.configured_at > (host.live.deployed_at or 0):
        return _undeployed(host)
    written = host.plan.written or host.planned
    if all(_value(written, row) == _value(host.running, row) for row in differing):
        return _undeployed(host)
    return drift(
        f"{PATH} is newer than the overlays, and has other values than they do. Deploy Nova."
    )


def _undeployed(host: Subject) -> Cause:
    edit = host.tuning.edit
    return DEPLOY if edit.old_body == edit.new_body else host.unconfigured


def _differing(host: Subject) -> list[Parameter]:
    return host.planned.undeployed(host.running, host.tuning.options)


def _text(state: HostState, options: Iterable[Parameter]) -> str:
    return "; ".join(f"{row.name} = {_value(state, row)}" for row in options) or "Nova's defaults"


def _value(state: HostState, option: Parameter) -> str:
    is_unset = option not in state.unknown and state.values[option] == DEFAULTS[option]
    return "unset" if is_unset else state.spelt(option)
