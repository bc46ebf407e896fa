"""Move a guest and watch it arrive. Nothing is forced, aborted or asked for twice."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from ...module_utils.host import HostError
from .nova import Migration, Nova, Server, UnansweredError

_ARRIVAL = timedelta(minutes=1)
_UNCONFIRMED = "finished"
_MOVED = ("completed", "confirmed")
FAILED = ("error", "failed", "cancelled", "reverted")
OPEN = (
    *("accepted", "queued", "preparing", "running", "pre-migrating", "migrating", "post-migrating"),
    *(_UNCONFIRMED, "confirming", "reverting"),
)


@dataclass
class Mover:
    nova: Nova
    polls: Callable[[timedelta], Iterator[None]]
    """Yields at intervals, until that time is up."""
    timeout: timedelta
    timeout_variable: str
    _confirmed: set[str] = field(default_factory=set)

    def move(self, guest: Server, host: str, name: str, *, live: bool) -> bool:
        """Return False if Nova refused the host, which messages call `name`, and left the guest."""
        nova, uuid = self.nova, guest.id
        earlier = {migration.id for migration in nova.migrations(instance_uuid=uuid)}

        def ours() -> list[Migration]:
            return [m for m in nova.migrations(instance_uuid=uuid) if m.id not in earlier]

        try:
            nova.migrate(guest, host, live=live)
        except UnansweredError:
            # It may have arrived, so it is not sent again.
            if not any(ours() for _ in self.polls(_ARRIVAL)):
                raise
        for _ in self.polls(self.timeout):
            # The task state clears before a migration ends, so the record counts too.
            records, server = ours(), nova.server(uuid)
            if not server:
                return True
            if not records or server.task:
                continue
            status = records[0].status
            if status == _UNCONFIRMED:
                self.confirm(records[0])
            elif status in _MOVED and server.host != guest.host and server.status != "ERROR":
                return True
            elif status in (*_MOVED, *FAILED):
                if server.status == guest.status and not nova.began_to_move(server):
                    return False
                raise HostError(
                    "migration-failed",
                    f"The migration of {server.label} to {name} ended as {status}, and it is "
                    f"{server.status} on {server.host}. See both hosts' nova-compute.log.",
                )
        raise self.timed_out(guest.label)

    def confirm(self, migration: Migration) -> None:
        server = self.nova.server(migration.server)
        waits = server and server.status == "VERIFY_RESIZE" and not server.task
        if waits and migration.id not in self._confirmed:
            self._confirmed.add(migration.id)
            # The caller watches the record, and so sees whether it has arrived.
            with contextlib.suppress(UnansweredError):
                self.nova.confirm(migration.server)

    def timed_out(self, what: str) -> HostError:
        return HostError(
            "migration-failed",
            f"Nova is still busy with {what} after {self.timeout} ({self.timeout_variable}). "
            "Nothing was aborted.",
        )


def unconfirmed(nova: Nova, host: str) -> list[Migration]:
    """Such a move can still be reverted, which would bring the guest back."""
    found = nova.migrations(source_compute=host, status=_UNCONFIRMED)
    return [m for m in found if (s := nova.server(m.server)) and s.status == "VERIFY_RESIZE"]


def in_transit(nova: Nova, host: str) -> list[str]:
    """Records can stay open for ever, so one counts only while its server agrees."""
    uuids = {record.server for record in nova.migrations(host=host) if record.status in OPEN}
    servers = filter(None, map(nova.server, sorted(uuids)))
    return [s.id for s in servers if s.task or s.status == "VERIFY_RESIZE"]
