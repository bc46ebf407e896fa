import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from plugins.module_utils import file_batch
from tests.support.cloud import Cloud, ansible_tool, recap
from tests.support.machines import EXAMPLE


def converged(cloud):
    twin = Cloud.example(cloud.root.with_name("twin"))
    twin.run("configure")
    return twin.files("overlays")


@pytest.mark.one_release
def test_a_run_that_is_killed_or_out_of_room_and_then_two_at_once(cloud):
    before, expected = cloud.files("overlays"), converged(cloud)
    # The fourth call of the config host's Python is the one that writes the hosts' overlays.
    scripts = {
        "full": "ulimit -f 4",
        "killed": f"cd {cloud.root}; echo >> calls; [ $(wc -l < calls) = 4 ] && kill -9 $$",
    }
    for name, script in scripts.items():
        cloud.write({name: f'#!/bin/sh\n{script}\nexec {ansible_tool("python")} "$@"\n'})
        (cloud.root / name).chmod(0o755)
        cloud.run("configure", "-e", f"ansible_python_interpreter={cloud.root}/{name}", status=2)
        files = cloud.files("overlays")
        assert files.keys() == before.keys()
        assert all(data in (before[file], expected[file]) for file, data in files.items())
    assert files != before

    with ThreadPoolExecutor() as pool:
        limits = ("pinned,hci1", "plain,hyperconverged,ctl1")
        list(pool.map(lambda limit: cloud.run("configure", "--limit", limit), limits))
    assert cloud.files("overlays") == expected


def test_an_unreachable_host_keeps_its_files_and_fails_the_run(cloud, tmp_path):
    cloud.run("configure")
    before = cloud.files()
    EXAMPLE["plain2"].write(tmp_path / "plain2")
    cloud.set("group_vars/plain", novatune_reserved_cpus=8, novatune_sysroot=f"{tmp_path}/plain2")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ssh = {"ansible_host": "127.0.0.1", "ansible_port": closed.getsockname()[1]}
        options = {"ansible_connection": "ssh", "ansible_ssh_args": "-F /dev/null"}
        cloud.set("host_vars/plain1", **ssh, **options)
        output = cloud.run("site", "--limit", "plain", status=4)
    assert recap(output, "unreachable") == {"plain1"}
    theirs = [name for name in before if "plain1" in name]
    assert [cloud.files()[name] for name in theirs] == [before[name] for name in theirs]
    assert "reserved_host_cpus = 8" in cloud.overlay("plain2")


def test_a_run_that_is_piped_into_head_ends_and_does_its_work(cloud):
    # Unbuffered, the first line that finds the pipe closed is one of the plan's.
    script = 'PYTHONUNBUFFERED=1 timeout 120 "$@" 2>&1 | head -n 4; exit $PIPESTATUS'
    output = cloud.run("configure", through=["bash", "-c", script, "-"])
    assert "TASK" in output.splitlines()[-1]
    assert "cpu_dedicated_set" in cloud.overlay("pin1")


@pytest.mark.one_release
def test_a_misread_number_and_an_oversized_file_are_blamed_on_their_own_hosts(cloud):
    cloud.write({"host_vars/plain1.yml": "novatune_reserved_cpus: 010\n"})
    cloud.set("host_vars/plain2", novatune_reserved_cpus=8)
    for name in ("survey/pin1.json", "guests/pin3.json"):
        os.truncate(cloud.root / "state" / name, file_batch.MAX_BYTES + 1)
    output = cloud.run("plan", status=2)
    assert recap(output, "failed") == {"plain1", "pin1"}
    assert "plain1.yml:1 has 010" in output
    for host, name in (("pin1", "survey"), ("pin3", "guests")):
        said = str(cloud.plan["hosts"][host]["findings"])
        assert f"{name}/{host}.json cannot be read: it is larger than 64 MiB" in said
