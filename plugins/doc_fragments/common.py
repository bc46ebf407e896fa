# ansible-test reads only plain strings here, and wants !UNKNOWN in place of a name on GitHub.
class ModuleDocFragment:
    DOCUMENTATION = r"""
author: The novatune maintainers (!UNKNOWN)
options: {}
"""

    # A note, since a fragment cannot add to RETURN.
    JOB = r"""
author: The novatune maintainers (!UNKNOWN)
notes:
  - A failure also returns C(code), which is one of those in C(docs/reference/findings.md).
options: {}
"""

    INTERNAL = r"""
author: The novatune maintainers (!UNKNOWN)
description: A part of this collection's roles, and not meant for playbooks. Use the roles instead.
options: {}
"""
