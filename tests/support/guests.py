"""Made-up guests, as the domain XML that Nova would write for them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from xml.sax.saxutils import escape

VOLUME = "/var/lib/docker/volumes/nova_libvirt_qemu/_data"
READ_AT = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Domain:
    number: int = 1
    title: str = "web"
    vcpus: int = 2
    mb: int = 4096
    cpuset: str | None = None
    pins: tuple = ()
    """One CPU set for each vCPU."""
    emulator: str | None = None
    node: int | None = None
    page_kb: int | None = None
    running: bool = True
    cpu_feature: str | None = None
    devices: str = ""
    more: str = ""

    @property
    def uuid(self):
        return f"00000000-0000-4000-8000-{self.number:012x}"

    @property
    def name(self):
        return f"instance-{self.number:08x}"

    def xml(self):
        kb = self.mb * 1024
        tune = [f"<vcpupin vcpu='{i}' cpuset='{pin}'/>" for i, pin in enumerate(self.pins)]
        tune += [f"<emulatorpin cpuset='{self.emulator}'/>"] * bool(self.emulator)
        bound = self.node is not None
        cell = f"<numa><cell id='0' cpus='0' memory='{kb}' unit='KiB'/></numa>" * bound
        feature = f"<feature policy='require' name='{self.cpu_feature}'/>"
        page = f"<page size='{self.page_kb}' unit='KiB' nodeset='0'/>"
        cpuset = f" cpuset='{self.cpuset}'" * bool(self.cpuset)
        return "".join(
            [
                f"<domain type='kvm'><name>{self.name}</name>",
                f"<uuid>{self.uuid}</uuid><metadata>",
                "<nova:instance xmlns:nova='http://openstack.org/xmlns/libvirt/nova/1.1'>",
                f"<nova:name>{escape(self.title)}</nova:name></nova:instance></metadata>",
                f"<memory unit='KiB'>{kb}</memory>",
                f"<memoryBacking><hugepages>{page}</hugepages></memoryBacking>"
                * bool(self.page_kb),
                f"<vcpu placement='static'{cpuset}>{len(self.pins) or self.vcpus}</vcpu>",
                f"<cputune>{''.join(tune)}</cputune>",
                f"<numatune><memnode cellid='0' nodeset='{self.node}'/></numatune>" * bound,
                f"<cpu mode='custom'>{feature}{cell}</cpu>"
                if self.cpu_feature
                else f"<cpu>{cell}</cpu>",
                f"<devices><graphics type='vnc' passwd='hunter2'/>{self.devices}</devices>",
                f"{self.more}</domain>",
            ]
        )


def guest_files(*domains):
    files = {f"{VOLUME}/{domain.name}.xml": domain.xml() for domain in domains}
    for domain in domains:
        if domain.running:
            files[f"/run/libvirt/qemu/{domain.name}.xml"] = f"<domstatus>{domain.xml()}</domstatus>"
            files[f"/proc/{1000 + domain.number}/comm"] = "qemu-system-x86"
            files[f"/proc/{1000 + domain.number}/cmdline"] = (
                f"/usr/bin/qemu-system-x86_64\0-name\0guest={domain.name},debug-threads=on"
            )
    return files
