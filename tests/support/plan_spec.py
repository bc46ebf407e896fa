"""Print the argument spec of the role `plan`, from the variables' declarations."""

from fractions import Fraction

import yaml

from plugins.plugin_utils.planner import intent
from plugins.plugin_utils.variables import fleet

HEAD = """\
--- # Written by `make docs` from the declarations in plugins/plugin_utils.
argument_specs:
  main:
    short_description: Derive and check each host's tuning
    description:
      - Prints the plan and its findings, and writes C(plan.json) in the state folder.
      - Intent belongs in the inventory or in extra vars. Unset, null or empty means not managed.
    options:
"""


def option(variable):
    """All are `raw`, since Ansible's own conversion would misread what people type."""
    default = int(variable.default) if isinstance(variable.default, Fraction) else variable.default
    given = {} if default in (None, (), []) else {"default": default}
    return {"type": "raw", **given, "description": variable.description}


def spec():
    variables = (*intent.PLACES, *intent.VARIABLES, *fleet.VARIABLES)
    text = yaml.safe_dump({v.name: option(v) for v in variables}, sort_keys=False, width=100)
    return HEAD + "".join(f"      {line}\n" for line in text.splitlines())


if __name__ == "__main__":
    print(spec(), end="")
