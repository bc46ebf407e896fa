"""Made-up answers of libvirt, in the shape that a survey saves them."""

from dataclasses import dataclass

from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import OverlayTree, compute_file
from plugins.plugin_utils.planner.inputs import InventoryHost, Repository
from plugins.plugin_utils.verbs.audit.fleet import audit_fleet
from tests.support.machines import Machine

BROADWELL, SKYLAKE, ICELAKE = "Broadwell-noTSX-IBRS", "Skylake-Server-noTSX-IBRS", "Icelake-Server"
ROME = "EPYC-Rome"
_BASE = {"aes", "avx2", "pcid"}
_MODELS = {
    "Westmere": {"aes"},
    BROADWELL: _BASE,
    "Broadwell-v4": _BASE,
    SKYLAKE: {*_BASE, "avx512f", "mpx"},
    ICELAKE: {*_BASE, "avx512f", "gfni", "mpx"},
    ROME: {"aes", "avx2", "sse4a", "npt", "svm"},
}
# libvirt lists these for a model, and QEMU does without them.
_SVM = {"npt", "svm"}
_SPARE = {"mpx", *_SVM}
_HOSTS = {BROADWELL: _BASE, SKYLAKE: _MODELS[SKYLAKE], ICELAKE: _MODELS[ICELAKE] - {"mpx"}}


def answer(generation, *, nests=True):
    if generation == ROME:
        flags = _MODELS[ROME] if nests else _MODELS[ROME] - _SVM
    else:
        flags = _HOSTS[generation] | ({"vmx"} if nests else set())
    runs = {name: len(own - _SPARE) for name, own in _MODELS.items() if own - _SPARE <= flags}
    return {
        "virt_type": "kvm",
        "modes": ["host-passthrough", "host-model", "custom"],
        "flags": " ".join(sorted(flags)),
        "runs": runs,
        "lacks": {n: " ".join(sorted(own - flags)) for n, own in _MODELS.items() if own - flags},
        "svm": {ROME: "npt svm"} if generation == ROME and nests else {},
    }


@dataclass
class Server(Machine):
    generation: str | None = SKYLAKE
    """None where libvirt does not answer."""
    nests: bool = True
    deployed: str | None = None

    def files(self):
        self.processor = "amd" if self.generation == ROME else self.processor
        module = "kvm_amd" if self.processor == "amd" else "kvm_intel"
        files = {f"/sys/module/{module}/parameters/nested": "Y" if self.nests else "N"}
        if self.deployed is not None:
            files["/etc/kolla/nova-compute/nova.conf"] = self.deployed
        return super().files() | files

    def survey(self):
        known = self.generation and answer(self.generation, nests=self.nests)
        return super().survey() | {"cpu_models": known or {"unknown": "no such container"}}


def server(generation=SKYLAKE, **more):
    return Server({0: 16}, 2, generation=generation, **more)


class Fleet:
    """Hosts with one repository. The intent's names lack their prefix."""

    def __init__(self, hosts, overlays=None, **intent):
        self.hosts, self.overlays, self.intent, self.own = hosts, dict(overlays or {}), intent, {}

    def plan(self, only=None, **given):
        settings = {name: self.intent | self.own.get(name, {}) for name in only or self.hosts}
        hosts = [
            InventoryHost(name, {f"novatune_{key}": value for key, value in intent.items()})
            for name, intent in settings.items()
        ]
        surveyed = {name: host for name, host in self.hosts.items() if host}
        repository = Repository(
            {name: dump(host.survey()) for name, host in surveyed.items()},
            OverlayTree(self.overlays),
            guests={name: host.saved_guests() for name, host in surveyed.items()},
            **given,
        )
        plan = plan_fleet(hosts, [], repository)
        audit_fleet(plan, hosts, [], list(self.hosts), repository)
        return plan

    def configure(self, *limit):
        for name, host in self.plan().hosts.items():
            if host.approved and name in (limit or self.hosts):
                self.overlays[compute_file(name)] = host.approved.edit.after or ""
        return self

    def deploy(self):
        for name, host in self.hosts.items():
            host.deployed = self.overlays.get(compute_file(name), "")
        return self
