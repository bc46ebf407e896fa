#!/usr/bin/env python3
"""Put this collection into an OSISM configuration repository, or upgrade it there."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
CUSTOM = "environments/custom"
TARGET = f"{CUSTOM}/collections/ansible_collections/novatune/compute"
# A clone has galaxy.yml, and an installed collection MANIFEST.json.
PARTS = ("docs", "meta", "playbooks", "plugins", "roles", "scripts")
FILES = ("CHANGELOG.md", "CONTRIBUTING.md", "COPYING", "MANIFEST.json", "README.md", "galaxy.yml")
MARK = "# Written by novatune.compute, so edits here are lost at the next upgrade."
# OSISM's own .gitignore drops every folder that is named roles.
_GITIGNORE = f"{MARK}\n!*\n__pycache__/\n"
_LITTER = shutil.ignore_patterns(".*", "__pycache__", "dist")
# OSISM hands these to every playbook in CUSTOM, and Ansible stops if one is missing.
_EXTRA_VARS = ("configuration.yml", "images.yml", "secrets.yml")

_REPOSITORY = "configuration_directory | default('/opt/configuration')"
# The container sees the repository read-only, so the files go through the manager.
_DEFAULTS = {
    "novatune_config_host": "groups['manager'] | first",
    "novatune_config_dir": f"{_REPOSITORY} ~ '/environments/kolla/files/overlays'",
    "novatune_inventory_dir": f"{_REPOSITORY} ~ '/inventory'",
    "novatune_state_dir": f"{_REPOSITORY} ~ '/novatune'",
}


def wrapper(playbook: str) -> str:
    """`hostvars` has no play's variables, which lets the inventory's own values win."""
    defaults = "".join(
        f"    {name}: >-\n      {{{{ hostvars[inventory_hostname].{name}\n"
        f"         | default({default}) }}}}\n"
        for name, default in _DEFAULTS.items()
    )
    return (
        f"---\n{MARK}\n- name: Run novatune.compute.{playbook}\n"
        f"  ansible.builtin.import_playbook: novatune.compute.{playbook}\n  vars:\n{defaults}"
    )


def vendor(repository: Path) -> None:
    if not (repository / "environments/kolla").is_dir():
        sys.exit(f"{repository} has no environments/kolla. Name an OSISM configuration repository.")
    custom = repository / CUSTOM
    wrappers = {
        custom / f"playbook-novatune-{path.stem.replace('_', '-')}.yml": wrapper(path.stem)
        for path in SOURCE.glob("playbooks/*.yml")
    }
    present = sorted(custom.glob("playbook-novatune-*.yml"))
    ours = [path for path in present if MARK.encode() in path.read_bytes()]
    for path in present:
        if path in wrappers and path not in ours:
            sys.exit(f"{path} is not one of our wrappers. Rename it, and run this again.")

    _copy_collection(repository / TARGET)
    for path in ours:
        if path not in wrappers:
            path.unlink()
    for path, text in wrappers.items():
        draft = path.with_name(f".{path.name}.new")
        draft.write_text(text)
        draft.replace(path)
    for path in (custom / name for name in _EXTRA_VARS):
        if not path.is_symlink() and not path.exists():
            path.write_text("---\n{}\n")
    _require_committable(repository, [TARGET, *(f"{CUSTOM}/{path.name}" for path in wrappers)])


def _require_committable(repository: Path, names: list[str]) -> None:
    """Our .gitignore cannot undo a rule for a folder above it, or for a wrapper."""
    if not shutil.which("git"):
        return
    command = ["git", "check-ignore", "--verbose", "--no-index", *names]
    output = subprocess.run(command, cwd=repository, capture_output=True, text=True, check=False)
    for line in output.stdout.splitlines():
        rule, _, name = line.rpartition("\t")
        if ":!" not in rule:
            sys.exit(
                f"Git ignores {name}, so the manager would lack it. Change the rule {rule} in "
                f"{repository}, and run this again."
            )


def _copy_collection(target: Path) -> None:
    """The old copy goes only once the new one is whole."""
    if target.is_symlink() or (target / ".git").exists():
        sys.exit(f"{target} is a link or a clone. Remove it, and run this again.")
    new, old = (target.with_name(f".compute.{suffix}") for suffix in ("new", "old"))
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    for part in PARTS:
        shutil.copytree(SOURCE / part, new / part, ignore=_LITTER)
    for name in FILES:
        if (SOURCE / name).exists():
            shutil.copy(SOURCE / name, new)
    (new / ".gitignore").write_text(_GITIGNORE)
    if target.exists():
        target.rename(old)
    new.rename(target)
    shutil.rmtree(old, ignore_errors=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="such as /opt/configuration")
    repository = parser.parse_args().repository
    try:
        vendor(repository)
    except OSError as error:
        sys.exit(f"{error}. Mend that, and run this again.")
    print(f"Commit and push {CUSTOM} in {repository}. Then, on the manager:")
    print("  osism apply configuration\n  osism apply novatune-survey//novatune-plan")


if __name__ == "__main__":
    main()
