"""The clients' part of nomad_autoscaler on several hosts, with scripts for Nomad and systemd."""

from tests.support.cloud import Cloud, recap
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import Machine

OURS = "/etc/nomad.d/zz-novatune.hcl"


def test_no_agent_is_restarted_after_one_has_failed(tmp_path):
    cloud, hosts = Cloud.example(tmp_path / "cloud"), {}
    for name in ("nomad1", "nomad2", "nomad3"):
        host = hosts[name] = FakeHost(tmp_path / name, Machine({0: 8}, 1), None)
        cloud.set(f"host_vars/{name}", **sandbox(host), novatune_nomad_node_class=name)
        fails = f"! grep -qs nomad2 {OURS}"
        scripts = {"nomad": "true", "systemctl": f'echo "$1" >>/standins/calls; {fails}'}
        host.write({"/etc/nomad.d/nomad.hcl": ""})
        for program, script in scripts.items():
            host.write({f"/standins/bin/{program}": f"#!/bin/sh\n{script}\n"})
            host.files.path(f"/standins/bin/{program}").chmod(0o755)

    output = cloud.run("nomad_autoscaler", "--tags", "clients", status=2)
    assert recap(output, "failed") == {"nomad2", "nomad3"}
    assert "since Nomad did not restart on nomad2" in output
    assert 'node_class = "nomad1"' in hosts["nomad1"].files.text(OURS)
    assert [host.take_calls() for host in hosts.values()] == [["restart"], ["restart"] * 2, []]
    assert [host.files.exists(OURS) for host in hosts.values()] == [True, False, False]
