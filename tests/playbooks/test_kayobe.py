import pytest


@pytest.mark.one_release
def test_an_environment_is_audited_with_its_base_and_the_hosts_groups(cloud):
    folder = "etc/kayobe/environments/prod/kolla/config"
    base = "[DEFAULT]\nreserved_host_memory_mb = {% raw %}{{ reserve }}{% endraw %}\n"
    cloud.write(
        {
            "etc/kayobe/kolla/config/nova.conf": base,
            f"{folder}/nova.conf": "{% raw %}\n{% if x %}\n[pci]\n{% endif %}\n{% endraw %}\n",
            "more.ini": "[monitoring]\nplain1\n",
        }
    )
    cloud.set("group_vars/all", novatune_config_dir=f"{cloud.root}/{folder}", reserve=4096)
    cloud.set("host_vars/plain1", novatune_reserved_memory_mb=None)
    cloud.run("plan", "-i", "more.ini")
    said = {f["code"]: f["message"] for f in cloud.plan["hosts"]["plain1"]["findings"]}
    assert "overlay-invalid" not in said
    assert "4096 MiB (../../../../kolla/config/nova.conf:2)" in said["reserved-memory-too-small"]
    assert "for monitoring" in said["reserved-memory-too-small"]


@pytest.mark.one_release
def test_configure_says_that_kayobe_would_overwrite_its_files(cloud):
    cloud.write({"etc/kolla/config/nova.conf": "", "etc/kolla/inventory/overcloud/hosts": ""})
    cloud.set("group_vars/all", novatune_config_dir=f"{cloud.root}/etc/kolla/config")
    assert "kayobe-overwrites" in cloud.run("configure")
