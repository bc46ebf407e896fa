"""Run `adopt` without Ansible, on hosts that were tuned by hand."""

from dataclasses import dataclass, field

from plugins.module_utils.hardware.deployed import PATH
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.kolla.variables import VariableFiles
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.verbs.adopt import report
from plugins.plugin_utils.verbs.adopt.files import InventoryFolder
from plugins.plugin_utils.verbs.adopt.fleet import adopt_fleet
from tests.support.guests import Domain
from tests.support.machines import GIB, Machine

SETS = "[compute]\ncpu_shared_set = 2-7\ncpu_dedicated_set = 8-15\n"
RESERVE = "[DEFAULT]\nreserved_host_memory_mb = 16384\n"
PINNED = Domain(1, "db", pins=("8", "9"), node=1)
PAGED = Domain(2, "cache", pins=("10", "11"), node=1, page_kb=GIB)
FLOATING = Domain(3, "web", cpuset="2-7")


def tuned(conf, args="", pages=(), guests=(PINNED, FLOATING), size_kb=GIB, extra=None, **more):
    """CPUs 0-7 are on node 0, and 8-15 on node 1."""
    return Machine(
        cores_per_node=4,
        numbering="adjacent",
        cmdline=f"root=/dev/sda1 ro {args}",
        pools={(node, size_kb): count for node, count in enumerate(pages)},
        guests=guests,
        extra={PATH: conf, **(extra or {})},
        **more,
    )


@dataclass
class Fleet:
    machines: dict
    """A host with None has no survey."""
    overlays: dict = field(default_factory=dict)
    """By default each host has one of its own, which is what it has deployed."""
    files: dict = field(default_factory=dict)
    groups: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    """By host, as the inventory gives them."""
    targets: dict = field(default_factory=dict)
    netbox_hosts: tuple = ()

    def adopt(self, limit=None):
        """Keep the files that it writes. Like OSISM's, the inventory does not see them."""
        known = {name: machine for name, machine in self.machines.items() if machine}
        own = {f"nova/{name}/nova-compute.conf": m.extra.get(PATH, "") for name, m in known.items()}
        names = list(self.machines)
        groups = {"all": [*names, "ctl1"], "compute": names, **self.groups}
        repository = Repository(
            {name: dump(machine.survey()) for name, machine in known.items()},
            OverlayTree(self.overlays or own),
            guests={name: machine.saved_guests() for name, machine in known.items()},
            variable_files=VariableFiles(
                groups={name: [g for g in groups if name in groups[g]] for name in names}
            ),
        )
        computes = [InventoryHost(name, self.settings.get(name, {})) for name in names]
        folder = InventoryFolder(groups, self.files, self.targets, self.netbox_hosts)
        done = adopt_fleet(
            computes, [InventoryHost("ctl1", {})], limit or names, repository, folder
        )
        self.files = self.files | {edit.file: edit.after for edit in done.edits}
        self.text = "\n".join(report.summary(done, dry=False, osism=False, verbose=False))
        return done
