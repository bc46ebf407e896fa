"""Say what is wrong with a login, in the words of clouds.yaml."""

from collections.abc import Collection, Mapping
from typing import Any

FILES = (
    "novatune_cloud names an entry under `clouds:` in the controller's clouds.yaml and secure.yml, "
    "which must be plain YAML and not encrypted"
)
_PASSWORD_TYPES = ("password", "v3password")


def entry_name(cloud: str | None) -> str:
    return f"the entry {cloud} of clouds.yaml" if cloud else "the default cloud"


def missing(cloud: str | None, auth_type: str | None, auth: Mapping[str, Any]) -> str | None:
    if auth_type not in _PASSWORD_TYPES:
        return None
    if not auth.get("auth_url") and not cloud:
        return "no cloud is named. Set novatune_cloud to an entry of clouds.yaml, such as admin"
    if not auth.get("password"):
        return (
            f"{entry_name(cloud)} has no password. Put it in secure.yml beside that file, under "
            "the same entry. Under OSISM, that is environments/openstack/secure.yml on the manager"
        )
    return None


def refused(cloud: str | None) -> str:
    return (
        f"Keystone refused {entry_name(cloud)}. Check its user and project, and the password in "
        "secure.yml. The user needs a role in that project"
    )


def unfit(cloud: str | None, project: str | None, roles: Collection[str]) -> str | None:
    """Why Nova's default policies refuse a token that Keystone has given."""
    if not project:
        return (
            f"{entry_name(cloud)} is scoped to the system or a domain, and Nova needs a "
            "project-scoped admin. Give it project_name and project_domain_name instead"
        )
    if "admin" not in map(str.lower, roles):
        return (
            f"{entry_name(cloud)} lacks the role admin in the project {project}, where it has "
            f"{', '.join(sorted(roles)) or 'none'}. Name an admin's entry in novatune_cloud"
        )
    return None
