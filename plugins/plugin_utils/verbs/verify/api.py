"""Compare the aliases that Kolla has deployed for nova-api with the planned ones."""

from ....module_utils.hardware.deployed import API_PATH
from ...fleet.api import ApiPlan
from ...host.passthrough import Line, meaning, objects, spelt
from ...live.checks import DEPLOY, NOT_CONFIGURED, Check, judged, unknown
from ...live.reading import Reading


def check_aliases(plan: ApiPlan, live: Reading) -> Check:
    """The operator's own aliases are theirs."""
    planned = ", ".join(plan.ours)
    if API_PATH in live.closed:
        return unknown("api-aliases", planned, f"{API_PATH} cannot be read")
    if live.api_aliases is None:
        why = f"there is no {API_PATH}; the group nova-api must name the hosts that run the API"
        return unknown("api-aliases", planned, why)
    deployed = [Line("", fields) for text in live.api_aliases for fields in objects(text)]
    wanted = plan.lines.by_name
    same = all(
        meaning(line for line in deployed if line.name == name) == meaning(wanted.get(name, ()))
        for name in plan.ours
    )
    cause = DEPLOY if plan.edit.old_body == plan.edit.new_body else NOT_CONFIGURED
    found = ", ".join(line.name if same else spelt(line.fields) for line in deployed)
    return judged("api-aliases", planned, found or "none", None if same else cause)
