"""The client against a real Prometheus. The collection's rules have tests of their own."""

import re
import shutil
import subprocess

import pytest

from tests.scheduler.support.cloud import host
from tests.scheduler.support.server import wait_for

# isort: split
from novatune_scheduler.cpu_samples import RAW_SAMPLED
from novatune_scheduler.vectors import UNAME

pytestmark = pytest.mark.skipif(not shutil.which("prometheus"), reason="prometheus not found")

# bcrypt of "secret", at the lowest cost.
HASH = "$2b$04$YgrLf2mxRF0QpFSHe3jhnuo2NQtCdJ6FI8xpN1P3oA40VuP96inGO"
HOT = 'label_replace(vector(90), "instance", "hot:9100", "", "")'


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    (folder / "prometheus.yml").write_text("scrape_configs: []\n")
    (folder / "web.yml").write_text(f"basic_auth_users: {{admin: '{HASH}'}}\n")
    log = folder / "log"
    command = [
        "prometheus",
        "--config.file=prometheus.yml",
        "--web.config.file=web.yml",
        "--web.listen-address=127.0.0.1:0",
        "--storage.tsdb.path=data",
    ]
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, stderr=file) as server:
        try:
            wait_for(lambda: "ready to receive web requests" in log.read_text())
            yield "http://" + re.search(r'Listening on".* address=(\S+)', log.read_text())[1]
        finally:
            server.kill()


@pytest.fixture
def passing(url, scheduler):
    def with_filter(query, password="secret"):
        options = (
            f"username = admin\npassword = {password}\nenabled_filters =\nenabled_weighers =\n"
            "promql_filters = heat\n"
            f"[external_scheduler_filter_heat]\nmaximum = 50\nquery = {query}"
        )
        return scheduler(options, endpoints=url).passing([host("hot"), host("cold")])

    return with_filter


@pytest.mark.parametrize(
    "query",
    [HOT, HOT + " " * 3000 + "+ 1", f"{HOT} or ({RAW_SAMPLED}) or {UNAME}"],
    ids=["get", "post", "our own queries parse"],
)
def test_an_expression_filters(passing, query):
    assert passing(query) == ["cold"]


@pytest.mark.parametrize(
    ("query", "password", "cause"),
    [
        (HOT, "wrong", "HTTP 401"),
        ("rate(", "secret", "parse error"),
        ("1", "secret", "not an instant vector"),
        (f"{HOT} * 0 / 0", "secret", "NaN"),
    ],
)
def test_it_fails_open(passing, warnings, query, password, cause):
    assert passing(query, password) == ["hot", "cold"]
    assert warnings(cause)
