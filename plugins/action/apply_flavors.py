"""Give the cloud the aggregates, flavors and image properties that flavor_work has planned."""

from importlib.util import find_spec
from typing import Any, ClassVar

from ansible.errors import AnsibleActionFail

from ..plugin_utils.base.findings import Findings
from ..plugin_utils.cloud.nova import Nova
from ..plugin_utils.flavors import filters
from ..plugin_utils.flavors.cloud import Step
from ..plugin_utils.flavors.present import take_census
from ..plugin_utils.flavors.reconcile import reconcile
from ..plugin_utils.flavors.wanted import Wanted
from ..plugin_utils.fleet import work
from ..plugin_utils.glue import internals
from ..plugin_utils.glue.action import FleetAction, api_failure
from ..plugin_utils.glue.openstack import COLLECTION, OpenStack
from ..plugin_utils.glue.sdk import Sdk
from ..plugin_utils.report import text


class ActionModule(FleetAction, internals.InWorkingFolder):
    """clouds.yaml may be in the folder where Ansible was run."""

    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {"wanted": {"type": "str", "required": True}}

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if not arguments["wanted"]:
            return {"refusals": {}, "census": ""}
        if not internals.has_module(self, f"{COLLECTION}.resources"):
            raise AnsibleActionFail(
                f"The collection {COLLECTION} is not installed. Install it and openstacksdk on "
                "the controller. [api-failed]"
            )
        wanted = Wanted.unpack(arguments["wanted"])
        api = OpenStack(wanted.cloud, self.call)
        self._check_login(wanted.cloud)
        with api_failure(
            "The cloud could not be read, and nothing was changed. {}. It takes an admin's entry "
            "in clouds.yaml, named by novatune_cloud. [api-failed]"
        ):
            cloud = api.read(wanted)
        steps, found = reconcile(wanted, cloud)

        findings = Findings("", found)
        taken = steps if self.check_mode else api.take_all(steps, found)
        after = api.read_again(wanted, found) if taken and not self.check_mode else cloud
        census = ""
        if after and wanted.filters.made:
            seen, scheduler = take_census(wanted, after), Findings("nova-scheduler", found)
            filters.report(wanted.filters, seen, scheduler, saved=not self.check_mode)
            census = seen.pack(wanted.filters)
        self.show(text.finding_lines(found))
        if taken:
            heading = "Would change:" if self.check_mode else "Changed:"
            self.show([heading, *(f"  {step.subject}: {step.summary}" for step in taken)])
        return {
            "changed": bool(taken),
            "census": census,
            "diff": list(map(_diff, taken)) if self._task.diff else [],
            "refusals": self.blame_schedulers(work.refusal(findings)) if findings.errors else {},
        }

    def _check_login(self, cloud: str | None) -> None:
        """The modules do not say what is wrong with it. But they may have an SDK or an environment
        of their own, and then only they can try it.
        """
        if not find_spec("openstack") or internals.has_environment(self):
            return
        with api_failure("Nothing was changed: {}. [api-failed]"):
            Nova(Sdk(cloud, patient=False)).require_admin()


def _diff(step: Step) -> dict[str, str]:
    before, after = ("".join(f"{line}\n" for line in lines) for lines in (step.before, step.after))
    return text.diff(step.subject, before, after)
