"""Where the configuration repository is. One run has one, whichever host a task speaks for."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

from ..variables.parser import Unreadable
from .intent import CONFIG_DIR, CONFIG_HOST, INVENTORY_DIR, LOCATIONS, STATE_DIR, likely_meant


class LocationError(ValueError):
    pass


@dataclass(frozen=True)
class Locations:
    config_host: str
    config_dir: str
    state_dir: str
    inventory_dir: str | None = None

    @property
    def osism_repository(self) -> str | None:
        """None under plain Kolla-Ansible."""
        repository = self.config_dir.removesuffix("/environments/kolla/files/overlays")
        return None if repository == self.config_dir else repository

    def overlay(self, file: str) -> str:
        return f"{self.config_dir}/{file}"

    def state(self, file: str) -> str:
        return f"{self.state_dir}/{file}"

    def inventory(self, file: str) -> str:
        return f"{self.inventory_dir}/{file}"

    def survey(self, host: str) -> str:
        return self.state(f"survey/{host}.json")

    def guests(self, host: str) -> str:
        return self.state(f"guests/{host}.json")


def find_locations(
    settings: Mapping[str, Mapping[str, object]], working_dir: str, inventory_dir: str | None = None
) -> Locations:
    """`settings` are the novatune_* variables by host. Hosts that leave one unset have no say."""
    for owner, variables in settings.items():
        for name in variables:
            if name not in LOCATIONS and likely_meant(name) in LOCATIONS:
                raise LocationError(
                    f"{owner}: {name} is not a variable of this collection. Did you mean "
                    f"{likely_meant(name)}? [variable-unknown]"
                )
    host = _agreed(settings, CONFIG_HOST.name) or CONFIG_HOST.unset

    def folder(name: str, default: str) -> str:
        path = _agreed(settings, name) or default
        if path.startswith(("/", "~")):
            return path
        if host != CONFIG_HOST.default:
            raise LocationError(f"{name} is {path!r}, but on {host} it must be an absolute path.")
        return posixpath.normpath(posixpath.join(working_dir, path))

    config_dir = folder(CONFIG_DIR.name, CONFIG_DIR.unset)
    beside_it = posixpath.join(posixpath.dirname(config_dir), "novatune")
    # The controller's own inventory folder says nothing of another host's.
    default = inventory_dir if host == CONFIG_HOST.default else None
    known = _agreed(settings, INVENTORY_DIR.name) or default
    return Locations(
        host,
        config_dir,
        folder(STATE_DIR.name, beside_it),
        folder(INVENTORY_DIR.name, known) if known else None,
    )


def _agreed(settings: Mapping[str, Mapping[str, object]], name: str) -> str | None:
    hosts_by_value: dict[str, str] = {}
    for host, variables in settings.items():
        value = variables.get(name)
        if isinstance(value, Unreadable):
            raise LocationError(f"{host}: {name} cannot be rendered: {value.reason}.")
        if value:
            hosts_by_value.setdefault(posixpath.normpath(str(value)), host)
    if len(hosts_by_value) > 1:
        first, second, *_ = (f"{value!r} for {host}" for value, host in hosts_by_value.items())
        raise LocationError(f"{name} is {first} and {second}. Set it once, in group_vars/all.")
    return next(iter(hosts_by_value), None)
