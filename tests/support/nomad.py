"""Sound Nomad variables, for tests to vary."""

from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.verbs.nomad.settings import PREFIX, parse

POOL = {
    "name": "workers",
    "max": 10,
    "node_class": "autoscaler",
    "target": "aws-asg",
    "config": {"aws_asg_name": "nomad-client"},
}
NOVA_POOL = {
    **POOL,
    "name": "vms",
    "target": "os-nova",
    "config": {
        "pool_name": "vms",
        "name_prefix": "vm-",
        "image_name": "Nomad client",
        "flavor_name": "m1.large",
        "network_name": "private",
    },
}
NOVA_SETTINGS = {
    "autoscaler_plugin_dir": "/plugins",
    "autoscaler_credentials": {"OS_PASSWORD": "s3cr3t"},
}


def parsed(**variables):
    findings = Findings("nomad1")
    result = parse({PREFIX + name: value for name, value in variables.items()}, findings)
    return result, [finding.text for finding in findings.errors]


def settings(**variables):
    result, errors = parsed(**variables)
    assert not errors
    return result
