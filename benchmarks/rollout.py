"""Time a host's way through the playbook `rollout`, in a small cloud and in a large one."""

import argparse
import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import yaml

from benchmarks.api import Api, served
from plugins.module_utils.guests.census import take_census
from plugins.module_utils.hardware.survey import take_survey
from plugins.module_utils.host import copied_host
from plugins.plugin_utils.host import guests, surveys
from plugins.plugin_utils.verbs.rollout.schedule import MOST_SHARED_WRITES
from tests.support import CHECKOUT, live, tool, write_tree
from tests.support.guests import VOLUME, Domain, guest_files
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import Machine

TARGET_GROWTH = 1.5
MACHINE = Machine({0: 128, 1: 128}, 16)
GUESTS = 10
RESERVED_MB = 16384
CHANGE = {"novatune_reserved_memory_mb": RESERVED_MB, "novatune_transparent_hugepages": "never"}

_REBOOT_ASKED = "/standins/reboot-asked"
_BOOT_ID = "/proc/sys/kernel/random/boot_id"
_SHARED = "the schedulers' and Prometheus's files"
_PARTS = {
    "Check that the guests can move, and disable the hosts": "the check before the drain",
    "Move the guests away": "the drain",
    "Write the overlays of nova-scheduler": _SHARED,
    "Write the rules for Prometheus": _SHARED,
}


def residents(size: int) -> dict[str, list[Domain]]:
    return {
        f"cmp{host:05}": [Domain(host * GUESTS + n, f"app-{host}-{n}") for n in range(GUESTS)]
        for host in range(size)
    }


class Site:
    """Every host is due. One gets its folder when the rollout may first reach it."""

    def __init__(self, root: Path, size: int) -> None:
        self.root, self.api = root, Api(MACHINE, residents(size))
        self.api.on_move = self._move
        self.fakes: dict[str, FakeHost] = {}
        # The third host is surveyed, and then finds the stop file.
        self.sample = list(self.api.guests)[:2]
        model, *_ = map(self._fake, list(self.api.guests)[:3])
        survey, census = take_survey(model.files), take_census(copied_host(model.files))
        for host, domains in self.api.guests.items():
            listed = json.loads(replace(Machine({0: 1}, 1), guests=tuple(domains)).saved_guests())
            own = census | {"guests": listed["guests"]}
            files = {
                f"state/survey/{host}.json": surveys.dump(survey | {"hostname": host}),
                f"state/guests/{host}.json": guests.dump(own, datetime.now(UTC)),
            }
            write_tree(root, files)
        self._write_inventory()

    def _fake(self, host: str) -> FakeHost:
        if host not in self.fakes:
            machine = replace(MACHINE, guests=tuple(self.api.guests[host]))
            fake = self.fakes[host] = FakeHost(self.root / "hosts" / host, machine)
            fake.write({"/proc/sys/kernel/hostname": host, "/etc/os-release": "ID=debian\n"})
            fake.write({"/standins/reboot": f"#!/bin/sh\n: > {_REBOOT_ASKED}\n"})
            fake.files.path("/standins/reboot").chmod(0o755)
            fake.set("libvirt-in-docker")
            (fake.root / "standins/docker-domains").symlink_to(f"..{VOLUME}")
            self._boot(fake)
            live.deploy(fake, "")
            sandbox(fake)
        return self.fakes[host]

    def _write_inventory(self) -> None:
        asked = f"{self.root}/deploy-$NOVATUNE_HOST"
        deploy = f"touch {asked}; while [ -e {asked} ]; do sleep 1; done"
        last, stop = self.sample[-1], f"{self.root}/state/rollout.stop"
        hosts = {
            host: {"ansible_python_interpreter": f"{self.root}/hosts/{host}.python"}
            for host in self.api.guests
        }
        own = {"ansible_connection": "sandbox", "ansible_remote_tmp": "/tmp"}
        everywhere = {
            "ansible_become": False,
            "novatune_config_dir": "{{ inventory_dir }}/overlays",
            "novatune_state_dir": "{{ inventory_dir }}/state",
            "novatune_cloud": "standin",
            "novatune_allow_reboot": True,
            "novatune_rollout_reboot_command": "/standins/reboot now",
            "novatune_rollout_deploy_command": deploy,
            "novatune_rollout_after_command": f"[ $NOVATUNE_HOST != {last} ] || touch {stop}",
            "novatune_rollout_verify_timeout": "1s",
        }
        # The playbook's first play surveys each host. Here the saved surveys stand in for that.
        plays = yaml.safe_load((CHECKOUT / "playbooks/rollout.yml").read_text())
        tasks = yaml.safe_load((CHECKOUT / "roles/rollout/tasks/schedule.yml").read_text())
        plays[0]["tasks"][0] = tasks[-1]
        files = {
            "hosts.yml": {"compute": {"hosts": hosts}},
            "group_vars/all.yml": everywhere,
            "group_vars/compute.yml": own | CHANGE,
            "rollout.yml": plays,
        }
        write_tree(self.root, {name: yaml.safe_dump(data) for name, data in files.items()})
        write_tree(self.root, {"overlays/nova/nova-compute.conf": "[DEFAULT]\ndebug = false\n"})

    def _move(self, guest: Domain, source: str, destination: str) -> None:
        self._fake(destination).write(guest_files(guest))
        for name in guest_files(guest):
            self.fakes[source].files.put(name, None)

    def _boot(self, fake: FakeHost) -> None:
        fake.reboot()
        live.settle(fake)
        fake.files.put(_REBOOT_ASKED, None)
        fake.write({_BOOT_ID: uuid.uuid4()})

    def play_firmware_and_kolla(self) -> None:
        for host in self.sample:
            if self.fakes[host].files.exists(_REBOOT_ASKED):
                self._boot(self.fakes[host])
            if (asked := self.root / f"deploy-{host}").exists():
                overlay = self.root / f"overlays/nova/{host}/nova-compute.conf"
                live.deploy(self.fakes[host], overlay.read_text())
                self.api.reserved_mb[host] = RESERVED_MB
                asked.unlink()


