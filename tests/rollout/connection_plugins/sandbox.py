"""A connection that keeps all commands inside a host's sandbox, so that `reboot` accepts it."""

DOCUMENTATION = """
name: sandbox
short_description: Run commands under the bubblewrap of tests.support.hosts
description: Modules get there through their interpreter, and this sends the rest after them.
author: The novatune maintainers
extends_documentation_fragment:
  - connection_pipelining
options:
  python:
    description: The sandbox's Python.
    vars:
      - name: ansible_python_interpreter
"""

import shlex  # noqa: E402
import subprocess  # noqa: E402

from ansible.plugins.connection import ConnectionBase  # noqa: E402

SHELL = "import os, sys; os.execv('/bin/sh', ['sh', '-c', sys.argv[1]])"


class Connection(ConnectionBase):
    transport = "sandbox"
    has_pipelining = True

    def _connect(self):
        self._connected = True
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        python = self.get_option("python")
        is_module = any(python in word for word in shlex.split(cmd))
        command = [python] if is_module else [python, "-S", "-c", SHELL, cmd]
        process = subprocess.run(command, input=in_data or b"", capture_output=True, check=False)
        return process.returncode, process.stdout, process.stderr

    def put_file(self, in_path, out_path):
        raise NotImplementedError("modules are piped")

    def fetch_file(self, in_path, out_path):
        raise NotImplementedError("nothing is fetched")

    def close(self):
        self._connected = False
