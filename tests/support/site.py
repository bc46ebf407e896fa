"""One made-up host with its repository, taken through the real jobs without Ansible."""

import os

from plugins.module_utils import file_batch, scheduler_code
from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.hardware.deployed import PATH
from plugins.module_utils.hardware.survey import take_survey
from plugins.module_utils.kvm.job import set_nested
from plugins.module_utils.live.reading import read_live
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.knobs.nesting import NESTING
from plugins.plugin_utils.knobs.storage.knob import STORAGE
from plugins.plugin_utils.kolla.overlays import OverlayTree
from plugins.plugin_utils.kolla.variables import VariableFiles
from plugins.plugin_utils.live import reading
from plugins.plugin_utils.planner.inputs import ExternalInputs, InventoryHost, Repository
from plugins.plugin_utils.verbs.verify import fleet
from tests.support import live
from tests.support.hosts import FakeHost
from tests.support.machines import Machine
from tests.support.planning import HOST, NO_GUESTS, OUR_FILE

MACHINE = Machine({0: 32, 1: 32}, 4)
BUNDLE = {"__init__.py": b"pass\n"}
VERSION = scheduler_code.checksum(BUNDLE)
DEPLOYED_AT = 1_000_000_000


class Site(FakeHost):
    """One host with its repository. Each verb does what the playbook of that name does."""

    def __init__(self, root, intent, machine=MACHINE, *, is_scheduler=False, system="debian"):
        super().__init__(root, machine, system)
        self.programs.modprobe("kvm_intel")
        self.write({PATH: "[DEFAULT]\ntransport_url = rabbit://nova:hunter2@mq\n"})
        live.settle(self)
        self.intent, self.repository, self.guests = dict(intent), {}, NO_GUESTS
        self.configured_at = 0
        self.schedulers = [HOST] * is_scheduler
        self.survey()

    def survey(self):
        self.saved = dump(take_survey(self.files))

    def plan(self):
        host = InventoryHost(HOST, {f"novatune_{k}": value for k, value in self.intent.items()})
        version = VERSION if self.intent.get("external_scheduler") else None
        repository = Repository(
            {HOST: self.saved},
            OverlayTree(self.repository),
            variable_files=VariableFiles(self.repository),
            external=ExternalInputs(version=version),
            guests={HOST: self.guests},
        )
        return plan_fleet([host], [host] * len(self.schedulers), repository)

    def tune(self):
        tuning = self.plan().hosts[HOST].tuning
        set_nested(self.host(), NESTING.of(tuning))
        set_kernel_args(self.host(), tuning.kernel_args)

    def configure(self):
        plan = self.plan()
        tuning, ours = plan.hosts[HOST].tuning, plan.scheduler
        edits = (
            tuning.edit,
            STORAGE.of(tuning).edit,
            ours.edit,
            ours.rules,
            plan.api.edit,
            *ours.volumes.values(),
        )
        files = self.repository | {edit.file: edit.after for edit in edits if edit}
        self.repository = {name: text for name, text in files.items() if text is not None}
        self.configured_at = DEPLOYED_AT + 1
        os.utime(self.files.path(PATH), (DEPLOYED_AT, DEPLOYED_AT))

    def boot(self):
        self.reboot()
        live.settle(self)

    def deploy(self):
        live.deploy(self, self.repository.get("nova.conf"), self.repository.get(OUR_FILE))

    def finish(self):
        for step in (self.tune, self.survey, self.configure, self.boot, self.deploy):
            step()
        return self

    def checks(self, *, final=True, skip=("placement",), placement="", prometheus=""):
        plan = self.plan()
        self.document = read_live(self.host(), fleet.kernel_topics(plan))
        readings = {HOST: reading.load(file_batch.unpack(file_batch.pack(self.document)))}
        times = {OUR_FILE: self.configured_at}
        load_aware = "external_scheduler" in self.intent
        verification = fleet.Verification(
            plan, self.schedulers, readings, skip, final, times, load_aware
        )
        return {c.name: c for c in verification.checks(placement, prometheus)[HOST]}

    def differing(self, **arguments):
        checks = self.checks(**arguments).values()
        return {check.name: check.status for check in checks if check.status != "in-sync"}

    def edit(self, name, old, new):
        text = self.files.text(name)
        assert old in text
        self.write({name: text.replace(old, new)})
