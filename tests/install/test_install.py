"""Install as a user would, outside the checkout, and run the main job from there."""

import os
import shutil
import sys
import tarfile
from pathlib import PurePosixPath

import pytest

from tests.support import CHECKOUT, tool, write_tree
from tests.support.cloud import Cloud, ansible_tool, recap
from tests.support.commands import output_of
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import EXAMPLE

INSTALLED = "ansible_collections/novatune/compute"
PLUGIN = "roles/external_scheduler/files/novatune_scheduler"
SHIPPED = {"CHANGELOG.md", "CONTRIBUTING.md", "COPYING", "FILES.json", "MANIFEST.json", "README.md"}
SHIPPED |= {"docs", "inventory-example", "meta", "playbooks", "plugins", "roles", "scripts"}
# What work in a clone leaves behind.
LITTER = [
    ".cache/demo/hosts.yml",
    ".venv/dev/bin/python",
    ".pytest_cache/README.md",
    "inventory-example/state/plan.json",
    "inventory-example/state/report.html",
    "novatune-compute-0.0.1.tar.gz",
    "plugins/action/__pycache__/plan.cpython-311.pyc",
    f"{PLUGIN}/dist/novatune_scheduler-0.1.0-py3-none-any.whl",
]


def run(*command, cwd, **variables):
    return output_of(command, cwd=cwd, env={**os.environ, **variables})


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree, as a repository of its own."""
    root = tmp_path_factory.mktemp("clone")
    listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=CHECKOUT)
    files = (CHECKOUT / name for name in listed.split("\0"))
    write_tree(root, {str(f.relative_to(CHECKOUT)): f.read_bytes() for f in files if f.is_file()})
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "--all", "--force"], [*author, "commit", "-m", "All"]):
        run("git", *command, cwd=root, GIT_CONFIG_GLOBAL=os.devnull)
    write_tree(root, dict.fromkeys(LITTER, ""))
    return root


@pytest.fixture(scope="module")
def tarball(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    run(ansible_tool("ansible-galaxy"), "collection", "build", clone, cwd=folder)
    (path,) = folder.glob("*.tar.gz")
    return path


def install(source, folder):
    command = [ansible_tool("ansible-galaxy"), "collection", "install", "--offline", source]
    run(*command, cwd=folder.parent, ANSIBLE_COLLECTIONS_PATH=str(folder))
    return folder / INSTALLED


def test_the_tarball_holds_the_product_alone(tarball):
    with tarfile.open(tarball) as archive:
        names = archive.getnames()
    assert {PurePosixPath(name).parts[0] for name in names} == SHIPPED
    assert not set(names).intersection(LITTER)


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_the_main_job_runs_from_an_install(source, clone, tarball, tmp_path):
    cloud = Cloud.example(tmp_path / "cloud")
    cloud.collections = tmp_path / "collections"
    install(tarball if source == "tarball" else f"git+file://{clone}", cloud.collections)
    shutil.rmtree(cloud.root / "state/guests")
    host = FakeHost(tmp_path / "pin1", EXAMPLE["pin1"])
    host.programs.modprobe("kvm_amd")
    cloud.set("host_vars/pin1", **sandbox(host))
    cloud.set("hosts", **{"nova-scheduler": {"hosts": {"pin1": None}}})
    cloud.set("group_vars/all", novatune_external_scheduler=True)

    output = cloud.run("site", "--limit", "pin1", "-vv")
    assert f"{cloud.collections}/{INSTALLED}/roles/kernel_cmdline" in output
    assert recap(output, "changed") == {"pin1"}
    assert "hugepages=0:241,1:241" in host.next_boot
    assert "cpu_dedicated_set" in cloud.overlay("pin1")
    assert b"ExternalFilter" in cloud.files()["overlays/nova/nova-scheduler.conf"]
    assert b"<svg" in cloud.files()["state/report.html"]


def test_an_install_can_be_vendored_and_its_scheduler_plugin_installed(tarball, tmp_path):
    installed = install(tarball, tmp_path / "collections")
    (tmp_path / "repository/environments/kolla").mkdir(parents=True)
    run(sys.executable, installed / "scripts/vendor.py", "repository", cwd=tmp_path)
    assert (tmp_path / f"repository/environments/custom/collections/{INSTALLED}/roles").is_dir()

    pip = [tool("uv", "pip"), "--python", tool("dev", "python"), "--isolated", "install"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    run(
        *pip, *offline, "--no-cache-dir", "--target", tmp_path / "site", ".", cwd=installed / PLUGIN
    )
    (points,) = tmp_path.glob("site/novatune_scheduler-*.dist-info/entry_points.txt")
    assert "CpuLoadFilter = novatune_scheduler.cpu:CpuLoadFilter" in points.read_text()
    modules = [
        {path.name for path in (folder / "novatune_scheduler").glob("*.py")}
        for folder in (tmp_path / "site", CHECKOUT / PLUGIN / "src")
    ]
    assert modules[0] == modules[1]
