"""Print docs/reference/findings.md, from the catalogue of codes."""

from itertools import groupby

from plugins.plugin_utils.base import catalogue

HEAD = """\
# Findings

<!-- Written by `make docs` from plugins/plugin_utils/base/catalogue.toml. -->

A finding says what is wrong, what would happen, and what to do. Its code never changes.

An error (E) [refuses](glossary.md#refused) its host, or the overlay of the scheduler or the API. A
warning (W) or a note (N) stops nothing. If the [audit](../guides/audit.md) finds the same fault in
the tuning that you have now, it gives the error's code as a warning.

The effect is what the fault would lead to. The output sorts findings by severity, and then by
effect, the worst first.

## Accepting a finding

You can accept a finding that only costs speed or margin. The tables mark those codes.

```yaml
novatune_accept: [cpu-zero-taken, core-split]
```

The finding then shows as a note, and no longer refuses its host. Set the list for a host or for a
group. As with any Ansible variable, a host's list replaces its group's. A finding about the
scheduler, a flavor or a stray file belongs to no one host. To accept it, list its code for all
compute hosts, or for all scheduler hosts.

A finding that stops Nova, a boot or a guest cannot be accepted. Such a code in the list is an
error, and so is a code that does not exist. Accepting never lets a change through that would hurt
a host's present guests: that change is still [staged](../guides/guests.md).
"""
INTRODUCTIONS = {
    "Flavors, images and aggregates": "An error refuses that flavor or image alone. "
    "Those marked * come from `flavors`, which reads the cloud.",
    "Rollout": "An error stops the rollout. These are not in `plan.json`.",
    "Failures at run time": "These fail a task, and are not in `plan.json`.",
}


def page():
    text = HEAD
    for section, rows in groupby(catalogue.entries().items(), lambda row: row[1].section):
        text += f"\n## {section}\n\n"
        if section in INTRODUCTIONS:
            text += f"{INTRODUCTIONS[section]}\n\n"
        text += "| Code | Severity | Meaning | Effect | Can be accepted |\n|---|---|---|---|---|\n"
        for code, entry in rows:
            cells = entry.severities, entry.means, entry.effect or "", "yes" if entry.accept else ""
            text += f"| `{code}` | {' | '.join(cells)} |\n"
    return text


if __name__ == "__main__":
    print(page(), end="")
