"""Forks and signals, with a real nova-scheduler on SQLite."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.scheduler.support import DISTRIBUTION
from tests.scheduler.support.cloud import host, spec, wiring
from tests.scheduler.support.server import refusing, wait_for

BIN = Path(sys.executable).parent
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(DISTRIBUTION / "src")}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nova")
    file = folder / "nova.conf"
    with refusing() as placement:
        file.write_text(
            f"{wiring()}\n[DEFAULT]\ntransport_url = fake:/\ndebug = true\nstate_path = {folder}\n"
            "logging_default_format_string = %(process)d %(name)s %(message)s\n"
            "logging_context_format_string = %(process)d %(name)s %(message)s\n"
            f"[oslo_concurrency]\nlock_path = {folder}\n"
            f"[database]\nconnection = sqlite:///{folder}/main.db\n"
            f"[api_database]\nconnection = sqlite:///{folder}/api.db\n"
            f"[placement]\nauth_type = none\nendpoint_override = {placement}\n"
        )
        for command in (["api_db", "sync"], ["db", "sync", "--local_cell"]):
            arguments = [BIN / "nova-manage", "--config-file", file, *command]
            subprocess.run(arguments, check=True, capture_output=True, env=ENVIRONMENT)
        yield file


class Service:
    def __init__(self, base, folder, workers, options):
        file, self._log = folder / "more.conf", folder / "log"
        file.write_text(f"[scheduler]\nworkers = {workers}\n[external_scheduler]\n{options}\n")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [BIN / "nova-scheduler", "--config-file", base, "--config-file", file],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=ENVIRONMENT,
                start_new_session=True,
            )

    def log(self):
        text = self._log.read_text()
        assert self.process.poll() is None, text[-5000:]
        return text

    def wait(self, pattern, count):
        """Return the processes that log this from now on, once there are so many."""
        start = len(self.log())

        def pids():
            found = set(map(int, re.findall(rf"^(\d+) {pattern}", self.log()[start:], re.M)))
            return found if len(found) >= count else None

        return wait_for(pids, 90)

    def reload(self):
        """On SIGHUP, two workers read the cells again under eventlet, or are replaced."""
        wait_for(lambda: self.log().count("DB_Driver: join") == 2, 90)
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: len(re.findall("Found 0 cells|DB_Driver: join", self.log())) >= 5, 90)

    def refreshing(self, count):
        return self.wait("novatune_scheduler .*refreshed", count)


@pytest.fixture
def service(base, tmp_path):
    started = []

    def start(workers, options):
        started.append(Service(base, tmp_path, workers, options))
        return started[-1]

    yield start
    for each in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(each.process.pid, signal.SIGKILL)
        each.process.wait()


def test_workers_refresh_unasked_and_through_sighup_and_a_crash(prometheus, service):
    prometheus.load("a", 0.5)
    options = f"endpoints = {prometheus.url}\nusername = u\npassword = hunter2\n"
    nova = service(2, f"{options}refresh_interval = 0.1")
    workers = nova.refreshing(2)
    assert nova.process.pid not in workers

    nova.reload()
    workers = nova.refreshing(2)

    victim = workers.pop()
    os.kill(victim, signal.SIGKILL)
    wait_for(lambda: nova.refreshing(2) - workers - {victim})
    assert "hunter2" not in nova.log()
    assert "Traceback" not in nova.log()


def test_one_worker_refreshes_and_stops_while_prometheus_hangs(prometheus, service):
    prometheus.load("a", 0.5)
    nova = service(1, f"endpoints = {prometheus.url}\nrefresh_interval = 0.1\ntimeout = 3600")
    nova.refreshing(1)
    hung = threading.Event()
    prometheus.misbehave = lambda _handler: (hung.set(), prometheus.closing.wait())
    wait_for(hung.is_set)
    nova.process.terminate()
    wait_for(lambda: nova.process.poll() is not None, 90)
    assert nova.process.returncode == 0


def test_a_bad_option_stops_neither_the_start_nor_a_reload(service):
    nova = service(2, "timeout = soon\npassword = x$hunter2")
    nova.reload()
    assert "Disabled, so all hosts pass" in nova.log()
    assert "hunter2" not in nova.log()
    assert "Traceback" not in nova.log()


def test_loading_starts_no_thread_and_sends_nothing(prometheus, live):
    before = set(threading.enumerate())
    live()
    assert set(threading.enumerate()) <= before
    assert not prometheus.requests


def test_a_child_forked_in_mid_pass_schedules_and_refreshes(prometheus, live):
    prometheus.load("a", 0.1)
    plugin = live("refresh_interval = 0.05")
    wait_for(lambda: plugin.weights([host("a"), host("b")])["a"])
    with plugin.filter.runtime.cpu.forecasts.lock:
        pid = os.fork()
        if not pid:
            status = 1
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(30)
                if "eventlet" in sys.modules:
                    sys.modules["eventlet"].hubs.use_hub()  # As oslo.service does.
                wait_for(lambda: not plugin.passing([host("a")], spec()))
                status = 0
            finally:
                os._exit(status)
    prometheus.load("a", 0.95)
    assert os.waitpid(pid, 0)[1] == 0
