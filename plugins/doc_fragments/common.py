class ModuleDocFragment:
    # Ansible's word for an author without an account on GitHub.
    DOCUMENTATION = r"""
author: The novatune maintainers (!UNKNOWN)
options: {}
"""

    # A note, since a fragment cannot add to RETURN.
    JOB = rf"""{DOCUMENTATION}
notes:
  - A failure also returns C(code), which is one of those in C(docs/findings.md).
"""

    INTERNAL = rf"""{DOCUMENTATION}
description: A part of this collection's roles, and not meant for playbooks. Use the roles instead.
"""
