"""Our copies of Nova's knowledge, against Nova itself."""

import random
import unittest
from collections import Counter

import nova.conf
import nova.conf.opts
from nova import exception
from nova.scheduler import filters as nova_filters
from nova.virt import hardware
from oslo_config import types

from plugins.module_utils import cpuset
from plugins.module_utils.parameters import OPTIONS
from plugins.plugin_utils.base import filters
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.host import nova_options
from plugins.plugin_utils.kolla.ini import Entry, Parsed
from plugins.plugin_utils.kolla.overlays import Merged
from plugins.plugin_utils.verbs.audit import options

CONF = nova.conf.CONF


def outcome(parse, text, error):
    try:
        return parse(text)
    except error:
        return None


class Parsers(unittest.TestCase):
    def test_cpu_sets(self):
        rng, accepted = random.Random(0), Counter()
        pieces = [
            *"01279",
            "12",
            "3-9",
            "10-4",
            "^",
            "^5",
            *"--,,,,,",
            " ",
            "\t",
            "+",
            "_",
            "a",
            ":",
            "#",
            "٣",
        ]
        for _ in range(50_000):
            spec = "".join(rng.choices(pieces, k=rng.randint(0, 8)))
            # Nova would spend gigabytes on a long range, which is why ours has a limit.
            if any(sum(map(str.isdigit, word)) > 4 for word in spec.replace("-", ",").split(",")):
                continue
            theirs = outcome(hardware.parse_cpu_spec, spec, exception.Invalid)
            assert outcome(cpuset.parse, spec, ValueError) == theirs, spec
            accepted[theirs is not None] += 1
            if theirs:
                assert hardware.parse_cpu_spec(cpuset.to_text(theirs)) == theirs
        assert min(accepted.values()) > 5000, accepted

    def test_reserved_pages(self):
        def novas(line):
            CONF.set_override("reserved_huge_pages", [types.Dict()(line)])
            for node, counts in hardware.numa_get_reserved_huge_pages().items():
                return (node, *next(iter(counts.items())))
            return None

        self.addCleanup(CONF.clear_override, "reserved_huge_pages")
        sizes = ("2048", "2MB", "1GB", "1GiB", "1Gb", "4KB", "1G", "2M", "2mb", "", "0.5GB")
        lines = [f"node:1,size:{size},count:3" for size in sizes]
        lines += ["", "node:0,size:4", "count:1, size: 4,node:0", "node:a,size:4,count:1"]
        lines += ["node:0,size:4,count:1,node:1,size:4,count:1", "node:0,size:4,count:1,"]
        for line in lines:
            theirs = outcome(novas, line, (ValueError, exception.Invalid))
            assert nova_options.parse_reserved_pages(Entry("", "", line, "", 0)) == theirs, line

    def test_filters_and_defaults(self):
        present = {cls.__name__ for cls in nova_filters.all_filters()}
        assert present == set(filters.BUILT_IN)
        assert present.isdisjoint(filters.REMOVED)
        assert CONF.filter_scheduler.enabled_filters == list(filters.DEFAULT)

    def test_the_table_has_novas_sections_defaults_and_choices(self):
        real = {
            (getattr(group, "name", group), opt.dest): opt
            for group, opts in nova.conf.opts.list_opts()
            for opt in opts
        }
        for row in OPTIONS:
            opt = real[row.section, row.name]
            default = "" if opt.default in (None, []) else str(opt.default).lower()
            assert (row.default, set(row.choices)) == (
                default,
                set(getattr(opt.type, "choices", None) or ()),
            ), row.name

    def test_the_audit_knows_novas_option_names(self):
        real = set()
        for group, opts in nova.conf.opts.list_opts():
            section = getattr(group, "name", group)
            for opt in opts:
                real.add((section, opt.dest))
                real |= {
                    (old.group or section, old.name or opt.dest) for old in opt.deprecated_opts
                }
        tuning = {(s, key) for keys in options.TUNING.values() for key, s in keys.items()}
        assert tuning | set(options.DEPRECATED) <= real
        assert {key for _, key in real}.isdisjoint(options.REMOVED)
        merged = Merged((Parsed([Entry(*option, "", "nova.conf", 1) for option in real]),))
        for service in options.TUNING:
            findings = Findings(service)
            options.check_option_names(merged, service, findings)
            assert not findings.items, findings.items
