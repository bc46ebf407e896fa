"""scripts/vendor.py, and what git makes of its work."""

import shutil

import pytest

from scripts import vendor
from tests.osism.repository import Repository
from tests.support import read_tree, write_tree


@pytest.fixture
def repository(tmp_path):
    repository = Repository.new(tmp_path / "repository")
    repository.vendor()
    return repository


def custom(repository):
    return read_tree(repository.root / vendor.CUSTOM)


@pytest.mark.parametrize("more_rules", ["", "*.py\n*.j2\nfiles\ndocs/\n.*\n"])
def test_every_file_survives_a_commit_and_a_clone(repository, more_rules, tmp_path):
    repository.write({".git/info/exclude": more_rules})
    vendored = custom(repository)
    assert any("/roles/plan/" in name for name in vendored)
    write_tree(repository.root / vendor.TARGET, {"plugins/__pycache__/a.pyc": ""})
    repository.commit()
    assert custom(repository.clone(tmp_path / "clone")) == vendored


@pytest.mark.parametrize("rule", ["collections/", "ansible_collections", "playbook-*.yml"])
def test_a_rule_that_we_cannot_undo_is_named(repository, rule):
    repository.write({"environments/.gitignore": f"{rule}\n"})
    assert f"rule environments/.gitignore:1:{rule} in" in repository.vendor(status=1)
    repository.write({"environments/.gitignore": f"{rule}\n!{rule}\n"})
    repository.vendor()


def test_an_upgrade_takes_away_what_was_ours_and_nothing_else(repository):
    folder, target = (repository.root / name for name in (vendor.CUSTOM, vendor.TARGET))
    write_tree(folder, {"playbook-novatune-mine.yml": "theirs", "secrets.yml": "mine: 1"})
    expected = custom(repository)
    write_tree(folder, {"playbook-novatune-former.yml": vendor.MARK})
    write_tree(target, {"plugins/former.py": "", "meta/runtime.yml": ""})
    repository.vendor()
    assert custom(repository) == expected
    repository.vendor(target / "scripts/vendor.py")
    assert custom(repository) == expected


def test_what_the_command_refuses_it_leaves_alone(repository):
    write_tree(repository.root / vendor.CUSTOM, {"playbook-novatune-plan.yml": "theirs"})
    before = custom(repository)
    assert "not one of our wrappers" in repository.vendor(status=1)
    assert custom(repository) == before
    shutil.rmtree(repository.root / "environments/kolla")
    assert "Name an OSISM configuration repository" in repository.vendor(status=1)
