"""Print docs/reference/variables.md, from the roles' argument specs."""

import re

import yaml

from tests.support import CHECKOUT

HEAD = """\
# Variables

<!-- Written by `make docs` from roles/*/meta/argument_specs.yml. -->

Set these in `group_vars`, in `host_vars` or with `-e`. [Input](input.md#values) lists the spellings
that a value may have.

If a variable is unset, `null` or empty, the collection leaves that setting alone. When you unset a
variable, the next run removes what it had written for it.

The planner reads all hosts at once, so it cannot see the variables of a play or a role. It is an
error to set a variable there, unless its section below allows that. Any other name that begins with
`novatune_` is an error too, so that a typing mistake cannot go unnoticed.
"""
IN_A_PLAY = "A play may set these too."
# Each section begins at one variable, and takes in those that are declared after it.
SECTIONS = {
    "novatune_config_dir": f"Folders\n\nThese must be the same for all hosts. {IN_A_PLAY}",
    "novatune_reserved_cpus": "CPUs",
    "novatune_cpu_allocation_ratio": "Overcommit",
    "novatune_reserved_memory_mb": "Memory",
    "novatune_isolate_cpus": "Kernel, devices and the guests' CPU",
    "novatune_local_storage": "Local storage",
    "novatune_scheduler_filters": "Filters, guests and findings",
    "novatune_external_scheduler": "The whole cloud\n\nEach of these has one value for the whole "
    "cloud, whichever hosts you set it for.",
    "novatune_sysroot": "Planning without the host\n\nA play may set this too.",
}


def options(role):
    specs = yaml.safe_load((CHECKOUT / f"roles/{role}/meta/argument_specs.yml").read_text())
    entries = specs["argument_specs"]
    return entries["main"]["options"] | entries.get("secrets", {}).get("options", {})


def page():
    planners, sections = options("plan") | options("survey"), []
    assert set(SECTIONS) <= set(planners)
    for name, option in planners.items():
        if name in SECTIONS:
            sections.append((SECTIONS[name], {}))
        sections[-1][1][name] = option
    for role in ("verify", "rollout", "rebalance", "capacity", "nomad_autoscaler"):
        sections.append((f"`{role}`\n\n{IN_A_PLAY}", options(role)))
    return HEAD + "".join(f"\n## {heading}\n\n{table(specs)}" for heading, specs in sections)


def table(specs):
    rows = ["| Variable | Default | Meaning |\n|---|---|---|\n"]
    for name, option in specs.items():
        default = f"`{str(option['default']).lower()}`" if "default" in option else ""
        meaning = re.sub(r"C\((.*?)\)", r"`\1`", option["description"])
        rows.append(f"| `{name}` | {default} | {meaning} |\n")
    return "".join(rows)


if __name__ == "__main__":
    print(page(), end="")