def roll(site: Site) -> None:
    environment = {
        **os.environ,
        "ANSIBLE_PIPELINING": "1",
        "ANSIBLE_CALLBACK_PLUGINS": str(CHECKOUT / "benchmarks/callback_plugins"),
        "ANSIBLE_CONNECTION_PLUGINS": str(CHECKOUT / "tests/rollout/connection_plugins"),
    }
    with served(site.api) as entry, (site.root / "output").open("w") as output:
        write_tree(site.root, {"clouds.yaml": yaml.safe_dump({"clouds": {"standin": entry}})})
        process = subprocess.Popen(
            [tool("api", "ansible-playbook"), "-i", "hosts.yml", "rollout.yml"],
            cwd=site.root,
            env=environment | {"OS_CLIENT_CONFIG_FILE": str(site.root / "clouds.yaml")},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        while process.poll() is None:
            site.play_firmware_and_kolla()
            time.sleep(0.1)
    text = (site.root / "output").read_text()
    if not all(f"{host}: enabled" in text for host in site.sample):
        sys.exit(text[-3000:])


def measure(size: int) -> dict[str, float]:
    """Return the CPU seconds for each host, by part."""
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), size)
        roll(site)
        notes = list(map(json.loads, (site.root / "cpu_times").read_text().splitlines()))
    plays: list[Counter[str]] = []
    for (task, start), (_, end) in itertools.pairwise(notes):
        if task is None:
            plays.append(Counter())
        plays[-1][_PARTS.get(task, "all other tasks")] += end - start
    schedule, first, second, *_ = plays
    return {
        "the schedule": schedule.total() / size,
        **{part: second[part] for part in (*_PARTS.values(), "all other tasks")},
        # The first host writes them. In a large cloud, only some of the others do.
        _SHARED: first[_SHARED] / math.ceil(size / MOST_SHARED_WRITES),
    }


def report(costs: dict[int, dict[str, float]], judged: list[str], as_json: bool) -> int:
    """`costs` are the seconds for each host, by the cloud's size and then by part."""
    small, large = costs.values()
    growth = {part: large[part] / small[part] for part in small}
    met = all(growth[part] <= TARGET_GROWTH for part in judged)
    if as_json:
        found = {"cpu_seconds_a_host": costs, "growth": growth}
        print(json.dumps(found | {"target": TARGET_GROWTH, "judged": judged, "met": met}))
        return int(not met)
    print("| CPU a host for |", *(f"{size:,} hosts |" for size in costs), "Growth |")
    print("|---|--:|--:|--:|")
    for part, times in growth.items():
        print(
            f"| {part} | {small[part] * 1e3:,.1f} ms | {large[part] * 1e3:,.1f} ms | {times:.2f} |"
        )
    print(f"\nAt most {TARGET_GROWTH} for {' and '.join(judged)}: {'met' if met else 'MISSED'}")
    return int(not met)


def arguments(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--hosts", type=int, nargs=2, default=[100, 1000])
    parser.add_argument("--json", action="store_true")
    return parser.parse_args()


def main() -> int:
    asked = arguments(__doc__)
    costs = {size: measure(size) for size in asked.hosts}
    for parts in costs.values():
        parts["everything"] = sum(parts.values())
    return report(costs, ["the check before the drain", "everything"], asked.json)


if __name__ == "__main__":
    sys.exit(main())
