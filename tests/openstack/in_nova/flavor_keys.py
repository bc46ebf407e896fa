"""What we say of keys, values and filters against Nova's own code, in both directions."""

import random
import re
import unittest
from collections import Counter
from functools import cache
from types import SimpleNamespace
from unittest import mock

import os_resource_classes
import os_traits
from nova import exception, objects
from nova.api.validation.extra_specs import validators
from nova.scheduler.filters.aggregate_instance_extra_specs import AggregateInstanceExtraSpecsFilter
from nova.scheduler.filters.type_filter import AggregateTypeAffinityFilter
from nova.virt import hardware

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.flavors import known, present, remarks, traits
from tests.openstack.in_nova.flavor_rules import TIMES, our_request, request_spec
from tests.support.flavors import in_nova, likely_flavor

VALUES = (
    *("0", "1", "-1", "15", "16", " 2", "1_0", "1.5", "", "x", "True", " yes", "maybe", "2MB"),
    *("2M", "1Gb", "4Kibit", "^0", "0-3,5", "0, 1", "1,", "a:1", "a:1, b:2", "a,b", "a b"),
)
# Nova reads these, though no validator knows them.
UNVALIDATED = {"hw:maxphysaddr_mode", "hw:maxphysaddr_bits"}
PARAMETERS = {
    "group": ["", "1", "_net"],
    "num": ["0", "12"],
    "key": ["a", "a:b"],
    "filter": ["", ":a", ":a:b"],
    "resource": ["A_1"],
    "trait": ["A_1"],
}


def codes(name, *arguments):
    findings = Findings("")
    name(*arguments, findings)
    return {finding.code.removeprefix("flavor-"): finding.text for finding in findings.items}


@cache
def patterns():
    return re.compile(
        "|".join(re.sub(r"\?P<\w+>", "?:", v.name_regex) for v in validators.VALIDATORS.values())
    )


def mistyped(rng, key):
    at = rng.randrange(len(key))
    return key[:at] + rng.choice(["", "s", "_", key[at].swapcase(), key[at] * 2]) + key[at + 1 :]


def novas_reading(vcpus, ram_mb, specs):
    """All that nova.virt.hardware makes of the keys that can be idle."""
    spec = request_spec(vcpus, ram_mb, specs, {})
    pair = spec.flavor, spec.image
    numa = hardware.numa_get_constraints(*pair)
    return (
        numa and [(cell.cpuset, cell.pcpuset, cell.memory) for cell in numa.cells],
        numa and (numa.emulator_threads_policy, hardware.get_pci_numa_policy_constraint(*pair)),
        hardware.get_realtime_cpu_constraint(*pair),
        hardware.get_vtpm_constraint(*pair),
    )


