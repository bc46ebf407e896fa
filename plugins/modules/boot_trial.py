#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: boot_trial
short_description: Boot new kernel arguments once before they become the default
description:
  - The new arguments are those that M(novatune.compute.kernel_cmdline) was last given. It may run
    before or after the trial is armed. This module never reboots.
  - A state that is cut short at any point leaves the host bootable, and can be asked for again.
  - After a trial that fell back, or was abandoned while it ran, new arguments reach the default
    entry only through a trial that is accepted.
extends_documentation_fragment: novatune.compute.common.job
options:
  state:
    description:
      - V(probe) changes nothing.
      - V(armed) gives the default entry the arguments that are running, and a one-time entry the
        new ones and C(panic=10), even if they are the same. It fails where no trial is possible.
        In the phases V(on-trial) and V(fell-back) it changes nothing, so to try the same
        arguments again, abandon the trial first.
      - V(accepted) makes the new arguments the default, and removes the trial entry. It fails
        if there are new arguments and the host is not on trial.
      - V(abandoned) removes the trial entry. The default entry keeps the arguments that were
        running when the trial was armed.
    type: str
    choices: [probe, armed, accepted, abandoned]
    required: true
attributes:
  check_mode:
    description: Predicts the change. RV(phase) is the present one.
    support: full
  diff_mode:
    description: Shows our arguments, in the default entry and for the trial.
    support: full
"""

EXAMPLES = r"""
- name: Arm a trial of the arguments that tune has written
  novatune.compute.boot_trial:
    state: armed

- name: Reboot
  ansible.builtin.reboot:

- name: Keep them, or fail if the host fell back
  novatune.compute.boot_trial:
    state: accepted
"""

RETURN = r"""
phase:
  description:
    - The phase that the host is left in.
    - V(armed) is before the reboot, and V(on-trial) after it. V(fell-back) means that GRUB has
      used the one-time entry, and the host runs other arguments.
  type: str
  choices: [none, armed, on-trial, fell-back]
  returned: always
possible:
  description: Whether a trial can be armed. False where GRUB cannot write its environment.
  type: bool
  returned: success
reason:
  description: Why no trial is possible, or else empty.
  type: str
  returned: success
"""

import contextlib

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.boot.trial import report
from ..module_utils.boot.trial_record import maybe_secret, phase
from ..module_utils.host import HostError, failure, live_host, our_turn
from ..module_utils.masking import Mask


def main() -> None:
    states = ["probe", "armed", "accepted", "abandoned"]
    module = AnsibleModule(
        {"state": {"type": "str", "choices": states, "required": True}}, supports_check_mode=True
    )
    host, mask = live_host(module), Mask()
    for arg in maybe_secret(host.files, ()):
        mask.hide_word(arg)
    state = module.params["state"]
    try:
        with contextlib.nullcontext() if state == "probe" else our_turn(host):
            result = report(host, state)
        module.exit_json(**mask.within(result))
    except (HostError, OSError) as error:
        module.fail_json(**mask.within(failure(error)), phase=phase(host.files))


if __name__ == "__main__":
    main()
