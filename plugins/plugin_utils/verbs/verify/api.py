"""Compare the aliases that Kolla has deployed for nova-api with the planned ones."""

from collections.abc import Iterator

from ....module_utils.hardware.deployed import API_PATH
from ...fleet.api import ApiPlan
from ...host.passthrough import Line, meaning, objects, spelt
from ...live.checks import DEPLOY, NOT_CONFIGURED, Check, judged, unknown
from ...live.reading import Reading


def check_aliases(plan: ApiPlan, live: Reading) -> Iterator[Check]:
    """The operator's own aliases are theirs. A scheduler's host need not have an API."""
    planned = ", ".join(plan.ours)
    if plan.ours and API_PATH in live.closed:
        yield unknown("api-aliases", planned, f"{API_PATH} cannot be read")
    elif plan.ours and live.api_aliases is not None:
        deployed = [Line("", fields) for text in live.api_aliases for fields in objects(text)]
        wanted = plan.lines.by_name
        same = all(
            meaning(line for line in deployed if line.name == name) == meaning(wanted.get(name, ()))
            for name in plan.ours
        )
        cause = DEPLOY if plan.edit.old_body == plan.edit.new_body else NOT_CONFIGURED
        found = ", ".join(line.name if same else spelt(line.fields) for line in deployed)
        yield judged("api-aliases", planned, found or "none", None if same else cause)
