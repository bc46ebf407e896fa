"""Run the storage job on the machine that this runs on: only ever a sandbox or the guest.

Its argument is a JSON object with the layout, or with `withdraw`. With `die_at`, the process is
killed just before that command, given by its number or its program.
"""

import json
import os
import shutil
import signal
import subprocess
import sys

from plugins.module_utils.host import Completed, Host, HostError
from plugins.module_utils.storage import job
from plugins.module_utils.storage.build import Layout
from plugins.module_utils.storage.survey import read_storage
from plugins.module_utils.sysroot import Sysroot

MARKER = "/etc/novatune-test-host"


def main(die_at=None, check_mode=False, withdraw=False, **layout):
    calls = []

    def run(command):
        if die_at in (len(calls), command[0]):
            os.kill(os.getpid(), signal.SIGKILL)
        calls.append(" ".join(command))
        if not shutil.which(command[0]):
            return Completed(127, "", "not installed")
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        return Completed(process.returncode, process.stdout, process.stderr)

    host = Host(Sysroot(), run, lambda name: bool(shutil.which(name)), check_mode)
    try:
        outcome = job.withdraw(host, False) if withdraw else job.provide(host, Layout(**layout))
        result = {"code": None, **vars(outcome)}
    except HostError as error:
        result = {"code": error.code, "message": str(error), "changed": error.changed}
    return result | {"calls": calls, "survey": read_storage(host.files)._asdict()}


if __name__ == "__main__":
    if not os.path.exists(MARKER):
        sys.exit(f"This formats disks, and so runs only where {MARKER} exists.")
    print(json.dumps(main(**json.loads(sys.argv[1]))))
