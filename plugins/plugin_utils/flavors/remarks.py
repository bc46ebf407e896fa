"""Name the keys that Nova lacks, rejects or passes over. The guest may boot, so none is an error.

Nova's validators see only requests of microversion 2.86 and later, so a flavor can hold anything.
"""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache

from ..base.findings import Findings
from ..variables.flavor_model import Specs
from . import known, rules
from .filters import readers
from .keys import Pair, is_true
from .known import PROPERTIES, SPECS, Values

_OTHER_HYPERVISORS = ("vmware", "powervm")
_NEEDS_TOPOLOGY = ("emulator_threads_policy", "pci_numa_affinity_policy", "numa_cpus", "numa_mem")
_NEEDS_SWITCH = {
    "cpu_realtime_mask": "cpu_realtime",
    "ephemeral_encryption_format": "ephemeral_encryption",
    "mem_encryption_model": "mem_encryption",
}
_NEEDS_KEY = {"tpm_model": "tpm_version", "tpm_secret_security": "tpm_version"}


def name_specs(specs: Specs, findings: Findings) -> None:
    for key, value in specs.items():
        scope = known.entry(key).partition(":")[0] if ":" in key else None
        if key in known.VMWARE or scope in _OTHER_HYPERVISORS:
            _ignored(f"{key} is for another hypervisor than libvirt's KVM. Take it out.", findings)
        if known.entry(key) in SPECS:
            _name_value(key, value, SPECS, findings)
        elif scope in known.SCOPES or _likely_spec(key):
            elsewhere = key.replace(":", "_", 1) in PROPERTIES
            hint = f"Put {key.replace(':', '_', 1)} on the image." if elsewhere else None
            _unknown(key, hint or _guess(_likely_spec(key)), findings)


def name_properties(properties: Specs, findings: Findings) -> None:
    for key, value in properties.items():
        if known.entry(key) in PROPERTIES:
            _name_value(key, value, PROPERTIES, findings)
            if key.startswith("trait") and (value == "forbidden" or not key.startswith("trait:")):
                _ignored(f"Nova ignores {key}={value} on an image. Put it on the flavor.", findings)
            continue
        ours = key.lower().startswith(("hw_", "hw:", "trait:"))
        close = _closest(key, PROPERTIES, 0.8 if ours else 0.92)
        if ours or close:
            elsewhere = key.replace("_", ":", 1) in SPECS and f"img{key[2:]}" not in PROPERTIES
            hint = f"Put {key.replace('_', ':', 1)} on the flavor." if elsewhere else None
            _unknown(key, hint or _guess(close), findings)


def name_idle_specs(
    flavor: rules.Sized, images: Sequence[Specs], off: Collection[str], findings: Findings
) -> None:
    """`images` are those that it boots with, and `off` the filters that are surely not enabled."""
    vcpus, ram_mb, specs = flavor
    idle = [dict(_idle(vcpus, ram_mb, Pair(specs, image))) for image in ({}, *images)]
    for key, why in idle[0].items():
        if all(key in other for other in idle):
            _ignored(f"Nova ignores {key} {why}, or take it out.", findings)
    for name, keys in readers(specs).items():
        if name in off:
            _ignored(
                f"The scheduler does not heed {', '.join(keys)}, since {name} is not enabled. Add "
                "it to novatune_scheduler_filters.",
                findings,
            )


