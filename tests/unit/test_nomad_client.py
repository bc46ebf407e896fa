from pathlib import Path

import pytest

from plugins.module_utils.host import Completed, Host, HostError
from plugins.module_utils.nomad import client
from plugins.module_utils.sysroot import Sysroot
from tests.support import read_tree, write_tree

OURS = f"etc/nomad.d/{client.FILE}"


class Client:
    """Stands in for `nomad config validate` and systemd."""

    def __init__(self, root):
        self.root, self.calls, self.active, self.valid = root, [], True, True
        self.restart = lambda: 0
        write_tree(root, {"etc/nomad.d/nomad.hcl": "client {}\n", "etc/nomad.d/nomad.env": ""})

    def run(self, command):
        if command[0] == "nomad":
            self.calls.append([Path(path).name for path in command[3:] if Path(path).exists()])
            return Completed(int(not self.valid), "", "unexpected keys")
        if command[1] == "is-active":
            return Completed(int(not self.active), "", "")
        self.calls.append("restart")
        return Completed(self.restart(), "", "job failed")

    def configure(self, node_class, check_mode=False):
        self.calls = []
        host = Host(Sysroot(self.root), self.run, bool, check_mode)
        return client.configure(host, "/etc/nomad.d/", node_class, prometheus=False)

    @property
    def files(self):
        return read_tree(self.root)


@pytest.fixture
def nomad(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "SETTLE_SECONDS", 0)
    return Client(tmp_path)


def test_the_file_is_validated_written_kept_and_taken_away(nomad):
    before = nomad.files
    assert nomad.configure("pool", check_mode=True).changed
    assert (nomad.files, nomad.calls) == (before, [["nomad.hcl", client.FILE]])
    assert nomad.configure("pool").changed
    assert nomad.calls == [["nomad.hcl", client.FILE], "restart"]
    assert b'node_class = "pool"' in nomad.files[OURS]
    assert (nomad.configure("pool").changed, nomad.calls) == (False, [])
    assert nomad.configure("").changed
    assert (nomad.files, nomad.calls) == (before, [["nomad.hcl"], "restart"])
    assert not nomad.configure(None).changed


def test_a_stopped_agent_stays_stopped(nomad):
    nomad.active = False
    assert "not running" in nomad.configure("pool").pending
    assert (OURS in nomad.files, "restart" in nomad.calls) == (True, False)
    assert not nomad.configure("pool").changed


@pytest.mark.parametrize("exits_later", [False, True])
def test_a_failed_restart_restores_the_old_file(nomad, exits_later):
    nomad.configure("old")
    before = nomad.files

    def restart():
        nomad.active = nomad.files[OURS] == before[OURS]
        return int(not nomad.active and not exits_later)

    nomad.restart = restart
    with pytest.raises(HostError, match="it runs again"):
        nomad.configure("new")
    assert nomad.files == before


def test_an_interrupted_run_is_finished(nomad):
    def interrupt():
        raise KeyboardInterrupt

    nomad.restart = interrupt
    with pytest.raises(KeyboardInterrupt):
        nomad.configure("pool")
    nomad.restart = lambda: 0
    assert nomad.configure("pool").changed
    assert nomad.calls[-1] == "restart"
    assert not nomad.configure("pool").changed


@pytest.mark.parametrize(
    ("node_class", "files", "valid", "message"),
    [
        ('a"b', {}, True, "novatune_nomad_node_class is"),
        ("pool", {}, False, "unexpected keys"),
        ("pool", {"etc/nomad.d/zzz.json": '{"client": {"node_class": "x"}}'}, True, "overrides"),
    ],
)
def test_a_refusal_changes_nothing(nomad, node_class, files, valid, message):
    write_tree(nomad.root, files)
    before, nomad.valid = nomad.files, valid
    with pytest.raises(HostError, match=message):
        nomad.configure(node_class)
    assert (nomad.files, "restart" in nomad.calls) == (before, False)


def test_a_folder_without_configuration_is_the_wrong_one(nomad):
    (nomad.root / "etc/nomad.d/nomad.hcl").unlink()
    with pytest.raises(HostError, match="novatune_nomad_config_dir"):
        nomad.configure("pool")