class Agreement(unittest.TestCase):
    def test_the_tables_are_novas(self):
        assert set(traits.TRAITS) == set(os_traits.get_traits())
        assert set(traits.RESOURCE_CLASSES) == set(os_resource_classes.STANDARDS)
        assert all(
            map(patterns().fullmatch, {k.replace(".N", ".0") for k in known.SPECS} - UNVALIDATED)
        )
        fields = objects.ImageMetaProps.fields
        ours = {k.removesuffix(".N"): v for k, v in known.PROPERTIES.items() if ":" not in k}
        assert {name for name in fields if name.startswith("hw_")} <= set(ours) <= set(fields)
        for name, values in ours.items():
            theirs = getattr(fields[name]._type, "_valid_values", None) or ()
            assert all(map(values.allow, theirs)), name
            if theirs and values.wording != "anything":
                assert set(re.split(", | or ", values.wording)) == set(theirs), name

    # Nova has more patterns than `re` keeps, and would compile them all for each key.
    @mock.patch.object(re, "_MAXCACHE", 2000)
    def test_keys_and_values(self):
        rng, seen = random.Random(5), Counter()
        everything = sorted(validators.VALIDATORS.items())
        enums = sorted({word for _, v in everything for word in v.value.get("enum", ())})
        cases = []
        for name, validator in everything:
            key = name.format(**{word: rng.choice(of) for word, of in PARAMETERS.items()})
            own = list(validator.value.get("enum", ()))
            plain = not name.startswith(("trait", "capabilities"))
            cases += [
                (key, value)
                for value in (*own, *(VALUES + tuple(rng.sample(enums, 5)) if plain else "x"))
            ]
            slips = 4 * TIMES if plain else int(rng.random() < 0.1)
            cases += [(mistyped(rng, key), rng.choice(own or VALUES)) for _ in range(slips)]
        for key, value in cases:
            try:
                validators.validate(key, value)
                verdict = None
            except exception.ValidationError as error:
                verdict = "key-unknown" if "does not appear" in str(error) else "value-invalid"
            said = codes(remarks.name_specs, {key: value}).keys() & {"key-unknown", "value-invalid"}
            if verdict is None and not patterns().fullmatch(key):
                # Nova takes a mistyped scope for the operator's own. We may know better.
                verdict = "own scope"
                assert said <= {"key-unknown"}, key
            elif not re.search(r"numa_(cpus|mem)[^.]\d", key):  # its pattern has a bare dot
                assert said == {verdict} - {None}, (key, value)
            seen[verdict] += 1
        assert len(seen) == 4
        assert min(seen.values()) > 50, seen

    def test_a_key_is_called_ignored_exactly_where_it_changes_nothing(self):
        rng, seen = random.Random(5), Counter()
        for _ in range(600 * TIMES):
            vcpus, ram_mb, specs = likely_flavor(rng)
            specs |= rng.choice([{}, {"hw:tpm_version": "2.0"}, {"hw:cpu_realtime": "yes"}])
            key, value = rng.choice(
                [
                    ("hw:emulator_threads_policy", "share"),
                    ("hw:pci_numa_affinity_policy", "socket"),
                    ("hw:cpu_realtime_mask", "^0"),
                    ("hw:tpm_model", "tpm-crb"),
                    (f"hw:numa_mem.{rng.choice([0, 1, 3])}", "512"),
                ]
            )
            more = specs | {key: value}
            if key not in specs and all(our_request(vcpus, ram_mb, s) for s in (specs, more)):
                idle = novas_reading(vcpus, ram_mb, specs) == novas_reading(vcpus, ram_mb, more)
                said = codes(remarks.name_idle_specs, (vcpus, ram_mb, more), (), ())
                assert (key in said.get("key-ignored", "")) == idle, more
                seen[idle] += 1
        assert min(seen[True], seen[False]) > 50, seen

    def test_a_topology_is_called_ignored_where_the_guest_gets_another(self):
        rng, seen = random.Random(5), Counter()
        for _ in range(400 * TIMES):
            vcpus, parts = rng.choice([2, 4, 6, 8]), rng.sample(["sockets", "cores", "threads"], 2)
            wishes = {part: rng.choice([1, 2, 3, 4]) for part in parts[: rng.randint(1, 2)]}
            specs = {f"hw:cpu_{part}": str(count) for part, count in wishes.items()}
            specs[f"hw:cpu_max_{parts[1]}"] = rng.choice("28")
            spec = request_spec(vcpus, 512, specs, {})
            got = hardware.get_best_cpu_topology(spec.flavor, spec.image)
            holds = all(getattr(got, part) == count for part, count in wishes.items())
            assert holds != bool(codes(remarks.name_idle_specs, (vcpus, 512, specs), (), ())), specs
            seen[holds] += 1
        assert min(seen[True], seen[False]) > 50, seen

    def test_the_filters_that_strand(self):
        rng, seen = random.Random(5), Counter()
        signs = ["", "= ", "== ", "!= ", ">= ", "<= ", "s== ", "s< ", "s>= ", "<in> ", "> "]
        signs += ["<or> 2 <or> ", "<all-in> 1 "]
        keys = ["a", "aggregate_instance_extra_specs:a", "aggregate_instance_extra_specs:b", "c:a"]
        for _ in range(1000 * TIMES):
            specs = {k: rng.choice(signs) + rng.choice("124") for k in rng.sample(keys, 2)}
            metadata = {key: rng.sample(["1", "2", "12"], 2) for key in "ab" if rng.random() < 0.8}
            metadata |= rng.choice([{}, {"instance_type": ["x"]}, {"instance_type": ["flavor"]}])
            joined = {key: ", ".join(values) for key, values in metadata.items()}
            host = SimpleNamespace(aggregates=[objects.Aggregate(metadata=joined)])
            for kind in (AggregateInstanceExtraSpecsFilter, AggregateTypeAffinityFilter):
                theirs = kind().host_passes(host, request_spec(1, 1, specs, {}))
                ours = present.passes(kind.__name__, in_nova("flavor", specs), metadata)
                assert ours == theirs, (specs, metadata)
                seen[kind, ours] += 1
        assert len(seen) == 4
