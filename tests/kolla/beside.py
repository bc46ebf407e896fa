"""The services that nothing here tunes. They run in namespaces beside the guests, for speed."""

from tests.cloud import nodes
from tests.cloud.api import PASSWORD, URLS, Api
from tests.kolla.hosts import CTL1

NODE = nodes.CTL1
SERVICE_USERS = ("nova", "placement", "neutron")
PASSWORDS = {
    **dict.fromkeys(("nova_database_password", "nova_api_database_password"), "openstack"),
    **{f"{user}_keystone_password": PASSWORD for user in SERVICE_USERS},
    "keystone_admin_password": PASSWORD,
}


def start():
    for part in ("mariadb", "keystone", "placement", "glance"):
        NODE.run("set-up", part)
    for service in ("rabbitmq", "neutron"):
        NODE.run("start", service)

    api = Api()

    def create(kind, **fields):
        return api("identity", f"/{kind}s", {kind: fields})[kind]["id"]

    for kind, url in (URLS | {"compute": f"http://{CTL1.address}:8774/v2.1"}).items():
        if kind != "identity":
            place = {"service_id": create("service", type=kind, name=kind), "url": url}
            for interface in ("public", "internal"):
                create("endpoint", interface=interface, region_id="RegionOne", **place)

    project = create("project", name="service", domain_id="default")
    roles = {role["name"]: role["id"] for role in api("identity", "/roles")["roles"]}
    for name in SERVICE_USERS:
        user = create("user", name=name, password=PASSWORD, domain_id="default")
        for role in ("admin", "service"):
            api("identity", f"/projects/{project}/users/{user}/roles/{roles[role]}", method="PUT")


def add_image(name):
    """An empty disk. A server needs no operating system to be pinned."""
    api = Api()
    image = api(
        "image", "/v2/images", {"name": name, "disk_format": "raw", "container_format": "bare"}
    )
    api("image", f"/v2/images/{image['id']}/file", bytes(1 << 20), method="PUT")
