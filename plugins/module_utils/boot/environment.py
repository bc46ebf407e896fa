"""GRUB's environment block, which names the entry for one boot."""

from __future__ import annotations

import os

from ..host import Host, HostError
from . import durable, menu
from .trial_record import TOKEN_VARIABLE

# GRUB overwrites the block's sectors in place, which checksums and compression forbid.
# Its name for ext3 and ext4 is ext2.
_WRITABLE = ("ext2", "fat", "xfs")


class Environment:
    def __init__(self, host: Host, tools: str, block: str, grub_cfg: str) -> None:
        self._host = host
        self._tools = tools
        self._block = block
        self._grub_cfg = grub_cfg

    def obstacle(self) -> str | None:
        """Where GRUB cannot clear next_entry, the entry for one boot is booted for good."""
        files = self._host.files
        place = self._block if files.exists(self._block) else os.path.dirname(self._block)
        found = {}
        for target in ("abstraction", "fs"):
            result = self._host.run([f"{self._tools}-probe", f"--target={target}", place])
            if result.status:
                return f"{self._tools}-probe cannot tell what holds {place} ({result.complaint})"
            found[target] = " ".join(result.stdout.split())
        if found["abstraction"] or found["fs"] not in _WRITABLE:
            return f"GRUB cannot write {self._block} on {found['abstraction'] or found['fs']}"
        if "save_env next_entry" not in (files.text(self._grub_cfg) or ""):
            return f"{self._grub_cfg} does not clear next_entry"
        chosen = self._read().get("next_entry")
        if chosen and not menu.is_trial(chosen):
            return f"someone else has set next_entry={chosen} in {self._block}"
        return None

    def choose(self, entry_id: str, token: str) -> bool:
        """Return whether that was a change, as `clear` does."""
        wanted = {"next_entry": entry_id, TOKEN_VARIABLE: token}
        if wanted.items() <= self._read().items():
            return False
        self._edit("set", *(f"{name}={value}" for name, value in wanted.items()))
        return True

    def clear(self) -> bool:
        variables = self._read()
        names = [TOKEN_VARIABLE] if TOKEN_VARIABLE in variables else []
        if menu.is_trial(variables.get("next_entry", "")):
            names.append("next_entry")
        if names:
            self._edit("unset", *names)
        return bool(names)

    def _read(self) -> dict[str, str]:
        return menu.read_grubenv(self._host.files, self._block)

    def _edit(self, *words: str) -> None:
        if self._host.check_mode:
            return
        durable.flush_boot(self._host)
        result = self._host.run([f"{self._tools}-editenv", self._block, *words])
        if result.status:
            raise HostError(
                "boot-update-failed",
                f"{self._tools}-editenv failed: {result.complaint}. Mend {self._block} and run "
                "again.",
                changed=True,
            )
        durable.flush_boot(self._host)
