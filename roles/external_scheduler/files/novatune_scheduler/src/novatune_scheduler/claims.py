"""One guest's claim in Placement, through the scheduler's own client."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

MEMORY = "MEMORY_MB"


@dataclass(frozen=True)
class Claim:
    context: Any
    client: Any
    consumer: str
    providers: Collection[str]

    def inventory(self, provider: str) -> Any:
        return self._get(f"/resource_providers/{provider}/inventories/{MEMORY}")

    def used_mb(self, provider: str) -> int:
        return int(self._get(f"/resource_providers/{provider}/usages")["usages"][MEMORY])

    def held(self) -> Any:
        """A guest that is being evacuated holds its old host too."""
        return self.client.get_allocs_for_consumer(self.context, self.consumer)["allocations"]

    def restore(self, former: Any) -> None:
        now = self.client.get_allocs_for_consumer(self.context, self.consumer)
        if not self.client.put_allocations(
            self.context, self.consumer, now | {"allocations": former}
        ):
            raise RuntimeError(f"Placement did not take back the claim of {self.consumer}")

    def _get(self, path: str) -> Any:
        reply = self.client.get(path, global_request_id=self.context.global_id)
        reply.raise_for_status()
        return reply.json()
