#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: host_survey
short_description: Read a host's CPUs, NUMA nodes, hugepages, kernel and guests
description:
  - Reads sysfs, procfs and a few files under C(/boot), C(/etc) and C(/var/lib), and libvirt's
    domain XML. On the live host, it asks Docker or Podman where that is, and libvirt which CPU
    models the host runs.
  - What cannot be read is returned as V(null).
extends_documentation_fragment: novatune.compute.common
options:
  sysroot:
    description: Read only files under this folder, such as an unpacked sosreport.
    type: path
    default: /
attributes:
  check_mode:
    description: Never changes anything.
    support: full
"""

EXAMPLES = r"""
- name: Survey the host
  novatune.compute.host_survey:
  register: result
"""

RETURN = r"""
survey:
  description: The survey, in the format of C(survey/HOST.json).
  type: dict
  returned: success
guests:
  description: The guests, in the format of C(guests/HOST.json).
  type: dict
  returned: success
clock:
  description: When the reading began, in seconds by the host's clock.
  type: float
  returned: success
asked_at:
  description: When the host was asked, in seconds by the controller's clock.
  type: float
  returned: success
"""

import time

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.guests.census import take_census
from ..module_utils.hardware.cpu_models import read_cpu_models
from ..module_utils.hardware.survey import take_survey
from ..module_utils.host import copied_host, live_host
from ..module_utils.sysroot import Sysroot


def main() -> None:
    module = AnsibleModule({"sysroot": {"type": "path", "default": "/"}}, supports_check_mode=True)
    root = module.params["sysroot"] or "/"
    files = Sysroot(root)
    # A mistyped folder must not replace a good survey with an empty one.
    if not files.exists("/sys") and not files.exists("/proc"):
        module.fail_json(
            msg=f"{root} has neither sys nor proc. Point novatune_sysroot at the folder that does.",
            code="sysroot-invalid",
        )
    host = live_host(module) if root == "/" else copied_host(files)
    clock = time.time()
    survey = take_survey(files)
    if root == "/":
        survey["cpu_models"] = read_cpu_models(host)
    module.exit_json(changed=False, survey=survey, guests=take_census(host), clock=clock)


if __name__ == "__main__":
    main()
