"""OSISM writes a device's variables from NetBox into any host_vars that begin with its name.

So a file of ours for cmp10 would get those of cmp1, with its address.
"""

from collections.abc import Collection, Mapping

from ..base.findings import Findings
from ..variables import values
from .editor import Edit
from .variables import last_words

SETTINGS = ("environments/configuration.yml", "environments/manager/configuration.yml")
"""The files in OSISM's repository that say whether it uses NetBox."""


def may_be_in_use(texts: Mapping[str, str]) -> bool:
    """`texts` are those of SETTINGS. A value that cannot be read here may be true."""
    _, value = last_words(texts).get("manager_inventory_from_netbox", (None, False))
    try:
        return values.boolean(value)
    except ValueError:
        return True


def check_own_file(host: str, edit: Edit, devices: Collection[str], findings: Findings) -> None:
    """For a file in host_vars that would not exist without our block."""
    others = [host[:end] for end in range(1, len(host)) if host[:end] in devices]
    if not others:
        return
    text = (
        f"OSISM finds a NetBox device's host_vars by the start of their name, so {edit.file} "
        f"{'would' if edit.before is None else 'may'} give {host} the variables of {others[-1]}, "
        f"with its address. Rename {others[-1]}, or set manager_inventory_from_netbox: false. If "
        f"NetBox has no such device, begin {edit.file} with a line `---`."
    )
    if edit.before is None:
        findings.refuse("host-vars-prefix", text)
    findings.warning("host-vars-prefix", text)
