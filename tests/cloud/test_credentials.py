"""The logins that real Keystone, Nova and Placement turn away, and the playbooks that need one."""

import pytest

from tests.cloud.repository import Repository

REMEDIES = {
    "no-password": "has no password. Put it in secure.yml",
    "wrong-password": "Keystone refused the entry wrong-password",
    "system-scope": "needs a project-scoped admin",
    "no-admin": "lacks the role admin in the project admin",
}


@pytest.fixture(scope="module")
def repository(api, tmp_path_factory):
    user = {"name": "member", "password": "member-password", "domain_id": "default"}
    user = api("identity", "/users", {"user": user})["user"]
    (project,) = api("identity", "/projects?name=admin")["projects"]
    (role,) = api("identity", "/roles?name=member")["roles"]
    grant = f"/projects/{project['id']}/users/{user['id']}/roles/{role['id']}"
    api("identity", grant, method="PUT")

    repository = Repository.create(tmp_path_factory.mktemp("credentials"))
    repository.set("group_vars/all", novatune_flavors=[{"name": "denied", "vcpus": 1, "ram": 64}])
    # Without intent, verify has nothing to ask Placement.
    repository.set("host_vars/cmp3", novatune_reserved_memory_mb=512)
    repository.run("survey")
    return repository


# The playbooks share one client. Of them, verify alone asks Placement first.
@pytest.mark.parametrize(
    ("playbook", "entry"),
    [
        ("capacity", "wrong-password"),
        ("capacity", "system-scope"),
        ("verify", "system-scope"),
        ("verify", "no-admin"),
        ("rollout", "no-password"),
        ("rollout", "no-admin"),
        ("flavors", "wrong-password"),
        ("flavors", "no-admin"),
    ],
)
def test_a_login_that_will_not_do_gets_its_remedy(repository, entry, playbook):
    repository.set("group_vars/all", novatune_cloud=entry)
    output = repository.run(playbook, "--limit", "cmp3", status=2)
    assert REMEDIES[entry] in output
    assert "forgotten-password" not in output


def test_an_entry_that_is_not_there_is_named(repository):
    repository.set("group_vars/all", novatune_cloud="misspelt")
    assert "misspelt was not found" in repository.run("verify", "--limit", "cmp3", status=2)
