#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: config_files
short_description: Read and write the configuration repository in batches (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  request:
    description: The files to read and the changes to make, packed.
    type: str
    required: true
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import file_batch, git_ignored


def main() -> None:
    module = AnsibleModule(
        {"request": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True
    )
    request = file_batch.unpack(module.params["request"])
    files = file_batch.read(request.get("read", ()))
    listed = {name: file_batch.list_tree(name, depth) for name, depth in request.get("list", ())}
    written = file_batch.write(request.get("write", ()), module.check_mode)
    kept = [name for name in written["changed"] if module.check_mode or os.path.exists(name)]
    ignored = git_ignored.by_rule(request["clone"], kept) if request.get("clone") else {}
    response = {"files": files, "listed": listed, "written": written, "ignored": ignored}
    module.exit_json(changed=bool(written["changed"]), response=file_batch.pack(response))


if __name__ == "__main__":
    main()
