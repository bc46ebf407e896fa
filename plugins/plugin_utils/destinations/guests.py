"""Whether each of a host's servers can move, and what it needs where it goes."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..cloud.nova import Nova, Server
from ..flavors.rules import Request
from ..host.guests import Census, Guest
from ..variables.values import kibibytes
from . import numa
from .members import Member

GroupHosts = dict[str, Counter[str | None]]
"""How many members each server group has on each host."""

# What ties a running guest to its host's hardware or secrets.
_PCI = "a PCI device passed through"
_TIES = {
    r"pci_passthrough:alias": _PCI,
    r"resources[^:]*:[VP]GPU": "a GPU",
    r"hw:pmem": "persistent memory",
    r"hw:tpm_version": "a TPM",
    r"hw:mem_encryption": "encrypted memory",
}
_DOMAINS_TIES = {"tpm": "a TPM", "encryption": "encrypted memory"}
_ANY_LARGE = 0
_LARGEST_BASE_PAGE_KB = 64


@dataclass(frozen=True)
class Need:
    server: Server
    resources: Mapping[str, int]
    live: bool = True
    page_kb: int | None = None
    """None for ordinary memory, and 0 for large pages of any size."""
    apart: Mapping[str, int] = field(default_factory=dict)
    """Its anti-affinity groups, each with how many members one host may have."""
    domain: Guest | None = None
    """None for one that came after its host's survey."""
    topology: Request | None = None


def obstacle(server: Server, census: Census, cold: bool) -> str | None:
    """Say why it cannot move."""
    domain = census.by_uuid.get(server.id)
    if server.task:
        return f"is busy ({server.task})"
    if "accel:device_profile" in server.specs:
        return "has an accelerator"
    if server.status not in ("ACTIVE", "PAUSED", "SHUTOFF"):
        return f"is in the state {server.status}"
    storage = census.platform.storage if census.platform else None
    if storage and (domain is None or domain.disks != ()):
        if storage.backend == "lvm":
            return "has its disks on LVM, which Nova does not migrate"
        if domain and domain.strays_from(storage):
            return f"has its disks elsewhere than its host's images_type says ({storage.backend})"
    why = _not_live(server, domain)
    if why and server.status == "PAUSED":
        return f"is paused and {why}"
    return f"{why}, and novatune_rollout_cold_migration is off" if why and not cold else None


def page_kb(server: Server, census: Census) -> int | None:
    """The domain knows best, since an image may have chosen."""
    if domain := census.by_uuid.get(server.id):
        return domain.memory[0].page_kb
    size = server.specs.get("hw:mem_page_size", "").lower()
    if (kb := kibibytes(size, bare_unit="k") or 0) > _LARGEST_BASE_PAGE_KB:
        return kb
    return _ANY_LARGE if size == "large" else None


def read_needs(
    nova: Nova, member: Member, cold: bool, group_hosts: GroupHosts, *, strict: bool = False
) -> tuple[list[Need], list[str]]:
    """Return those that can move, and why the others cannot. Their groups join `group_hosts`.

    With `strict`, soft groups bind too. Nova only weighs those, and so passes any named host.
    """
    host, census = member.service or "", member.census
    state = member.offer.state if member.offer else None
    needs, obstacles, allocations = [], [], nova.allocations(host)
    for server in filter(None, (nova.server(listed.id) for listed in nova.servers(host))):
        apart, why = {}, obstacle(server, census, cold)
        for group in server.groups:
            policy, most, members = nova.group(group)
            policy = policy.removeprefix("soft-") if strict else policy
            if policy == "affinity" and len(members) > 1:
                why = why or "shares an affinity group, whose members Nova keeps on one host"
            elif policy == "anti-affinity":
                apart[group] = most
                if group not in group_hosts:
                    found = filter(None, map(nova.server, members))
                    group_hosts[group] = Counter(other.host for other in found)
        if why:
            obstacles.append(f"{server.label} {why}")
            continue
        held = allocations.get(server.id) or {"MEMORY_MB": server.memory_mb}
        domain = census.by_uuid.get(server.id)
        topology = numa.request(numa.as_its_image_chose(server, domain, nova), domain, state)
        live = not _not_live(server, domain)
        needs.append(Need(server, held, live, page_kb(server, census), apart, domain, topology))
    return needs, obstacles


def _not_live(server: Server, domain: Guest | None) -> str | None:
    if server.status == "SHUTOFF":
        return "is shut off"
    if domain and domain.ties:
        return f"has {_DOMAINS_TIES.get(domain.ties[0], domain.ties[0])}"
    for key, value in server.specs.items():
        for pattern, what in _TIES.items():
            if re.fullmatch(pattern, key) and value.lower() not in ("", "0", "false", "no", "off"):
                return f"has {what}"
    # Nova moves one with an SR-IOV port live, but unplugs that port for the length of the move.
    return f"has {_PCI}" if domain and domain.devices else None
