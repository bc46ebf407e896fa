"""A real vault, through the playbooks. The host's journal is a socket in its folder."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from plugins.module_utils.boot import record
from tests.support.cloud import Cloud
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import EXAMPLE

OPTIONS = ("--vault-password-file", "password", "--diff", "-vvv", "--limit", "pin1,plain1,plain2")
ARGS = ["a.inline=Qx1hush", "a.pulled=Qx2hush", "a.file=Qx3hush", "rd.iscsi.password=Qx4hush"]


def encrypted(text):
    return VaultLib().encrypt(text, VaultSecret(b"password")).decode()


def inline(text):
    return "!vault |\n" + "".join(f"    {line}\n" for line in encrypted(text).splitlines())


@contextmanager
def journal_of(fake, monkeypatch):
    """Yield a list that has the messages afterwards."""
    messages = []
    wrapper = fake.root.with_suffix(".python")
    bound = f"--dev /dev --bind {fake.root}/tmp/log /dev/log"
    wrapper.write_text(wrapper.read_text().replace("--dev /dev", bound))
    # A socket's whole path may be too long.
    monkeypatch.chdir(fake.root / "tmp")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as log, ThreadPoolExecutor() as pool:
        log.bind("log")
        pool.submit(lambda: messages.extend(iter(lambda: log.recv(1 << 16).decode(), "")))
        try:
            yield messages
        finally:
            log.sendto(b"", "log")


def test_a_secret_reaches_the_boot_entry_and_nothing_else(tmp_path, monkeypatch):
    cloud, fake = Cloud.example(tmp_path / "cloud"), FakeHost(tmp_path / "pin1", EXAMPLE["pin1"])
    EXAMPLE["plain1"].write(tmp_path / "plain1")
    EXAMPLE["plain2"].write(tmp_path / "plain2")
    cloud.set("group_vars/plain", novatune_sysroot=f"{tmp_path}/{{{{ inventory_hostname }}}}")
    pulling = "  - a.pulled={{ pulled }}\n  - '{{ whole.arg }}'\n  - iommu=pt\n"
    own = f"pulled: {inline('Qx2hush')}novatune_kernel_args:\n  - {inline(ARGS[0])}{pulling}"
    cloud.write(
        {
            "password": "password",
            "host_vars/pin1/host.yml": yaml.safe_dump(sandbox(fake)),
            "host_vars/pin1/args.yml": f"{own}  - {ARGS[3]}\n",
            "host_vars/pin1/whole.yml": encrypted(f"whole: {{arg: {ARGS[2]}}}"),
            "host_vars/plain1.yml": f"novatune_reserved_cpus: {inline('Qx5hush')}",
            "host_vars/plain2.yml": encrypted("novatune_kernel_args: [a.bad=Qx6$hush<&]"),
            "overlays/nova/pin1/nova-compute.conf": "[ironic]\npassword = Qx7hush\n",
        }
    )
    with journal_of(fake, monkeypatch) as journal:
        output = cloud.run("site", *OPTIONS, status=2)
        assert set(ARGS) <= set(fake.next_boot)
        assert {"a.file=********", "iommu=pt"} <= set(cloud.plan["hosts"]["pin1"]["kernel_args"])
        assert "novatune_reserved_cpus is ********" in output
        output += str(cloud.files("state"))

        cloud.write({"host_vars/pin1/whole.yml": encrypted("whole: {arg: a.file=Qx8hush}")})
        skip = ("-e", "novatune_verify_skip=placement", "--limit", "pin1")
        output += cloud.run("verify", *OPTIONS, *skip, status=2)
        assert b"a.file=********" in cloud.files("state")["verify.json"]
        cloud.write({"host_vars/pin1/args.yml": "{}"})
        output += cloud.run("tune", *OPTIONS, "--limit", "pin1")
    assert "-a.inline=********" in output
    assert any("kernel_cmdline" in line and "iommu=pt" in line for line in journal)
    everything = [*output.splitlines(), *journal, *map(str, cloud.files("state").values())]
    assert not [line[:2000] for line in everything if "hush" in line]
    assert fake.files.path(record.PATH).stat().st_mode & 0o777 == 0o600
