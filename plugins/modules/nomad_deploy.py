#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: nomad_deploy
short_description: Run the Nomad Autoscaler and the jobs that it scales (internal)
extends_documentation_fragment: novatune.compute.common.internal
options:
  request:
    description: The connection, the jobs, the ACL policy and the credentials, packed.
    type: str
    required: true
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import file_batch
from ..module_utils.nomad.api import Nomad, NomadError, with_environment
from ..module_utils.nomad.deploy import Deployment


def main() -> None:
    module = AnsibleModule(
        {"request": {"type": "str", "required": True, "no_log": True}}, supports_check_mode=True
    )
    request = file_batch.unpack(module.params["request"])
    connection = with_environment(request["connection"])
    if request["job"] is None and "address" not in connection:
        module.exit_json(changed=False, done=[])

    done: list[str] = []
    try:
        if "address" not in connection:
            raise NomadError("Nomad's address is unknown. Set novatune_nomad_address.")
        deployment = Deployment(Nomad(connection), request["namespace"], module.check_mode, done)
        deployment.run(request)
    except NomadError as error:
        module.fail_json(msg=str(error), code="nomad-deploy-failed", changed=bool(done), done=done)
    for warning in deployment.warnings:
        module.warn(warning)
    module.exit_json(changed=bool(done), done=done)


if __name__ == "__main__":
    main()
