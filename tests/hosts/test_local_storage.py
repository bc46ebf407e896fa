"""`site` on a folder that plays a host with a mount of the operator's. Disks are in tests/disks."""

import pytest

from plugins.module_utils.storage import guard
from tests.support.cloud import Cloud
from tests.support.hosts import FakeHost, sandbox
from tests.support.machines import EXAMPLE

LIMIT = ("--limit", "plain1")


@pytest.mark.one_release
def test_the_guard_comes_with_the_configuration_and_goes_after_it(tmp_path):
    cloud = Cloud.example(tmp_path / "cloud")
    files = {"/proc/mounts": "/dev/sdb /var/lib/nova xfs rw 0 0"}
    fake = FakeHost(tmp_path / "plain1", EXAMPLE["plain1"], files=files)
    cloud.set("host_vars/plain1", novatune_nested=None, **sandbox(fake))

    cloud.run("site", *LIMIT, "-e", "novatune_local_storage=yes")
    assert "images_type = raw" in cloud.overlay("plain1")
    assert "PENDING. The mount on /var/lib/nova and its guard stay" in cloud.run("site", *LIMIT)
    assert "images_type" not in cloud.overlay("plain1")
    assert guard.is_present(fake.files)

    cloud.run([{"hosts": "plain1", "gather_facts": False, "roles": ["novatune.compute.local_ssd"]}])
    assert not guard.is_present(fake.files)
