"""What a flavor and an image together ask of a host, or why Nova would never boot them."""

import itertools
import re
from dataclasses import dataclass
from typing import NamedTuple

from ...module_utils.boot.cmdline import size_text
from ...module_utils.cpuset import CpuSet
from ..variables.flavor_model import DEVICES_KEY, Specs
from . import keys, known
from .keys import PageSize, Pair, UnbootableError

PINNING = ("dedicated", "mixed")
_POLICIES = ("shared", *PINNING)
_THREAD_POLICIES = ("prefer", "isolate", "require")
_SMT_TRAIT = "HW_CPU_HYPERTHREADING"
# Where flavor and image both have one of these, they must say the same.
_SWITCHES = ("locked_memory", "pmu", "mem_encryption", "ephemeral_encryption", "virtio_packed_ring")
_WORDS = ("pci_numa_affinity_policy", "tpm_version")
TOPOLOGY = ("sockets", "cores", "threads")

Sized = tuple[int, int, Specs]
"""A flavor's vCPUs, memory and extra specs."""


class Cell(NamedTuple):
    """One NUMA node of a guest."""

    pinned: int
    floating: int
    memory_mb: int


@dataclass(frozen=True)
class Request:
    pcpus: int
    """As Placement counts them, with the one for isolated emulator threads."""
    vcpus: int
    memory_mb: int
    cells: tuple[Cell, ...] = ()
    """Empty for a guest without NUMA topology."""
    page_size: PageSize | None = None
    thread_policy: str | None = None
    emulator_cpu: bool = False
    devices: tuple[tuple[str, int], ...] = ()
    """PCI aliases, each with its count."""
    device_policy: str | None = None
    """It wins over the aliases' own."""

    @property
    def needs_hugepages(self) -> bool:
        size = self.page_size
        return size == "large" or (isinstance(size, int) and size >= 2048)


def is_bare_metal(specs: Specs) -> bool:
    """Ironic's flavors ask for a class of their own, and for no CPU."""
    return specs.get("resources:VCPU") == "0" and specs.get("resources:PCPU", "0") == "0"


def check_image(properties: Specs) -> None:
    """Check what is wrong with an image whatever the flavor."""
    keys.check_spelling(properties, "hw_")
    pair = Pair({}, properties)
    pair.choices("cpu_policy", _POLICIES)
    pair.choices("cpu_thread_policy", _THREAD_POLICIES)
    _node_count(pair)
    if size := properties.get("hw_mem_page_size"):
        keys.page_size("hw_mem_page_size", size)
    for key in ("cpu_dedicated_mask", "emulator_threads_policy"):
        if f"hw_{key}" in properties:
            raise UnbootableError(f"Nova ignores hw_{key} on an image. Put it on the flavor.")


def request(vcpus: int, ram_mb: int, specs: Specs, properties: Specs | None = None) -> Request:
    pair = Pair(specs, properties or {})
    emulator, _ = Pair(specs, {}).choices("emulator_threads_policy", ("share", "isolate"))
    emulator_cpu = emulator == "isolate"
    policy = _cpu_policy(pair, vcpus + emulator_cpu)
    thread_policy = _thread_policy(pair)
    realtime = _realtime_cpus(pair, vcpus, emulator)
    if policy not in PINNING:
        _require_nothing_pinned(thread_policy, emulator_cpu, realtime)
    pinned = _pinned_cpus(specs, policy, vcpus, realtime)
    nodes, page_size = _node_count(pair), _page_size(pair)
    _check_agreement(pair, vcpus)
    _check_devices(pair)
    _topologies(pair, vcpus)

    cells: tuple[Cell, ...] = ()
    if nodes or page_size or pinned or specs.get("hw:pmem"):
        cells = tuple(
            Cell(len(cpus & pinned), len(cpus - pinned), memory_mb)
            for cpus, memory_mb in _layout(pair, nodes or 1, vcpus, ram_mb)
        )
    for cell in cells:
        if isinstance(page_size, int) and cell.memory_mb * 1024 % page_size:
            raise UnbootableError(
                f"{cell.memory_mb} MiB on a NUMA node is not a whole number of "
                f"{size_text(page_size)} pages. Change the memory, or the page size."
            )
    return Request(
        pcpus=len(pinned) + emulator_cpu,
        vcpus=_resources(specs, "VCPU") or vcpus - len(pinned),
        memory_mb=ram_mb,
        cells=cells,
        page_size=page_size,
        thread_policy=thread_policy,
        emulator_cpu=emulator_cpu,
        devices=_devices(specs),
        device_policy=next(filter(None, pair.both("pci_numa_affinity_policy")), None),
    )


def _devices(specs: Specs) -> tuple[tuple[str, int], ...]:
    asked = (part.partition(":") for part in specs.get(DEVICES_KEY, "").split(","))
    return tuple(
        (name.strip(), int(n)) for name, _, n in asked if re.fullmatch(r"\s*0*[1-9]\d{0,8}\s*", n)
    )


def _resources(specs: Specs, name: str) -> int:
    return sum(
        keys.whole_number(key, value, least=0)
        for key, value in specs.items()
        if re.fullmatch(rf"resources([1-9]\d*)?:{name}", key)
    )


