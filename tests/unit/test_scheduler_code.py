import os
import zipfile
from pathlib import Path

import pytest

from plugins.module_utils import scheduler_code
from plugins.module_utils.scheduler_code import FOLDER, checksum, installed, sync
from plugins.plugin_utils.glue.bundle import BundleError, gather
from plugins.plugin_utils.variables.fleet import FleetIntent
from tests.support import write_tree
from tests.support.hosts import FakeHost
from tests.support.machines import Machine

OLD, NEW = {"__init__.py": b"1"}, {"__init__.py": b"2", "sub/a.py": b"\xff"}
ENTRY_POINTS = "own-1.dist-info/entry_points.txt"


@pytest.fixture
def fake(tmp_path):
    fake = FakeHost(tmp_path, Machine({0: 8}, 1), None)
    sync(fake.host(), OLD, [])
    return fake


def test_new_code_gets_a_folder_that_all_can_read(fake):
    mask = os.umask(0o077)
    try:
        assert sync(fake.host(), NEW, []).changed
    finally:
        os.umask(mask)
    assert installed(fake.files) == [checksum(NEW)]
    paths = fake.files.path(FOLDER).rglob("*")
    assert {(path.is_dir(), path.stat().st_mode & 0o777) for path in paths} == {
        (True, 0o755),
        (False, 0o644),
    }
    assert not sync(fake.host(), NEW, []).changed


def test_a_plugin_conf_is_never_readable_by_all(fake, monkeypatch):
    monkeypatch.setattr(scheduler_code, "_NOVA_GID", os.getgid())
    modes, replace = [], os.replace

    def watched(source, target):
        if Path(source).read_bytes() == b"secret":
            modes.append(os.stat(source).st_mode & 0o777)
        replace(source, target)

    monkeypatch.setattr(os, "replace", watched)
    bundle = NEW | {"plugin.conf": b"secret"}
    sync(fake.host(), bundle, [])
    assert installed(fake.files) == [checksum(bundle)]
    assert modes == [0o640]


def test_a_damaged_version_does_not_count_and_is_mended(fake):
    fake.write({f"{FOLDER}/{checksum(OLD)}/__init__.py": "", f"{FOLDER}/{checksum(OLD)}/x.py": ""})
    assert installed(fake.files) == []
    assert sync(fake.host(), OLD, []).changed
    assert installed(fake.files) == [checksum(OLD)]


@pytest.mark.parametrize("bundle", [NEW, None])
@pytest.mark.parametrize(
    ("keep", "files"),
    [
        ([checksum(OLD)], {}),
        ([], {"/standins/docker-scheduler-mounts": f"/etc/kolla {FOLDER}/{checksum(OLD)} "}),
        ([], {"/standins/podman-scheduler-mounts": f"{FOLDER}/{checksum(OLD)} "}),
        ([], {"/standins/flags/docker-fails": ""}),
        ([], {"/etc/kolla/nova-scheduler/nova.conf": "weight_classes = novatune_scheduler.X"}),
    ],
)
def test_code_that_may_be_in_use_stays(fake, bundle, keep, files):
    fake.write(files)
    assert sync(fake.host(), bundle, keep).pending
    assert checksum(OLD) in installed(fake.files)


def test_the_last_version_takes_the_folder_along(fake):
    before = fake.state()
    assert sync(fake.host(check_mode=True), None, []).changed
    assert fake.state() == before
    outcome = sync(fake.host(), None, [])
    assert (outcome.changed, outcome.pending, fake.files.exists("/opt/novatune")) == (
        True,
        None,
        False,
    )


def test_the_bundle_has_the_operators_files_and_its_version_follows_them(tmp_path):
    write_tree(tmp_path, {"plugin.conf": "[global]", "site/other.py": "", "site/__pycache__/x": ""})
    write_tree(tmp_path, {"site/other-1.dist-info/entry_points.txt": ""})
    with zipfile.ZipFile(tmp_path / "own.whl", "w") as wheel:
        for name in ("own/__init__.py", ENTRY_POINTS, "../escape.py", "/escape.py"):
            wheel.writestr(name, "")
    intent = FleetIntent(
        external_scheduler_config_file=str(tmp_path / "plugin.conf"),
        external_scheduler_plugins=(str(tmp_path / "own.whl"), str(tmp_path / "site")),
    )
    bundle, plain = gather(intent), gather(FleetIntent())
    assert set(bundle) - set(plain) == {
        scheduler_code.CONFIG_FILE,
        "_site/own/__init__.py",
        f"_site/{ENTRY_POINTS}",
        "_site/other.py",
        "_site/other-1.dist-info/entry_points.txt",
    }
    assert bundle.version != plain.version


@pytest.mark.parametrize(
    ("name", "words"), [("absent.whl", "cannot be read"), (".", "no entry points")]
)
def test_a_plugin_that_would_not_load(tmp_path, name, words):
    with pytest.raises(BundleError, match=words):
        gather(FleetIntent(external_scheduler_plugins=(str(tmp_path / name),)))
