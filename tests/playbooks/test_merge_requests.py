"""The jobs of the guide, with their own commands, in a fresh clone of a small repository."""

import os
import re
import shutil
from dataclasses import replace

import pytest
import yaml

from plugins.plugin_utils.host.surveys import dump
from tests.support import CHECKOUT, write_tree
from tests.support.cloud import Cloud, ansible_tool
from tests.support.commands import output_of
from tests.support.guests import Domain
from tests.support.machines import Machine

pytestmark = pytest.mark.one_release

GUIDE = (CHECKOUT / "docs/guides/merge-requests.md").read_text()
GITHUB, GITLAB = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", GUIDE))
INTENT = "novatune_guests_max_age: unlimited\nnovatune_dedicated_percent: 50\n"
MACHINE = Machine({0: 32, 1: 32}, 4)


def github():
    *steps, upload = GITHUB["jobs"]["plan"]["steps"]
    assert upload["if"] == "always()"
    return [step["run"] for step in steps if "run" in step], upload["with"]["path"]


def gitlab():
    job = GITLAB["novatune"]
    assert job["artifacts"]["when"] == "always"
    return job["script"], *job["artifacts"]["paths"]


def commit(folder):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "--all"], [*identity, "commit", "--allow-empty", "-m", "."]):
        output_of(["git", "-c", "commit.gpgsign=false", *command], cwd=folder)


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    """As `configure` leaves it: cmp1 is written, and cmp2 is staged."""
    collection = tmp_path_factory.mktemp("collection")
    for name in ("meta", "playbooks", "plugins", "roles"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / name, collection / name, ignore=ignore)
    for name in ("galaxy.yml", "README.md", "COPYING"):
        shutil.copy(CHECKOUT / name, collection)
    commit(collection)

    cloud = Cloud(tmp_path_factory.mktemp("repository"))
    wanted = {"collections": [{"name": collection.as_uri(), "type": "git"}]}
    files = {
        "multinode": "[compute]\ncmp1\ncmp2\n[nova-scheduler]\nctl1\n",
        "group_vars/compute.yml": INTENT,
        "config/nova.conf": "[DEFAULT]\n",
        "requirements.yml": yaml.safe_dump(wanted),
    }
    for host, guests in (("cmp1", ()), ("cmp2", (Domain(),))):
        files[f"novatune/survey/{host}.json"] = dump(MACHINE.survey())
        files[f"novatune/guests/{host}.json"] = replace(MACHINE, guests=guests).saved_guests()
    cloud.write(files)
    output = cloud.run("configure", "-e", "novatune_config_dir=config", inventory="multinode")
    assert "1 planned, 1 staged" in output
    commit(cloud.root)
    return cloud.root


def run_job(job, repository, folder, changes, status):
    clone = folder / "clone"
    output_of(["git", "clone", str(repository), str(clone)])
    assert not (clone / "novatune/guests").exists()
    write_tree(clone, changes)
    (install, *commands), artifact = job()
    # This one needs the network, and the tests' own Ansible stands in for its result.
    assert install == "pip install 'ansible-core>=2.18'"
    environment = {
        "PATH": f"{os.path.dirname(ansible_tool('ansible-playbook'))}:{os.environ['PATH']}",
        "HOME": str(folder),
        "ANSIBLE_REMOTE_TMP": str(folder / "tmp"),
        "LANG": "C.UTF-8",
    }
    script = ["bash", "-ec", "\n".join(commands)]
    output = output_of(script, cwd=clone, env=environment, status=status)
    modified = output_of(["git", "status", "--porcelain"], cwd=clone).split()[1::2]
    assert modified == list(changes)
    return output, (clone / artifact).read_text()


def test_what_configure_has_left_passes(configured, tmp_path):
    output, report = run_job(github, configured, tmp_path, {}, 0)
    assert "+++ nova/cmp2/nova-compute.conf (staged, not written)" in output
    assert "plan-stale" not in report


def test_changed_variables_fail_with_their_diff_and_keep_the_report(configured, tmp_path):
    changes = {"group_vars/compute.yml": INTENT.replace("50", "100")}
    output, report = run_job(gitlab, configured, tmp_path, changes, 2)
    shown = re.findall(r"(?s):\n\n```\n(.*?)```", GUIDE)
    assert len(shown) == 2
    assert all(text in output for text in shown), output
    assert "plan-stale" in report
