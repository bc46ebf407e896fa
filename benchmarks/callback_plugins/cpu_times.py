"""Note the CPU time that a playbook has used at the start of each task, in all its processes."""

import json
import multiprocessing
import os
from typing import Any

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0

    def v2_playbook_on_play_start(self, _play: Any) -> None:
        _note(None)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        _note(task.name)


def _note(task: str | None) -> None:
    # A worker's time counts only once it has been waited for.
    for worker in multiprocessing.active_children():
        worker.join(5)
    with open("cpu_times", "a") as file:
        print(json.dumps([task, sum(os.times()[:4])]), file=file)
