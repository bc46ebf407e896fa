"""Notice others who move guests. Nova's own records show them, so no lock is ever left behind."""

from collections.abc import Callable, Collection, Iterable, Mapping

from ...cloud import mark
from ...cloud.moves import OPEN
from ...cloud.nova import Migration, Nova, Service

_WHOSE = "That may be the work of another rebalance, or of a rollout."


def rollout(services: Mapping[str, Service], is_dead: Callable[[str], bool]) -> str | None:
    for service in services.values():
        left = mark.on(service)
        if left and left.failure is None and not is_dead(left.run):
            return (
                f"A rollout has {service.host} at the step {left.step} (run {left.run}). If that "
                "run has died, resume it."
            )
    return None


def migration(nova: Nova, records: Iterable[Migration], known: Collection[str]) -> str | None:
    """A live migration that is under way, or that is not among the `known` ones."""
    for record in records:
        if record.kind != "live-migration":
            continue
        # Records can stay open for ever, so one counts only while its guest agrees.
        if record.status in OPEN and (server := nova.server(record.server)) and server.task:
            return f"Nova is moving {server.label}. {_WHOSE}"
        if record.id not in known:
            return f"Someone else has just asked to move the guest {record.server}. {_WHOSE}"
    return None
