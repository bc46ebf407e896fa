import logging
import time

import pytest

from tests.scheduler.support import cloud
from tests.scheduler.support.server import Server

# isort: split
from novatune_scheduler import process, refresher, runtime


class Scheduler(cloud.Scheduler):
    def refresh(self):
        runtime.SHARED.runtime.refresher.refresh_all()
        return self


@pytest.fixture(autouse=True)
def _isolated(caplog):
    caplog.set_level(logging.DEBUG, "novatune_scheduler")
    yield
    runtime.SHARED.reset()
    # The plugin turns its own bugs into warnings, which must not pass for the expected ones.
    texts = [record.getMessage().lower() for record in caplog.get_records("call")]
    assert not [text for text in texts if "unexpected error" in text or "to observe" in text]


@pytest.fixture
def servers():
    started = []

    def start(**options):
        started.append(Server(**options))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def prometheus(servers):
    return servers()


@pytest.fixture
def live(prometheus):
    """Make a scheduler with its background thread. Our weigher is alone, unless asked."""

    def make(options="", endpoints=None, stock_weighers=False, **choices):
        endpoints = prometheus.url if endpoints is None else endpoints
        text = f"endpoints = {endpoints}\n{options}"
        return Scheduler(text, stock_weighers=stock_weighers, **choices)

    return make


@pytest.fixture
def scheduler(live, monkeypatch):
    """Make a scheduler that has refreshed once, and does so again only when told to."""
    monkeypatch.setattr(refresher.Refresher, "start", lambda _self: None)

    def make(*arguments, **keywords):
        result = live(*arguments, **keywords)
        return result.refresh() if runtime.SHARED.runtime else result

    return make


@pytest.fixture
def skip_ahead(monkeypatch):
    """Move the plugin's clock."""
    steps = []
    monkeypatch.setattr(process, "now", lambda: time.monotonic() + sum(steps))
    return steps.append


@pytest.fixture
def warnings(caplog):
    def matching(text=""):
        ours = [r for r in caplog.records if r.name.startswith("novatune_scheduler")]
        lines = [record.getMessage() for record in ours if record.levelno >= logging.WARNING]
        return [line for line in lines if text in line]

    return matching
