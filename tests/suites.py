"""Run the checks and test suites that this machine can, and list the rest with their remedy."""

import argparse
import contextlib
import getpass
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tests.support import CAPTURES, CHECKOUT, tool

SYSTEM_DEPS = "run `make system-deps` as root on Debian"
INSTALLING = threading.Lock()
ECOSYSTEM = "install/test_ecosystem.py"
OLDEST, NEWEST = "2.18", "2.22"
# What the Makefile takes from conda-forge, by the environment that needs it.
FROM_CONDA = dict.fromkeys(("ansible", "api", "kolla22", "osism"), "python")
FROM_CONDA |= {"nomad": "nomad", "redis": "redis"}


def nothing():
    return None


def captures():
    if not CAPTURES.is_dir():
        return "the captured machines are not part of the project; put them in ../shared/machines"
    return None


def programs(*names):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
    missing = [name for name in names if not shutil.which(name, path=path)]
    return f"{', '.join(missing)} not found; {SYSTEM_DEPS}" if missing else None


def user_namespaces(*command):
    if subprocess.run([*command, "true"], capture_output=True, check=False).returncode:
        return "user namespaces are not allowed; allow them, or run as root"
    return None


def bubblewrap():
    return programs("bwrap") or user_namespaces("bwrap", "--unshare-all", "--ro-bind", "/", "/")


def compiler():
    """Nova 29 needs netifaces, which has no wheel."""
    if (CHECKOUT / ".venv/nova29/.installed").exists():
        return None
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return f"Python's headers not found; {SYSTEM_DEPS}"
    return programs("gcc")


def prometheus():
    return programs("prometheus", "promtool")


def chromium():
    return None if shutil.which("chromium-browser") else programs("chromium")


def nomad():
    if os.uname().machine != "x86_64":
        return "the pinned Nomad is built for x86_64; use such a machine"
    return prometheus() or bubblewrap()


def micromamba(environments):
    needed = {FROM_CONDA[name] for name in environments if name in FROM_CONDA}
    missing = any(not (CHECKOUT / f".venv/{name}/.installed").exists() for name in needed)
    if missing and not shutil.which("micromamba"):
        return "micromamba not found; put it on the PATH, as CONTRIBUTING.md describes"
    return None


def loop_devices():
    if os.geteuid() or not Path("/dev/loop-control").exists():
        return "loop devices are needed; run as root on a machine that has them"
    return programs("bwrap", "losetup", "mke2fs", "mkfs.xfs")


def qemu():
    missing = programs("qemu-system-x86_64", "qemu-img", "mmdebstrap", "fakeroot", "mke2fs", "ssh")
    if os.uname().machine != "x86_64":
        return "the guest's image is built for x86_64; use such a machine"
    if missing or os.geteuid() == 0:
        return missing
    subuid = Path("/etc/subuid")
    if not subuid.exists() or f"\n{getpass.getuser()}:" not in f"\n{subuid.read_text()}":
        return "your user has no subordinate ids; add some with `usermod --add-subuids`"
    return programs("newuidmap") or user_namespaces("unshare", "--user", "--map-root-user")


def namespaces():
    if os.geteuid() or os.uname().machine != "x86_64":
        return "the cloud's hosts are namespaces over an x86_64 root; run as root on such a machine"
    return programs("mmdebstrap", "ip", "unshare", "nsenter", "ssh", "ssh-keygen") or prometheus()


@dataclass
class Suite:
    name: str
    commands: list
    environments: tuple = ()
    lacks: Callable = nothing
    variables: dict = field(default_factory=dict)
    splits: bool = False
    """Whether pytest can share its tests between two cores."""
    is_long: bool = False
    """Whether it runs virtual machines for many minutes."""
    is_required: bool = True
    """Whether --require-all counts its skip as a failure."""


def pytest(folder, *options):
    return [[tool("dev", "pytest"), "-q", f"tests/{folder}", *options]]


def molecule(scenario):
    return [[tool("dev", "molecule"), "test", "--scenario-name", scenario]]


