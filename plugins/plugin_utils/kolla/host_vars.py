"""Our block in a host's host_vars.

A scheduler may also be a compute host, so the block has more than one writer. It holds one variable
to a line, and each writer changes its own lines alone.
"""

import json
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from ..base.findings import Findings
from . import block, netbox, variables
from .editor import Edit, split_or_refuse
from .variables import VariableFiles


class HostVars:
    def __init__(
        self, host: str, files: VariableFiles, names: Collection[str], findings: Findings
    ) -> None:
        """`names` are all the variables that this writer may have in the block."""
        self._host = host
        self._texts = texts = files.host_vars or {}
        self._variable_files = files
        self._names = names
        self._findings = findings
        self._files, self.file = variables.host_vars_files(host, texts)
        self._split = split_or_refuse(self.file, texts.get(self.file, ""), findings)
        self._lines = self._split.body.splitlines(keepends=True)
        self.old_body = "".join(filter(self._is_own, self._lines))

    @cached_property
    def operators(self) -> dict[str, tuple[str, Any]]:
        """The variables outside the block, each with the file that has the last word on it."""
        texts = {name: self._texts.get(name, "") for name in self._files}
        return variables.last_words(texts | {self.file: self._split.outside})

    def hidden(self, name: str) -> tuple[str, Any] | None:
        """Return what our block hides of the host's groups: a file, and the value there."""
        return self._variable_files.group_var(self._host, name)

    def edit(self, values: Mapping[str, object]) -> Edit:
        """The bodies of the edit are this writer's lines."""
        before = self._texts.get(self.file)
        if not values and not self.old_body:
            return Edit(self.file, before, before, "", "")
        body = "".join(f"{name}: {json.dumps(value)}\n" for name, value in values.items())
        # Lines keep their place, or two writers would swap theirs on every run.
        others = [line for line in self._lines if not self._is_own(line)]
        place = next((n for n, line in enumerate(self._lines) if self._is_own(line)), len(others))
        whole = "".join([*others[:place], body, *others[place:]])
        after = block.join(self._split.outside, whole)
        edit = Edit(self.file, before, after or None, self.old_body, body)
        if values:
            self._require_appended(whole, after)
        if values and not self._split.outside and self.file.count("/") == 1:
            devices = self._variable_files.netbox_hosts
            netbox.check_own_file(self._host, edit, devices, self._findings)
        return edit

    def _is_own(self, line: str) -> bool:
        return line.partition(":")[0] in self._names

    def _require_appended(self, body: str, after: str) -> None:
        old, ours, new = map(variables.read, (self._split.outside, body, after))
        if (
            old is None
            or ours is None
            or new is None
            or list(new) != list(old | ours)
            or self.file.endswith(".json")
        ):
            self._findings.refuse(
                "host-vars-unsupported",
                f"Our block cannot be appended to {self.file}, because that file is encrypted, is "
                "JSON, ends in `...` or is not valid YAML. Move it into a folder "
                f"host_vars/{self._host}/, where our block gets a file of its own.",
            )
