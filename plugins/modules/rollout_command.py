#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: rollout_command
short_description: Run a command without logging it (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  request:
    description: The command's words, packed.
    type: str
    required: true
"""

import subprocess
import tempfile
from functools import partial

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import file_batch


def main() -> None:
    module = AnsibleModule({"request": {"type": "str", "required": True, "no_log": True}})
    command = file_batch.unpack(module.params["request"])
    # Files, since a child that the command leaves running would keep a pipe open.
    spool = partial(tempfile.TemporaryFile, "w+", errors="replace")
    with spool() as stdout, spool() as stderr:
        status = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        stdout.seek(0)
        stderr.seek(0)
        response = [status, stdout.read(), stderr.read()]
    module.exit_json(changed=True, response=file_batch.pack(response))


if __name__ == "__main__":
    main()