def on_both_releases(name, lacks=nothing):
    return [
        Suite(
            f"{name}-{core}",
            pytest(name, *options),
            (environment,),
            lacks,
            {"NOVATUNE_TEST_ANSIBLE": environment},
            splits=True,
        )
        for core, environment, options in (
            (OLDEST, "dev", ["-m", "not one_release"]),
            (NEWEST, "ansible", []),
        )
    ]


def isolated(commands):
    """Servers get loopback alone, and end with the suite."""
    bwrap = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--die-with-parent"]
    return [[*bwrap, "--proc", "/proc", "--tmpfs", "/run", *command] for command in commands]


def real_nomad(core, environment, *options):
    variables = {"NOVATUNE_TEST_ANSIBLE": environment}
    commands = isolated(pytest("nomad", *options))
    return Suite(f"nomad-{core}", commands, (environment, "nomad"), nomad, variables)


def scheduler_plugin(name, environment, backend, lacks=nothing):
    return Suite(
        f"scheduler-{name}",
        [[tool(environment, "pytest"), "-q", "--disable-warnings", "tests/scheduler"]],
        (environment,),
        lacks,
        {"OS_NOVA_DISABLE_EVENTLET_PATCHING": str(backend == "threads")},
    )


LINTERS = [
    Suite("ruff", [[tool("dev", "ruff"), "check"], [tool("dev", "ruff"), "format", "--check"]]),
    Suite("mypy", [[tool("dev", "mypy")]]),
    Suite("ansible-lint", [[tool("dev", "ansible-lint"), "--offline", "--strict"]]),
]
SUITES = [
    *LINTERS,
    Suite("unit", pytest("unit", "tests/released"), splits=True),
    Suite("demo", [["make", "-s", "demo"]], ("demo",)),
    Suite("captures", pytest("captures"), lacks=captures, is_required=CAPTURES.parent.exists()),
    *on_both_releases("playbooks"),
    *on_both_releases("hosts", bubblewrap),
    Suite(
        "install", pytest("install/test_install.py"), lacks=lambda: programs("git") or bubblewrap()
    ),
    Suite("galaxy", pytest(ECOSYSTEM, "-k", "importer"), ("importer",), bubblewrap),
    Suite("sanity", pytest(ECOSYSTEM, "-k", "sanity"), ("sanity",), bubblewrap),
    Suite(
        "osism",
        isolated(pytest("osism")),
        ("osism", "redis"),
        lambda: programs("git", "pgrep") or bubblewrap(),
    ),
    Suite("disks", pytest("disks"), lacks=loop_devices),
    Suite("molecule", molecule("default")),
    Suite("molecule-scheduler", molecule("scheduler"), lacks=bubblewrap),
    Suite("browser", pytest("browser"), lacks=chromium),
    Suite("rules", pytest("rules"), lacks=prometheus),
    scheduler_plugin("29", "nova29", "eventlet", compiler),
    scheduler_plugin("34", "nova", "threads"),
    scheduler_plugin("34-eventlet", "nova", "eventlet"),
    Suite("openstack", pytest("openstack"), ("kolla18", "kolla22", "nova")),
    Suite("flavors", pytest("flavors"), ("api", "kolla", "nova"), splits=True),
    Suite("rollout", pytest("rollout"), ("api", "nova"), bubblewrap, splits=True),
    Suite("verify", pytest("verify"), lacks=lambda: bubblewrap() or prometheus()),
    real_nomad(OLDEST, "dev", "-k", "client_gets or credentials_arrive"),
    real_nomad(NEWEST, "ansible"),
    Suite("cloud", pytest("cloud"), ("api",), namespaces, is_long=True),
    Suite("guest", molecule("guest"), lacks=qemu, is_long=True),
]


