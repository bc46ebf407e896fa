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

import contextlib
import os
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import file_batch, git_ignored, turns


def main() -> None:
    module = AnsibleModule(
        {"request": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True
    )
    request = file_batch.unpack(module.params["request"])
    with contextlib.ExitStack() as locks:
        rivals, outdated, unlocked = {}, [], None
        claim, readings = request.get("claim"), request.get("readings")
        try:
            if claim:
                rivals = turns.claim(locks.enter_context(turns.notes_on(claim["folder"])), claim)
            elif readings:
                notes = locks.enter_context(turns.notes_on(readings["folder"]))
                outdated = turns.outdated(notes, readings["hosts"])
            elif request.get("runs"):
                rivals = locks.enter_context(turns.notes_on(request["runs"])).get("runs", {})
        except OSError as error:
            unlocked = str(error)
        response = {"rivals": rivals, "outdated": outdated, "unlocked": unlocked}
        if not rivals:
            response |= _serve(request, set(outdated), module.check_mode)
    module.exit_json(response=file_batch.pack(response))


def _serve(request: dict[str, Any], outdated: set[str], check_mode: bool) -> dict[str, Any]:
    files = file_batch.read(request.get("read", ()))
    listed = {name: file_batch.list_tree(name, depth) for name, depth in request.get("list", ())}
    changes = [change for change in request.get("write", ()) if change["host"] not in outdated]
    written = file_batch.write(changes, check_mode)
    kept = [name for name in written["changed"] if check_mode or os.path.exists(name)]
    ignored = git_ignored.by_rule(request["clone"], kept) if request.get("clone") else {}
    has_links = any(file_batch.has_links(*asked) for asked in request.get("links", ()))
    return {
        "files": files,
        "listed": listed,
        "written": written,
        "ignored": ignored,
        "has_links": has_links,
    }


if __name__ == "__main__":
    main()
