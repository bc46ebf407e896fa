"""Print docs/reference/parameters.md, from the table of parameters."""

from collections import defaultdict
from itertools import product

from plugins.module_utils.parameters import KERNEL, OPTIONS, TABLE
from plugins.plugin_utils.knobs.kernel_args.knob import EXTRA
from plugins.plugin_utils.knobs.order import KNOBS
from tests.support.cpu_models import ICELAKE, answer
from tests.support.machines import Machine
from tests.support.pci import A100, GPUS
from tests.support.planning import plan
from tests.support.storage import mounted

PAGE = """\
# Parameters

<!-- Written by `make docs` from plugins/module_utils/parameters.py. -->

These are the options of nova-compute and the kernel arguments that the collection knows. The survey
records them. The plan compares them with what a host runs, and says what the change takes.

| A change takes | Meaning |
|---|---|
| restart | Kolla deploys Nova, which restarts nova-compute. Guests keep running |
| drain | The same restart, on a host without guests |
| reboot | The host is drained and rebooted |

That is the least that a change takes. If a new value would hurt a host's guests, the host is
[staged](../guides/guests.md) until it is empty.

The last column has the [variables](variables.md) that make the collection write the parameter.
Further variables may shape its value. Where the column is empty, the collection only reads what you
have set.

## Options of nova-compute

| Section | Option | Nova's default | A change takes | Written for |
|---|---|---|---|---|
{options}
## Kernel arguments

`novatune_kernel_args` adds [further arguments](arithmetic.md#further-kernel-arguments) of your own.

| Argument | A change takes | Written for |
|---|---|---|
{arguments}"""
# Each variable is tried with those of these values that it can read.
VALUES = (
    *(True, 2, 50, "auto", "never", "host-model", "5-7,13-15", ["/dev/sdb"]),
    [{"size": "1G", "pages": 8, "host_pages": {0: 1}}],
    [{"name": "a100", "id": A100}],
)


def writers():
    """Return the variables by parameter. Only planning with each of them can tell."""
    survey = mounted(Machine({0: 32, 1: 32}, 4, cards=GPUS).survey(), managed=True)
    survey["cpu_models"] = answer(ICELAKE)
    # With the IOMMU on by our own arguments, they are written beside the devices.
    survey["kernel"]["own_boot_args"] = ["intel_iommu=on", "iommu=pt"]

    def written(intent):
        tuning = plan(survey, **intent).host.tuning
        keys = {arg.partition("=")[0] for arg in tuning.kernel_args} if tuning else ()
        return {r for r in TABLE if tuning and (r in tuning.options or r.name in keys)}

    # Some variables act only where there are dedicated CPUs.
    bases = [(base, written(base)) for base in ({}, {"dedicated_percent": 50})]
    found = defaultdict(dict)
    for variable in (v for knob in KNOBS for v in knob.variables if v is not EXTRA):
        for value, (base, without) in product(VALUES, bases):
            if can_read(variable, value):
                for row in (
                    written(base | {variable.name.removeprefix("novatune_"): value}) - without
                ):
                    found[row][variable.name] = None
    # The guard is no host's own variable, and acts only beside a reserve.
    guard = {"guard_ordinary_memory": True}
    for row in written({"reserved_memory_mb": 8192} | guard) - written(
        {"reserved_memory_mb": 8192}
    ):
        found[row]["novatune_guard_ordinary_memory"] = None
    return found


def can_read(variable, value):
    try:
        variable.convert(value)
    except ValueError:
        return False
    return True


def page():
    variables = writers()

    def line(row, *cells):
        names = ", ".join(f"`{name}`" for name in variables[row])
        return f"| {' | '.join([*cells, row.takes, names])} |\n"

    options = (
        line(row, f"`[{row.section}]`", f"`{row.name}`", f"`{row.default}`" if row.default else "")
        for row in OPTIONS
    )
    arguments = (line(row, f"`{row.name}`") for row in TABLE if row.section == KERNEL)
    return PAGE.format(options="".join(options), arguments="".join(arguments))


if __name__ == "__main__":
    print(page(), end="")
