"""Time `configure` on large clouds against one delegated `template` task for each host."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks import fleet
from tests.support import tool, write_tree

TARGET_SHARE = 1 / 50
TARGET_MB = 1000
TARGET_GROWTH = 1.5
SAMPLE = 40

_TEMPLATE = "[DEFAULT]\nhost = {{ inventory_hostname }}\nreserved_host_memory_mb = 8192\n"
_USUAL_TASK = {
    "ansible.builtin.template": {"src": "nova.conf.j2", "dest": "{{ inventory_hostname }}.conf"},
    "delegate_to": "localhost",
}


class Cost(NamedTuple):
    cpu: float
    """Seconds, of all processes."""
    wall: float
    megabytes: float
    """The peak of all processes together."""
    lines: int


def proportional_kb(pid: int) -> int:
    """Of a process and its descendants. A page that forks share counts once."""
    try:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = int(rollup[rollup.index("Pss:") + 1])
    except (OSError, ValueError):
        return 0
    return own + sum(proportional_kb(int(child)) for child in children)


def play(root: Path, playbook: str) -> Cost:
    command = [tool("dev", "ansible-playbook"), "-i", "hosts.yml", playbook]
    environment = {**os.environ, "ANSIBLE_PIPELINING": "1"}
    start, peak_kb = time.monotonic(), 0
    with (root / "output").open("w+") as output:
        process = subprocess.Popen(
            command,
            cwd=root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak_kb = max(peak_kb, proportional_kb(process.pid))
            time.sleep(0.1)
        _, process.returncode, usage = ended
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(text[-3000:])
    return Cost(
        usage.ru_utime + usage.ru_stime,
        time.monotonic() - start,
        max(peak_kb, usage.ru_maxrss) / 1000,
        text.partition("PLAY RECAP")[0].count("\n"),
    )


def usual_way() -> Cost:
    """Return what the task adds to a play that does nothing, so Ansible's start is left out."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        fleet.lay_out(root, SAMPLE)
        costs = []
        for tasks in ([], [_USUAL_TASK]):
            plays = [{"hosts": "compute", "gather_facts": False, "tasks": tasks}]
            write_tree(root, {"usual.yml": yaml.safe_dump(plays), "nova.conf.j2": _TEMPLATE})
            costs.append(play(root, "usual.yml"))
        assert len(list(root.glob("cmp*.conf"))) == SAMPLE
    idle, busy = costs
    return busy._replace(cpu=busy.cpu - idle.cpu, wall=busy.wall - idle.wall)


def configure(size: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        fleet.lay_out(root, size)
        costs = {run: play(root, "novatune.compute.configure") for run in ("first", "second")}
        hosts = json.loads((root / "state/plan.json").read_text())["hosts"]
        assert [host["status"] for host in hosts.values()] == ["ok"] * size
        assert len(list(root.glob("overlays/nova/*/nova-compute.conf"))) == size
    return costs


def row(name: str, size: int, cost: Cost, usual: float) -> str:
    each = cost.cpu / size
    return (
        f"| {name} | {size:,} | {cost.cpu:.1f} s | {cost.wall:.1f} s | {each * 1e3:.1f} ms "
        f"| 1/{usual / each:.0f} | {cost.megabytes:,.0f} MB | {cost.lines} |"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, nargs="+", default=[1000, 10000])
    base, *larger = parser.parse_args().hosts

    print("| Run | Hosts | CPU | Wall | CPU a host | Of the usual | Memory | Lines |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    baseline = usual_way()
    usual = baseline.cpu / SAMPLE
    print(row("`template`", SAMPLE, baseline, usual), flush=True)
    costs = {}
    for size in (base, *larger):
        costs[size] = configure(size)
        for run, cost in costs[size].items():
            print(row(f"`configure`, {run} run", size, cost, usual), flush=True)

    pairs = [(costs[base][run], size, c) for size in larger for run, c in costs[size].items()]
    targets = {
        f"At most 1/{1 / TARGET_SHARE:.0f} of the usual for each of {base:,} hosts": all(
            cost.cpu / base <= usual * TARGET_SHARE for cost in costs[base].values()
        ),
        f"Under {TARGET_MB:,} MB": all(c.megabytes < TARGET_MB for c in costs[base].values()),
    }
    if pairs:
        targets[f"At most {TARGET_GROWTH} times the time and memory a host beyond that"] = all(
            max(large.cpu / small.cpu, large.megabytes / small.megabytes) * base / size
            <= TARGET_GROWTH
            for small, size, large in pairs
        )
    print("", *(f"{text}: {'met' if met else 'MISSED'}" for text, met in targets.items()), sep="\n")
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
