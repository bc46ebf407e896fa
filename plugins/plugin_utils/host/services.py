"""What else runs on a compute host, as far as its groups in the inventory tell."""

from collections.abc import Mapping
from typing import NamedTuple


class Service(NamedTuple):
    name: str
    groups: tuple[str, ...]
    """As Kolla-Ansible, OSISM, Kayobe and Ceph's installers call them."""
    mb: int
    threads: int


# Estimates for a small cloud, since only such a one puts these beside its guests.
_SERVICES = (
    Service("control services", ("control", "controllers"), 24576, 6),
    Service("network services", ("network",), 2048, 2),
    Service("monitoring", ("monitoring",), 8192, 2),
    Service("a Ceph monitor", ("ceph-control", "ceph-mon", "mons"), 4096, 1),
    Service("a Ceph manager", ("ceph-control", "ceph-mgr", "mgrs"), 2048, 1),
)


def services_of(variables: Mapping[str, object]) -> list[Service]:
    groups = variables.get("group_names")
    if not isinstance(groups, list | tuple):
        return []
    # Ansible may be set to turn the hyphens of group names into underscores.
    names = {str(group).replace("_", "-") for group in groups}
    return [service for service in _SERVICES if not names.isdisjoint(service.groups)]
