"""Print docs/reference/variables.md, from the roles' argument specs."""

import re

import yaml

from tests.support import CHECKOUT

HEAD = """\
# Variables

<!-- Written by `make docs` from roles/*/meta/argument_specs.yml. -->

Set these in `group_vars`, in `host_vars` or with `-e`. Unset, `null` or empty means not managed.
Intent that is taken away takes its block or drop-in with it.

The planner reads all hosts at once, so it cannot see a variable on a play or a role: there, all but
the folders, the config host and `novatune_sysroot` are an error. So is any other name that begins
with `novatune_`. The folders and the config host must be the same for all hosts.

| Variable | Default | Meaning |
|---|---|---|
"""
OPTIONAL = """
## `{role}`

This role reads and checks these itself, so a play may set them too.

| Variable | Default | Meaning |
|---|---|---|
"""


def options(role):
    specs = yaml.safe_load((CHECKOUT / f"roles/{role}/meta/argument_specs.yml").read_text())
    entries = specs["argument_specs"]
    return entries["main"]["options"] | entries.get("secrets", {}).get("options", {})


def page():
    text = HEAD + table(options("plan") | options("survey"))
    for role in ("verify", "rollout", "rebalance", "capacity", "nomad_autoscaler"):
        text += OPTIONAL.format(role=role) + table(options(role))
    return text


def table(specs):
    rows = []
    for name, option in specs.items():
        default = f"`{str(option['default']).lower()}`" if "default" in option else ""
        meaning = re.sub(r"C\((.*?)\)", r"`\1`", option["description"])
        rows.append(f"| `{name}` | {default} | {meaning} |\n")
    return "".join(rows)


if __name__ == "__main__":
    print(page(), end="")
