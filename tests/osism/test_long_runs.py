"""What the manual says of credentials and rollouts under OSISM, as far as no Nova is needed."""

import json
import os
import queue
import re
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

from tests.osism.manager import PATIENCE, in_background, plain, wait_until
from tests.osism.repository import OVERLAYS
from tests.support import CHECKOUT, write_tree

CAPACITY = ("apply", "novatune-capacity", "-e", "novatune_cloud=admin")


def printed(page, words):
    """Return the YAML example of a page that has these words."""
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (CHECKOUT / "docs" / page).read_text())
    (block,) = (block for block in blocks if words in block)
    return block


class Login(BaseHTTPRequestHandler):
    """Notes the password that it is sent, and refuses it once the test lets it."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.users.put(request["auth"]["identity"]["password"]["user"])
        self.server.may_answer.wait(PATIENCE)
        self.send_error(401)


@pytest.fixture
def login(manager):
    with ThreadingHTTPServer(("127.0.0.1", 0), Login) as server:
        server.users, server.may_answer = queue.Queue(), threading.Event()
        threading.Thread(target=server.serve_forever).start()
        auth = {"username": "admin", "project_name": "admin"}
        auth |= {"user_domain_name": "default", "project_domain_name": "default"}
        auth |= {"auth_url": f"http://127.0.0.1:{server.server_port}/v3"}
        clouds = yaml.safe_dump({"clouds": {"admin": {"auth": auth}}})
        try:
            manager.fetch({"environments/openstack/clouds.yml": clouds})
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()


def put_password(manager):
    secure = printed("guides/osism.md", "secure.yml").replace("PASSWORD", "hunter2")
    manager.clone.write({"environments/openstack/secure.yml": secure})


def test_the_password_is_asked_for_where_osism_keeps_it(manager, login):
    output = manager.osism(*CAPACITY, status=2)
    assert "secure.yml" in output
    assert "Traceback" not in output

    put_password(manager)
    login.may_answer.set()
    assert "hunter2" not in manager.osism(*CAPACITY, status=2)
    user = login.users.get_nowait()
    assert (user["name"], user["password"]) == ("admin", "hunter2")


def is_running(playbook):
    pattern = f"ansible-playbook .* playbook-{playbook}.yml"
    return subprocess.run(["pgrep", "-f", pattern], capture_output=True, check=False).stdout


def test_a_run_shows_its_progress_and_outlives_ctrl_c_and_a_revocation(manager, login, tmp_path):
    put_password(manager)
    log = tmp_path / "log"
    command = manager.command("osism", *CAPACITY, "-e", "__novatune_progress_seconds=0.2")
    with in_background(command, log) as client:
        login.users.get(timeout=PATIENCE)
        wait_until(lambda: len(re.findall(r"(?m)^hci1: .* \(\d+ s\)$", plain(log.read_text()))) > 2)
        os.killpg(client.pid, signal.SIGINT)
        task = wait_until(lambda: re.search(r"Task (\S+) continues running", log.read_text()))[1]

    manager.osism("apply", "novatune-plan", "--syntax-check")
    assert task in manager.osism("task", "list")
    manager.osism("task", "revoke", task)
    wait_until(lambda: task not in manager.osism("task", "list"))
    assert is_running("novatune-capacity")


class TestTheRolloutsCommands:
    """They call `osism` from inside a running `osism apply`."""

    @pytest.fixture(autouse=True)
    def _as_printed(self, manager):
        task = {"rollout_commands": {"step": "{{ step }}"}, "delegate_to": "mgr"}
        play = {"hosts": "hci1", "gather_facts": False, "tasks": [task]}
        action = Path(__file__).with_name("rollout_commands.py")
        manager.fetch(
            {
                "inventory/group_vars/compute.yml": printed("guides/rollout.md", "# OSISM"),
                "environments/custom/playbook-commands.yml": yaml.safe_dump([play]),
                f"environments/custom/action_plugins/{action.name}": action.read_text(),
            }
        )
        manager.clone.write({"novatune/survey/hci1.json": "{}"})

    def run(self, manager, step, status=0):
        return manager.osism("apply", "commands", "-e", f"step={step}", status=status)

    def test_the_deploy_pushes_waits_for_the_sync_and_fails_with_kolla(self, manager):
        tuned = {"inventory/host_vars/hci1.yml": b"tuned: yes", f"{OVERLAYS}/nova/hci1/a": b""}
        manager.clone.write(tuned)
        write_tree(manager.share, {"deploy-fails": ""})
        assert "deploy_command exited 1." in self.run(manager, "deploy", status=2)
        assert tuned.items() <= manager.pushed().items()

        (manager.share / "deploy-fails").unlink()
        manager.clone.write({"inventory/host_vars/hci1.yml": "tuned: again"})
        self.run(manager, "deploy")
        assert manager.deployed() == "deploy nova -e kolla_action=deploy --limit hci1"
        assert "tuned: again" in (manager.share / "deployed-inventory.yml").read_text()

    def test_the_check_changes_nothing_and_finds_a_push_that_would_be_refused(self, manager):
        manager.clone.commit()
        self.run(manager, "check")
        assert "novatune/survey/hci1.json" not in manager.pushed()

        manager.workstation.commit()
        manager.workstation.git("push", manager.root / "origin", "main")
        output = self.run(manager, "check", status=2)
        assert "[rejected]" in output
        assert "check_command exited 1." in output
