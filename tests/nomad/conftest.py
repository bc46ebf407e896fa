import shutil
import tempfile
from pathlib import Path

import pytest

from tests.nomad.support.agent import Agent


@pytest.fixture(scope="session")
def agent():
    # A short path, for the tasks' sockets.
    work = Path(tempfile.mkdtemp(prefix="nomad", dir="/tmp"))
    agent = Agent(work)
    try:
        agent.start()
        yield agent
    finally:
        agent.stop()
        print((work / "log").read_text()[-3000:])
        shutil.rmtree(work, ignore_errors=True)
