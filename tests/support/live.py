"""Make a FakeHost show what a kernel, libvirt and Kolla would, after a boot and a deploy."""

import json
import shutil

import jinja2

from plugins.module_utils import cpuset
from plugins.module_utils.boot import cmdline
from plugins.module_utils.hardware import deployed, topology
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import CPU, EXAMPLE, NODE

CAPABILITIES = "/standins/capabilities.xml"


def settle(fake):
    """Let sysfs and libvirt follow /proc/cmdline. Call this after `fake.reboot()`."""
    args = cmdline.split(fake.files.text("/proc/cmdline"))
    given = {cmdline.key(arg): arg for arg in args}
    nodes, present = topology.read_nodes(fake.files), topology.read_presence(fake.files)[0]
    asked = cmdline.hugepages(args).pages

    def cpus(name, default=frozenset()):
        return cmdline.cpu_list(given[name])[1] if name in given else default

    def pages(node, size):
        return asked.get(int(size), {}).get(int(node) if len(nodes) > 1 else None, 0)

    thp = cmdline.value(given.get("transparent_hugepage", "=always"))
    total = fake.files.text("/proc/meminfo").splitlines()[0]
    mask = sum(1 << cpu for cpu in cpus("irqaffinity", present) | {0})
    fake.write(
        {
            f"{CPU}/isolated": cpuset.to_text(cpus("isolcpus")),
            f"{CPU}/nohz_full": cpuset.to_text(cpus("nohz_full")) or "(null)",
            "/proc/irq/default_smp_affinity": f"{mask:x}",
            "/sys/kernel/mm/transparent_hugepage/enabled": f"[{thp}]",
            "/proc/meminfo": f"{total}\nMemAvailable: {16 << 20} kB\n",
        }
        | {
            f"{NODE}/node{node}/hugepages/hugepages-{size}kB/nr_hugepages": pages(node, size)
            for node, about in nodes.items()
            for size in about["hugepages"]
        }
    )
    fake.write({CAPABILITIES: capabilities(fake.files)})
    _mount_pages(fake, cmdline.hugepages(args).default_kb or 2048)


def _mount_pages(fake, default_kb):
    """As systemd does, before libvirt starts."""
    table = (fake.files.text("/proc/mounts") or "").splitlines()
    fake.write({"/proc/mounts": "".join(f"{row}\n" for row in table if "hugetlbfs" not in row)})
    for name in fake.files.entries("/dev"):
        if "hugepages" in name:
            shutil.rmtree(fake.files.path(f"/dev/{name}"))
    fake.programs.mount("/dev/hugepages", f"rw,pagesize={default_kb >> 10}M")
    for unit in fake.files.entries("/etc/systemd/system/sysinit.target.wants"):
        fake.programs.start_mount(unit)
    fake.programs.start_libvirt()


def capabilities(files):
    cells = [
        f"<cell id='{node}'><pages unit='KiB' size='4'>1000</pages>"
        + "".join(
            f"<pages unit='KiB' size='{s}'>{n}</pages>" for s, n in about["hugepages"].items()
        )
        + "<cpus>"
        + "".join(f"<cpu id='{cpu}' siblings='{cpu}'/>" for cpu in cpuset.parse(about["cpus"]))
        + "</cpus></cell>"
        for node, about in topology.read_nodes(files).items()
    ]
    topology_xml = f"<topology><cells>{''.join(cells)}</cells></topology>"
    return f"<capabilities><host>{topology_xml}</host></capabilities>"


def deploy(fake, *overlays, path=deployed.PATH, **variables):
    environment = jinja2.Environment()
    environment.filters["bool"] = bool
    texts = (environment.from_string(text or "").render(variables) for text in overlays)
    fake.write({path: "\n".join(texts)})


def finished(cloud, name, root):
    """Return a host of the example in a sandbox, booted and deployed as `configure` has planned."""
    args = " ".join(cloud.plan["hosts"][name]["kernel_args"])
    fake = FakeHost(
        root, EXAMPLE[name], files={"/etc/default/grub": f'GRUB_CMDLINE_LINUX="{args}"'}
    )
    fake.reboot()
    settle(fake)
    deploy(fake, cloud.overlay(name))
    cloud.set(f"host_vars/{name}", **sandbox(fake))
    return fake


def checks(cloud, name):
    """Return one check of verify.json, by host."""
    hosts = json.loads((cloud.root / "state/verify.json").read_text())["hosts"]
    return {host: c for host, found in hosts.items() for c in found["checks"] if c["name"] == name}
