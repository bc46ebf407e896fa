import pytest

from tests.support.cloud import Cloud, recap
from tests.support.machines import EXAMPLE
from tests.support.storage import drained_and_mounted

HOSTS = ("plain1", "plain2", "hci1", "hci2", "pin1")


@pytest.mark.one_release
def test_kollas_variables_come_and_go_with_the_overlay(tmp_path):
    cloud = Cloud.example(tmp_path)
    for host in HOSTS:
        cloud.write(drained_and_mounted(host))
    cloud.write({"host_vars/plain2/vars.yml": "mine: 1\n", "host_vars/hci1/vars.yml": "mine: 2\n"})
    (tmp_path / "host_vars/hci2").symlink_to("hci1")
    # This cannot be written as a file.
    (tmp_path / "host_vars/pin1/zz-novatune.yml").mkdir(parents=True)
    before = cloud.files("host_vars")

    def configure(hosts, *options, status=0):
        return cloud.run("configure", "--limit", ",".join(hosts), *options, status=status)

    intent = ("-e", "novatune_local_storage=true")
    output = configure(HOSTS, *intent, status=2)
    assert recap(output, "failed") == {"hci1", "hci2", "pin1"}
    assert "[overlay-shared]" in output
    assert set(cloud.files("host_vars")) - set(before) == {"plain1.yml", "plain2/zz-novatune.yml"}
    assert [h for h in HOSTS if "images_type = raw" in (cloud.overlay(h) or "")] == [*HOSTS[:2]]

    assert not recap(configure(HOSTS[:2], *intent), "changed")
    cloud.write({"state/guests/plain2.json": EXAMPLE["plain2"].saved_guests()})
    assert "WARNING host-staged" in configure(HOSTS[:2])
    assert set(cloud.files("host_vars")) - set(before) == {"plain2/zz-novatune.yml"}
    assert "images_type = raw" in cloud.overlay("plain2")

    cloud.write(drained_and_mounted("plain2"))
    configure(HOSTS[:2])
    assert cloud.files("host_vars") == before
    assert "images_type" not in cloud.overlay("plain1")