def _cpu_policy(pair: Pair, pcpus_if_dedicated: int) -> str | None:
    flavor, image = pair.choices("cpu_policy", _POLICIES)
    if flavor and image and _strictness(image) > _strictness(flavor):
        raise pair.conflict("cpu_policy")
    vcpus, pcpus = _resources(pair.specs, "VCPU"), _resources(pair.specs, "PCPU")
    if sum(map(bool, (flavor or image, vcpus, pcpus))) > 1:
        raise UnbootableError(
            "A CPU policy, resources:VCPU and resources:PCPU exclude each other. Keep one."
        )
    if pcpus and pcpus != pcpus_if_dedicated:
        raise UnbootableError(
            f"resources:PCPU is {pcpus}, but the vCPUs and any isolated emulator threads come to "
            f"{pcpus_if_dedicated}. Write that."
        )
    return "dedicated" if pcpus else flavor or image


def _strictness(policy: str) -> int:
    return ("shared", "mixed", "dedicated").index(policy)


def _thread_policy(pair: Pair) -> str | None:
    flavor, image = pair.choices("cpu_thread_policy", _THREAD_POLICIES)
    if image and flavor not in (None, "prefer", image):
        raise pair.conflict("cpu_thread_policy")
    traits = [
        value
        for key, value in (*pair.specs.items(), *pair.properties.items())
        if re.fullmatch(rf"trait([1-9]\d*)?:{_SMT_TRAIT}", key)
    ]
    if traits and (flavor or image):
        raise UnbootableError(
            f"A thread policy and trait:{_SMT_TRAIT} exclude each other. Keep one."
        )
    if traits and set(traits) not in ({"required"}, {"forbidden"}):
        raise UnbootableError(
            f"trait:{_SMT_TRAIT} is {' and '.join(traits)}. Write either required or forbidden."
        )
    return {"required": "require", "forbidden": "isolate"}[traits[0]] if traits else flavor or image


def _realtime_cpus(pair: Pair, vcpus: int, emulator: str | None) -> CpuSet:
    if not keys.is_true(pair.specs.get("hw:cpu_realtime")):
        return frozenset()
    flavor, image = pair.both("cpu_realtime_mask")
    if flavor:
        keys.check_set_syntax("hw:cpu_realtime_mask", flavor)
    chosen = keys.mask("hw:cpu_realtime_mask", image or flavor or f"0-{vcpus - 1}", vcpus)
    if len(chosen) == vcpus and not emulator:
        raise UnbootableError(
            "All vCPUs are real-time, which leaves the emulator threads no place. Give an emulator "
            "threads policy, or leave a vCPU out with hw:cpu_realtime_mask."
        )
    return chosen


def _require_nothing_pinned(thread_policy: str | None, emulator: bool, realtime: CpuSet) -> None:
    for what, asked in (
        (f"The thread policy {thread_policy}", thread_policy),
        ("Isolating the emulator threads", emulator),
        ("hw:cpu_realtime", realtime),
    ):
        if asked:
            raise UnbootableError(
                f"{what} needs pinned vCPUs. Take it away, or make the CPU policy dedicated or "
                "mixed."
            )


def _pinned_cpus(specs: Specs, policy: str | None, vcpus: int, realtime: CpuSet) -> CpuSet:
    key = "hw:cpu_dedicated_mask"
    mask = specs.get(key)
    if policy != "mixed":
        if mask:
            raise UnbootableError(
                f"{key} goes with the CPU policy mixed only, and that is {policy or 'unset'}. "
                "Change the policy, or take the mask away."
            )
        return frozenset(range(vcpus if policy == "dedicated" else 0))
    if bool(mask) == bool(realtime):
        raise UnbootableError(
            f"The CPU policy mixed takes its pinned vCPUs from {key} or from hw:cpu_realtime, and "
            f"has {'both' if mask else 'neither'}. Give one, such as dedicated_mask: ^0."
        )
    pinned = keys.mask(key, mask, vcpus) if mask else realtime
    if mask and len(pinned) == vcpus:
        raise UnbootableError(
            f"{key}={mask} pins all {vcpus} vCPUs. Leave one out, or make the CPU policy dedicated."
        )
    return pinned


def _node_count(pair: Pair) -> int | None:
    flavor, image = pair.both("numa_nodes")
    if flavor and image:
        raise pair.conflict("numa_nodes")
    count = flavor or image
    return keys.whole_number("The number of NUMA nodes", count) if count else None


def _page_size(pair: Pair) -> PageSize | None:
    flavor, image = pair.both("mem_page_size")
    size = keys.page_size("hw:mem_page_size", flavor) if flavor else None
    if image and size not in ("large", "any"):
        raise UnbootableError(
            f"hw_mem_page_size={image} needs a flavor whose page size is large or any, and that is "
            f"{flavor or 'unset'}. Change that, or take the image's away."
        )
    if not size and any(map(keys.is_true, pair.both("locked_memory"))):
        raise UnbootableError(
            "Locked memory needs a page size. Give the flavor one, such as small."
        )
    return keys.page_size("hw_mem_page_size", image) if image else size


