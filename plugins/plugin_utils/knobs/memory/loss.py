"""Name a host that has less memory than it had, or than the operator expects."""

from ...base.findings import Findings
from ...host.surveys import Survey
from ...variables.model import Intent
from .variables import EXPECTED_MEMORY, HUGEPAGES

# The expected size may be that of the modules, of which firmware and kernel keep some.
_KEPT_SHARE, _KEPT_MB = 0.02, 2048


def is_as_expected(survey: Survey, intent: Intent) -> bool:
    expected, found = intent[EXPECTED_MEMORY], (survey.memory_kb or 0) // 1024
    return expected is not None and abs(expected - found) <= expected * _KEPT_SHARE + _KEPT_MB


def how_to_expect(gib: int) -> str:
    return f"If that is intended, set {EXPECTED_MEMORY.name}: {gib}G for this host"


def check_loss(survey: Survey, intent: Intent, findings: Findings) -> None:
    """Pages that followed the loss would cost a reboot now, and another after the repair."""
    expected, had_kb = intent[EXPECTED_MEMORY], survey.former_memory_kb
    if survey.memory_kb is None or is_as_expected(survey, intent):
        return
    if expected and expected * 1024 > survey.memory_kb:
        before = f"{EXPECTED_MEMORY.name} is {expected / 1024:.0f} GiB"
    elif had_kb:
        before = f"an earlier survey found {had_kb / 2**20:.0f} GiB"
    else:
        return
    nodes = ", ".join(
        f"{(node.mem_kb or 0) / 2**20:.0f} on node {number}"
        for number, node in survey.nodes.items()
        if node.cpus or number in survey.home_nodes
    )
    gib = round(survey.memory_kb / 2**20)
    derived = any(request.pages == "auto" for request in intent[HUGEPAGES])
    findings.add(
        "error" if derived else "warning",
        "memory-lost",
        f"It has {gib} GiB of memory ({nodes}), and {before}"
        f"{', so its `auto` pages stay as they are' if derived else ''}. Look for a failed "
        f"DIMM, and survey again after the repair. {how_to_expect(gib)}.",
    )
