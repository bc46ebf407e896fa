"""A real nova-scheduler, with the volumes and the nova.conf that Kolla computed.

bubblewrap stands in for the container. A second file of options replaces the database, the message
bus and Placement, which are not here.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.openstack.monitoring import PASSWORD, wait_for
from tests.suites import bubblewrap
from tests.support import CHECKOUT, write_tree

VENV = "/var/lib/kolla/venv"
NOVA_ID = "42436"
FILES = ["--config-file=/etc/nova/nova.conf", "--config-file=/etc/nova/absent-services.conf"]
ABSENT_SERVICES = """\
[DEFAULT]
transport_url = fake:/
state_path = /tmp
[api_database]
connection = sqlite:////tmp/api.db
[database]
connection = sqlite:////tmp/cell.db
[oslo_concurrency]
lock_path = /tmp
[oslo_messaging_notifications]
transport_url = fake:/
[placement]
auth_type = none
endpoint_override = http://{placement}
"""


def container(deployment, root):
    """Return the command that runs a program as Nova's user, in a root with Kolla's volumes."""
    python, nova = Path(sys.executable).resolve(), CHECKOUT / ".venv/nova"
    scripts = ("bin/nova-scheduler", "bin/nova-manage", "pyvenv.cfg")
    write_tree(root, {f"{VENV}/{name}": (nova / name).read_bytes() for name in scripts})
    (root / f"{VENV[1:]}/bin/python").symlink_to(python)
    write_tree(root, {"/etc/passwd": f"nova:x:{NOVA_ID}:{NOVA_ID}::/nowhere:/bin/false\n"})
    write_tree(
        root, {"/etc/hosts": "127.0.0.1 localhost ctl1\n", "/etc/nsswitch.conf": "hosts: files\n"}
    )
    for folder in ("tmp", "volumes/kolla_logs/nova"):
        (root / folder).mkdir(parents=True)
        (root / folder).chmod(0o777)

    command = ["bwrap", "--die-with-parent", "--unshare-uts", "--hostname", "ctl1"]
    command += ["--bind", root, "/", "--dev", "/dev", "--ro-bind", "/proc", "/proc", "--chdir", "/"]
    for folder in dict.fromkeys(("/usr", "/bin", "/lib", "/lib64", sys.base_prefix)):
        (root / folder[1:]).mkdir(parents=True, exist_ok=True)
        command += ["--ro-bind-try", folder, folder]
    command += ["--ro-bind", nova / "lib", f"{VENV}/lib"]
    for volume in json.loads((deployment.output / "ctl1/volumes.json").read_text()):
        source, target, *mode = volume.split(":")
        # bubblewrap would make the folders on the way private.
        (root / target[1:]).parent.mkdir(parents=True, exist_ok=True)
        if source.startswith("/opt/novatune"):
            source = deployment.controller.files.path(source)
        elif not source.startswith("/"):
            source = root / "volumes" / source
        command += ["--ro-bind-try" if mode == ["ro"] else "--bind", source, target]
    if os.geteuid():
        return [*command, "--unshare-user", "--uid", NOVA_ID, "--gid", NOVA_ID]
    # Root can really become that user, which also tests the modes of our files.
    return [*command, "setpriv", f"--reuid={NOVA_ID}", f"--regid={NOVA_ID}", "--clear-groups"]


def test_both_workers_refresh_before_and_after_a_sighup(deployment, prometheus, tmp_path):
    if reason := bubblewrap():
        pytest.skip(reason)
    root = tmp_path / "root"
    write_tree(
        root, {"/etc/nova/absent-services.conf": ABSENT_SERVICES.format(placement=prometheus[0])}
    )
    shutil.copyfile(
        deployment.output / "ctl1/nova-scheduler/nova.conf", root / "etc/nova/nova.conf"
    )
    inside = [*container(deployment, root), f"{VENV}/bin/python"]
    environment = {"PATH": "/usr/bin:/bin"}
    for database in ("api_db", "db"):
        sync = [*inside, f"{VENV}/bin/nova-manage", *FILES, database, "sync"]
        subprocess.run(sync, env=environment, check=True)

    log_file = root / "volumes/kolla_logs/nova/nova-scheduler.log"

    def log():
        return log_file.read_text() if log_file.exists() else ""

    def refreshers(since=0):
        return set(
            re.findall(
                r"^\S+ \S+ (\d+) DEBUG novatune_scheduler.* refreshed", log()[since:], re.MULTILINE
            )
        )

    def status(pid, field):
        return re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]

    start = [*inside, f"{VENV}/bin/nova-scheduler", *FILES]
    process = subprocess.Popen(start, env=environment, start_new_session=True)
    try:
        wait_for(lambda: len(refreshers()) >= 2 or process.poll() is not None, explain=log)
        workers = refreshers()
        assert len(workers) == 2, log()
        (parent,) = {status(pid, "PPid") for pid in workers}
        assert {status(pid, "Uid") for pid in workers} == {str(os.geteuid() or NOVA_ID)}

        before = len(log())
        os.kill(int(parent), signal.SIGHUP)
        # This Nova answers it by forking new workers.
        wait_for(lambda: len(refreshers(before) - workers) == 2, explain=log)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert PASSWORD not in log()