def _check_agreement(pair: Pair, vcpus: int) -> None:
    multiqueue = ["vif_multiqueue_enabled"] if vcpus > 1 else []
    for key in (*_WORDS, *_SWITCHES, *multiqueue):
        flavor, image = pair.both(key)
        same = flavor == image if key in _WORDS else keys.is_true(flavor) == keys.is_true(image)
        if flavor and image and not same:
            raise pair.conflict(key)


def _check_devices(pair: Pair) -> None:
    tpm = any(pair.both("tpm_version"))
    for key in (*_WORDS, *(["tpm_model"] if tpm else [])):
        values = known.SPECS[f"hw:{key}"]
        for value in filter(None, pair.both(key)):
            if not values.allow(value):
                raise UnbootableError(f"hw:{key} is {value!r}. Write {values.wording}.")
    models = set(filter(None, pair.both("tpm_model")))
    if tpm and len(models) > 1:
        raise pair.conflict("tpm_model")
    if "tpm-crb" in models and "1.2" in pair.both("tpm_version"):
        raise UnbootableError("The TPM model tpm-crb needs the version 2.0. Change one of them.")
    _within_flavors(pair, "serial_port_count")
    flavor, image = pair.specs.get("os:secure_boot"), pair.properties.get("os_secure_boot")
    if flavor and image and flavor != image:
        raise UnbootableError(
            f"os_secure_boot={image} is not allowed with os:secure_boot={flavor}. Take one of "
            "them away."
        )
    if flavor and not known.PROPERTIES["os_secure_boot"].allow(flavor):
        raise UnbootableError(f"os:secure_boot is {flavor!r}. Write required or disabled.")


def _numbers(pair: Pair, key: str) -> list[int]:
    """The flavor's and the image's, with 0 for none."""
    try:
        return [int(value or 0) for value in pair.both(key)]
    except ValueError:
        given = " and ".join(map(repr, filter(None, pair.both(key))))
        raise UnbootableError(f"hw:{key} is {given}. Write a whole number.") from None


def _within_flavors(pair: Pair, key: str) -> int:
    flavor, image = _numbers(pair, key)
    if flavor and image and image > flavor:
        raise pair.conflict(key)
    return image or flavor


def _topologies(pair: Pair, vcpus: int) -> list[tuple[int, int, int]]:
    """The sockets, cores and threads that the limits allow."""
    limits = [_within_flavors(pair, f"cpu_max_{part}") for part in TOPOLOGY]
    for part, limit in zip(TOPOLOGY, limits, strict=True):
        if (wish := _numbers(pair, f"cpu_{part}")[1]) > limit > 0:
            raise UnbootableError(f"hw_cpu_{part} is {wish}, and at most {limit} are allowed.")
    divisors = [n for n in range(1, vcpus + 1) if vcpus % n == 0]
    found = [
        parts
        for sockets, cores in itertools.product(divisors, repeat=2)
        if vcpus % (sockets * cores) == 0
        for parts in [(sockets, cores, vcpus // (sockets * cores))]
        if all(part <= (limit or vcpus) for part, limit in zip(parts, limits, strict=True))
    ]
    if not found:
        raise UnbootableError(
            f"No sockets, cores and threads within the hw:cpu_max_ keys come to {vcpus} vCPUs. "
            "Raise one of those."
        )
    return found


def topology_wish_holds(pair: Pair, vcpus: int) -> bool:
    """Whether the guest can have the flavor's hw:cpu_sockets, hw:cpu_cores and hw:cpu_threads."""
    wishes = [_numbers(pair, f"cpu_{part}")[0] for part in TOPOLOGY]
    return any(
        all(wish in (0, part) for wish, part in zip(wishes, parts, strict=True))
        for parts in _topologies(pair, vcpus)
    )


def _layout(pair: Pair, nodes: int, vcpus: int, ram_mb: int) -> list[tuple[CpuSet, int]]:
    """Return each node's vCPUs and memory."""
    cpus = [keys.vcpu_set("hw:numa_cpus", value) for value in pair.indexed("numa_cpus")]
    memory = [keys.whole_number("hw:numa_mem", value) for value in pair.indexed("numa_mem")]
    if not cpus and not memory:
        if vcpus % nodes or ram_mb % nodes:
            raise UnbootableError(
                f"{vcpus} vCPUs and {ram_mb} MiB do not divide evenly among {nodes} NUMA nodes. "
                "Change one of them, or give hw:numa_cpus.N and hw:numa_mem.N."
            )
        each = vcpus // nodes
        return [(frozenset(range(n * each, (n + 1) * each)), ram_mb // nodes) for n in range(nodes)]
    given = sorted(cpu for node in cpus for cpu in node)
    if {len(cpus), len(memory)} != {nodes} or given != list(range(vcpus)) or sum(memory) != ram_mb:
        raise UnbootableError(
            f"hw:numa_cpus.N and hw:numa_mem.N do not match the flavor. Give both for each of its "
            f"{nodes} NUMA nodes, with every vCPU of 0-{vcpus - 1} once and {ram_mb} MiB in all."
        )
    return list(zip(cpus, memory, strict=True))