def run(suite, output=None, options=()):
    """Return whether it passed, and its seconds."""
    environment = {
        **os.environ,
        **suite.variables,
        "PATH": os.pathsep.join([tool("dev", ""), os.environ["PATH"]]),
        # Nothing may ask Galaxy. If something does, it finds a closed port on this machine.
        "ANSIBLE_GALAXY_SERVER": "http://127.0.0.1:9",
    }

    def passes(command):
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.run(command, cwd=CHECKOUT, env=environment, check=False, **streams)
        return process.returncode == 0

    start = time.monotonic()
    with INSTALLING:
        ready = all(passes(["make", "-s", f".venv/{n}/.installed"]) for n in suite.environments)
    # The collection and the servers leave files there. The name is short, for sockets' sake.
    environment["TMPDIR"] = folder = tempfile.mkdtemp(prefix="nt")
    os.chmod(folder, 0o1777)
    passed = ready and all(passes([*command, *options]) for command in suite.commands)
    if passed:
        shutil.rmtree(folder, ignore_errors=True)
    return passed, time.monotonic() - start


def run_beside_another(suite):
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        result = run(suite, output)
        output.seek(0)
        print(f"\n=== {suite.name}\n{output.read()}", end="", flush=True)
    return result


def run_all(suites):
    """Keep two cores busy with at most two suites, of which at most one is long."""
    long = deque(suite for suite in suites if suite.is_long)
    whole = deque(suite for suite in suites if not suite.is_long and not suite.splits)
    split = deque(suite for suite in suites if suite.splits)
    results, long_ones_done = {}, threading.Event()

    def work_off(queue, until=lambda: False):
        with contextlib.suppress(IndexError):
            while not until():
                suite = queue.popleft()
                results[suite.name] = run_beside_another(suite)

    def first_core():
        try:
            work_off(long)
        finally:
            long_ones_done.set()
        work_off(whole)

    def second_core():
        work_off(whole)
        work_off(split, until=long_ones_done.is_set)

    if len(whole) + bool(long) > 1 or (long and split):
        with ThreadPoolExecutor(2) as pool:
            for core in [pool.submit(first_core), pool.submit(second_core)]:
                core.result()
    for suite in (*whole, *split, *long):
        print(f"\n=== {suite.name}", flush=True)
        results[suite.name] = run(suite, options=["--numprocesses=2"] * suite.splits)
    return {suite.name: results[suite.name] for suite in suites}


def check(suites, require_all):
    """Say what is lacking, run the linters and then the others, and return whether all is well."""
    lacking = {suite.name: suite.lacks() or micromamba(suite.environments) for suite in suites}
    skipped = [suite for suite in suites if lacking[suite.name]]
    missing = [suite for suite in skipped if require_all and suite.is_required]
    notices = [
        f"{'MISSING' if suite in missing else 'skipped':8}{suite.name}: {lacking[suite.name]}"
        for suite in skipped
    ]
    for notice in notices:
        print(notice, flush=True)
    if missing:
        print("No suite was run.")
        return False

    others = [suite for suite in suites if suite not in skipped and suite not in LINTERS]
    results = run_all([suite for suite in suites if suite in LINTERS])
    if all(passed for passed, _ in results.values()):
        results |= run_all(others)
    elif others:
        notices.append(f"A linter failed, so {len(others)} more did not run.")

    print("\n=== Suites")
    for name, (passed, seconds) in results.items():
        print(f"{'passed' if passed else 'FAILED':8}{name:20}{seconds:5.0f} s")
    passes = sum(passed for passed, _ in results.values())
    print(f"{passes} passed, {len(results) - passes} failed, {len(skipped)} skipped")
    print("\n".join(notices) or "No suite was skipped.")
    return passes == len(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--require-all", action="store_true", help="count a skip as a failure")
    parser.add_argument("names", nargs="*", help=" ".join(suite.name for suite in SUITES))
    arguments = parser.parse_args()
    unknown = set(arguments.names) - {suite.name for suite in SUITES}
    if unknown:
        parser.error(f"no suite {', '.join(unknown)}; choose from {[s.name for s in SUITES]}")
    if arguments.require_all:
        os.environ["NOVATUNE_TEST_REQUIRE_ALL"] = "1"

    chosen = [suite for suite in SUITES if suite.name in arguments.names or not arguments.names]
    return int(not check(chosen, arguments.require_all))


if __name__ == "__main__":
    sys.exit(main())
