"""What a move needs to know of each compute host, from the plan and the inventory's groups."""

import hashlib
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ...module_utils.cpuset import CpuSet
from ...module_utils.guests.platform import backend
from ...module_utils.parameters import IMAGES_TYPE
from ..base import hostnames
from ..fleet import work
from ..fleet.plan import FleetPlan
from ..host.cpu_models import CpuModels
from ..host.guests import Census
from ..host.outcome import HostPlan
from ..host.state import HostState, running_state
from ..knobs.cpu_model.knob import CPU_MODEL
from ..knobs.cpus.variables import CEPH_OSDS
from ..knobs.nesting import NESTING
from ..knobs.storage.knob import STORAGE
from ..knobs.storage.variables import DEVICES, LOCAL_STORAGE, WIPE
from ..planner.intent import VARIABLES

_TRUST = timedelta(minutes=15)
_CEPH_DAEMONS = ("osd", "mon", "mgr", "mds", "rgw")
ROLE_GROUPS = {
    "control": ("control", "nova-scheduler", "nova-api", "mariadb", "rabbitmq"),
    "network": ("network", "loadbalancer", "neutron-l3-agent", "neutron-dhcp-agent"),
    "ceph": (
        "ceph-control",
        "ceph-resource",
        *(f"ceph-{daemon}" for daemon in _CEPH_DAEMONS),
        *(f"{daemon}s" for daemon in _CEPH_DAEMONS),
    ),
}


@dataclass(frozen=True)
class Offer:
    """What the host has for guests, as it runs now."""

    ordinary_mb: int
    pages_mb: Mapping[int, int] = field(default_factory=dict)
    """By page size in KiB."""
    floating: CpuSet | None = None
    """Where unpinned guests belong. None is unknown."""
    confines: bool = False
    """Whether Nova holds them to that."""
    state: HostState | None = field(default=None, compare=False, repr=False)
    fading: tuple[str, ...] = ()
    """Of VCPU, PCPU, hugepages and PCI devices, those that its next deploy or boot reduces."""
    guarded: bool = False
    """Whether the scheduler holds it to its ordinary memory, times Placement's ratio."""


@dataclass(frozen=True)
class Member:
    name: str
    service: str | None
    """Nova's name for it."""
    offer: Offer | None
    census: Census = field(default_factory=Census)
    takes: str = "nothing"
    """As in Impact."""
    staged: bool = False
    refusal: str | None = None
    roles: tuple[str, ...] = ()
    kind: str = ""
    digest: str = "0"
    osds: bool = False
    nests: bool = False
    cell_name: str = ""
    """As the inventory tells Kolla."""
    storage_pending: bool = False
    """Whether a deploy would change where it keeps its instances."""
    trusted_until: float = math.inf
    """When, by the world's clock, its survey is too old to send a guest there."""
    silent: bool = False
    """Whether it has failed to give a newer one."""
    aliases: tuple[str, ...] = ()
    """All that Nova, Placement or Prometheus may call it. The kernel's name comes first."""
    cpu_models: CpuModels | None = None
    """None where its libvirt has not told."""
    cpu_unfinished: bool = False
    """Whether `tune` or `configure` has work left for the guests' CPU model."""

    @property
    def due(self) -> bool:
        return self.takes in ("drain", "reboot")

    @property
    def rank(self) -> int:
        """As a destination. One that waits for its reboot was planned as empty, and comes last."""
        if not self.due:
            return 0
        return 1 if self.staged else 2


def members(
    plan: FleetPlan, groups: Mapping[str, Collection[str]], services: Collection[str]
) -> dict[str, Member]:
    names = {name: _names(name, host) for name, host in plan.hosts.items()}
    service_of = hostnames.match(names, services)
    holders = {
        role: {host for name in names for host in groups.get(name, ())}
        for role, names in ROLE_GROUPS.items()
    }
    with_osds = {
        name
        for name, host in plan.hosts.items()
        if host.intent[CEPH_OSDS] or (host.written and host.written.survey.ceph_osds)
    }
    holders["ceph"] |= with_osds
    return {
        name: Member(
            name,
            service_of.get(name),
            offer(host),
            host.census,
            host.impact.takes if host.impact else "nothing",
            host.staged,
            _refusal(host),
            tuple(role for role in holders if name in holders[role]),
            _kind(host),
            _plan_digest(host),
            name in with_osds,
            nests=nests(host),
            cpu_models=_cpu_models(host),
            cpu_unfinished=_cpu_unfinished(host),
            storage_pending=_storage_pending(host),
            aliases=((host.written and host.written.survey.hostname) or name, *names[name], name),
        )
        for name, host in plan.hosts.items()
    }