def _idle(vcpus: int, ram_mb: int, pair: Pair) -> Iterator[tuple[str, str]]:
    specs = pair.specs
    cells = rules.request(vcpus, ram_mb, specs, pair.properties).cells
    for key in specs:
        name, _, node = key.removeprefix("hw:").partition(".")
        if not key.startswith("hw:") or known.entry(key) not in SPECS:
            continue
        if name in _NEEDS_TOPOLOGY and not cells:
            yield key, "in a guest without NUMA nodes. Pin it or give it hw:numa_nodes"
        elif node and int(node) >= len(cells):
            yield key, f"in a guest whose last NUMA node is {len(cells) - 1}. Raise hw:numa_nodes"
        elif node and int(node) >= len(pair.indexed(name)):
            yield key, f"without hw:{name}.0. Give that"
        elif name in _NEEDS_SWITCH and not any(map(is_true, pair.both(_NEEDS_SWITCH[name]))):
            yield key, f"unless hw:{_NEEDS_SWITCH[name]} is true. Set that"
        elif name in _NEEDS_KEY and not any(pair.both(_NEEDS_KEY[name])):
            yield key, f"without hw:{_NEEDS_KEY[name]}. Give that"
    wishes = [key for key in (f"hw:cpu_{part}" for part in rules.TOPOLOGY) if specs.get(key)]
    if wishes and not rules.topology_wish_holds(pair, vcpus):
        why = f"as written: {vcpus} vCPUs cannot be arranged so. Make sockets x cores x threads"
        yield " with ".join(wishes), f"{why} come to {vcpus}, within any hw:cpu_max_ keys"
    rates = [key for key in ("hw_rng:rate_bytes", "hw_rng:rate_period") if key in specs]
    if not is_true(specs.get("hw_rng:allowed", "true")):
        yield from ((key, "unless hw_rng:allowed is true. Set that") for key in rates)
    elif rates == ["hw_rng:rate_period"]:
        yield rates[0], "without hw_rng:rate_bytes. Give that"


def _name_value(key: str, value: str, table: Mapping[str, Values], findings: Findings) -> None:
    values = table[known.entry(key)]
    if not values.allow(value):
        findings.warning(
            "flavor-value-invalid",
            f"{key} is {value!r}, which is not a value that Nova accepts for that key. Write "
            f"{values.wording}.",
        )
    if key.startswith("hw") and (release := known.SINCE.get(key[3:])):
        findings.note(
            "flavor-key-new",
            f"Only Nova {release} and later read {key}. On an older cloud, take it out.",
        )


def _unknown(key: str, remedy: str, findings: Findings) -> None:
    # Placement and the capabilities' filter match no host against a name that they lack.
    strict = re.match(r"(trait|resources)(?!s:)[\w-]*:|capabilities:", key)
    outcome = "no host may match it" if strict else "it has no effect"
    findings.warning("flavor-key-unknown", f"Nova does not know {key}, so {outcome}. {remedy}")


def _ignored(text: str, findings: Findings) -> None:
    findings.warning("flavor-key-ignored", text)


def _guess(close: str | None) -> str:
    return f"Did you mean {close}?" if close else "Take it out, unless a plugin of yours reads it."


@cache
def _likely_spec(key: str) -> str | None:
    """A key in a scope of the operator's own is a slip only if it is all but one of Nova's."""
    scope, _, name = key.partition(":")
    if known.entry(key).partition(":")[0] in known.SCOPES and name:
        # The validators of Nova 29 to 31 ask for hw:max_cpu_*, which nothing reads.
        return _closest(key.replace("hw:max_cpu_", "hw:cpu_max_"), SPECS, 0.8)
    scopes = difflib.get_close_matches(scope.lower(), known.SCOPES, 1, 0.85)
    guesses = [key.replace("_", ":", 1), f"hw:{key}", *(f"{close}:{name}" for close in scopes)]
    return next((guess for guess in guesses if known.entry(guess) in SPECS), None)


def _closest(key: str, table: Mapping[str, Values], cutoff: float) -> str | None:
    by_lower = {name.lower(): name for name in table if not name.endswith("CUSTOM_NAME")}
    scope, _, name = key.partition(":")
    if known.GROUPED.fullmatch(key) and name.upper().startswith("CUSTOM"):
        return f"{scope}:CUSTOM_{re.sub(r'[^A-Z0-9]', '_', name.upper()[7:]) or 'NAME'}"
    close = difflib.get_close_matches(known.entry(key).lower(), by_lower, 1, cutoff)
    return by_lower[close[0]] if close else None