def nests(host: HostPlan) -> bool:
    return bool(host.written and host.written.survey.nested)


def _cpu_models(host: HostPlan) -> CpuModels | None:
    models = host.written.survey.cpu_models if host.written else None
    return models if isinstance(models, CpuModels) else None


def _cpu_unfinished(host: HostPlan) -> bool:
    tuning = host.tuning
    if not (tuning and CPU_MODEL.of(tuning).model):
        return False
    unwritten = tuning.edit.old_body != tuning.edit.new_body
    return unwritten or bool(NESTING.changes(NESTING.of(tuning), tuning.survey))


def _refusal(host: HostPlan) -> str | None:
    """A rollout tunes before it deploys, so it cannot take a host that needs the other order."""
    if host.waits == "tune":
        return " ".join(f.message for f in host.findings.items if f.code == "change-waits")
    return None if host.tuning else work.refusal(host.findings)


def trust_left(census: Census, now: datetime) -> float:
    """For how many seconds more a destination may be taken to be as it was surveyed."""
    if not census.read_at or not census.platform:
        return -math.inf
    return (_TRUST - abs(now - census.read_at)).total_seconds()


def offer(host: HostPlan) -> Offer | None:
    if not host.written:
        return None
    state = running_state(host.written.survey, host.written.merged)
    if state.capacity.ordinary_mb is None:
        return None
    pages = {
        size: sum(state.guest_pages(node, size) for node in state.survey.nodes) * size // 1024
        for _, size in state.pages
    }
    return Offer(
        min(state.ordinary_mb, host.written.ordinary_mb),
        pages,
        state.floating if state.sets_known else None,
        bool(state.shared or state.legacy),
        state,
        _fading(state, host.written.filled(state, host.written.unknown)),
        host.guarded and bool(pages),
    )


def _fading(now: HostState, then: HostState) -> tuple[str, ...]:
    """Such a change was written while no guest there needed what it takes."""
    keeps = {
        "VCPU": now.floating - now.isolated <= then.floating - then.isolated,
        "PCPU": now.dedicated <= then.dedicated,
        "hugepages": all(now.guest_pages(*pool) <= then.guest_pages(*pool) for pool in now.pages),
        "PCI devices": not then.passthrough.known
        or all(names <= then.usable.get(one, set()) for one, names in now.usable.items()),
    }
    return tuple(name for name, kept in keeps.items() if not kept)


def _storage_pending(host: HostPlan) -> bool:
    if host.tuning and STORAGE.of(host.tuning).hazard_if_staged:
        return True
    written = host.written.merged.of(IMAGES_TYPE).value if host.written else None
    deployed = host.census.platform.storage if host.census.platform else None
    if not written or not deployed:
        return False
    return deployed.backend not in (backend(written), backend(written, cow=False))


def _names(name: str, host: HostPlan) -> tuple[str, ...]:
    if not host.written:
        return (name,)
    told = host.written.merged.get("DEFAULT", "host").value
    return (told,) if told else tuple(filter(None, (host.written.survey.hostname, name)))


def _kind(host: HostPlan) -> str:
    """Like hardware with like intent. Disks have names of their own on each host."""
    if not host.tuning:
        return ""
    survey, intent = host.tuning.survey, host.intent
    gib = [round((node.mem_kb or 0) / 2**23) for node in survey.nodes.values()]
    like = [intent[variable] for variable in VARIABLES if variable not in (DEVICES, WIPE)]
    like.append(len(intent[DEVICES]))
    return _digest(survey.processor, len(survey.cpus), gib, survey.kernel.release, like)


def _plan_digest(host: HostPlan) -> str:
    tuning, intent = host.tuning, host.intent
    if not tuning:
        return "0"
    # A disable reason holds this, so what goes in stays as it is. New jobs go in only once set.
    jobs = work.knob_jobs(tuning)
    jobs.pop("storage", None)
    nested, storage = jobs.pop("nested", None), (intent[LOCAL_STORAGE], intent[DEVICES])
    return _digest(list(tuning.kernel_args), nested, tuning.edit.new_body, storage, *jobs.items())


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
