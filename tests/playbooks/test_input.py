"""The example as people type and save it gives the same plan, or a message that says where."""

import shutil

import pytest

from tests.support import read_tree, write_tree
from tests.support.cloud import recap

INI = """
[compute]
Pin-1.Example.test novatune_hugepages="[{'size': '1GB', 'pages': 'Auto'}]"
../escape
[compute:vars]
novatune_reserved_memory_mb=auto
novatune_nested=yes
novatune_dedicated_percent=100%
novatune_isolate_cpus=True
novatune_typical_guest_memory_mb=16GiB
novatune_transparent_hugepages=never
[nova-scheduler]
ctl1
"""


def test_an_ini_inventory_with_odd_names(cloud):
    cloud.run("configure", "--limit", "pin1")
    expected = cloud.plan["hosts"]["pin1"]["kernel_args"], cloud.overlay("pin1")
    name = "Pin-1.Example.test"
    for folder in ("survey", "guests"):
        saved = cloud.root / "state" / folder
        (saved / "pin1.json").rename(saved / f"{name}.json")
    write_tree(cloud.root, {"state/escape.json": cloud.files()[f"state/survey/{name}.json"]})
    (cloud.root / "group_vars/compute.yml").unlink()
    cloud.write({"hosts.ini": INI.replace("\n", "\r\n")})
    before = set(read_tree(cloud.root.parent))

    output = cloud.run("configure", status=2, inventory="hosts.ini")
    assert (cloud.plan["hosts"][name]["kernel_args"], cloud.overlay(name)) == expected
    assert recap(output, "failed") == {"../escape"}
    added = set(read_tree(cloud.root.parent)) - before
    assert added == {f"cloud/overlays/nova/{name}/nova-compute.conf"}
    assert "WARNING host-departed: hci1, hci2, pin2, plain1, plain2\n" in output
    assert "remove survey/pin3.json and nova/pin3/nova-compute.conf" in " ".join(output.split())


@pytest.mark.one_release
def test_files_from_other_editors(cloud):
    cloud.run("configure")
    expected = {host: about.get("nova_options") for host, about in cloud.plan["hosts"].items()}
    files = {name: data.replace(b"\n", b"\r\n").rstrip() for name, data in cloud.files().items()}
    for name in files:
        if name.endswith((".yml", ".json")):
            files[name] = b"\xef\xbb\xbf" + files[name]
        elif name.endswith(".conf"):
            theirs = "[DEFAULT]\r\n# Größe 大\r\ndebug\t=\tfalse\r\n[DEFAULT]\r\n"
            files[name] = theirs.encode() + files[name]
    cloud.write(files)
    shutil.move(cloud.root / "overlays/nova/pin3", cloud.root / "elsewhere")
    (cloud.root / "overlays/nova/pin3").symlink_to("../../elsewhere")

    cloud.set("group_vars/pinned", novatune_reserved_memory_mb="20G")
    cloud.run("configure", "-e", "novatune_reserved_memory_mb=auto")
    assert {h: about.get("nova_options") for h, about in cloud.plan["hosts"].items()} == expected
    for host in ("pin1", "pin3", "plain1"):
        name = f"overlays/nova/{host}/nova-compute.conf"
        text = (cloud.root / name).read_bytes()
        assert text.startswith(files[name].partition(b"\r\n# BEGIN")[0])
        assert text.count(b"\n") == text.count(b"\r\n")


def test_each_fault_names_its_place_and_costs_one_host(cloud):
    conflict = "[DEFAULT]\n<<<<<<< HEAD\ndebug = 1\n=======\ndebug = 0\n>>>>>>> theirs\n"
    cloud.write(
        {
            "host_vars/pin1.yml": "---\nnovatune_hugepages:\n  - size: 1G\n    pages: 1:32\n",
            "overlays/nova/pin2/nova.conf": conflict,
            "overlays/nova/plain1/nova-compute.conf": "[DEFAULT]\ndebug = 1\n".encode("utf-16-le"),
            "overlays/nova/plain2/nova-compute.conf": "[DEFAULT]\rdebug = 1\r",
            "state/survey/hci1.json": cloud.files()["state/survey/hci1.json"][:400],
            "state/survey/hci2.json": '{"format": 2}',
        }
    )
    before = cloud.files("overlays")
    cloud.run("configure", status=2)
    said = {h: str(about["findings"]) for h, about in cloud.plan["hosts"].items()}
    assert "host_vars/pin1.yml:4 has 1:32, which YAML reads as the number 92" in said["pin1"]
    assert "nova/pin2/nova.conf:2: a merge conflict" in said["pin2"]
    assert "nova/plain1/nova-compute.conf: the file is not UTF-8" in said["plain1"]
    assert "nova/plain2/nova-compute.conf has lines that end in CR alone" in said["plain2"]
    assert "survey/hci1.json is damaged" in said["hci1"]
    assert "survey/hci2.json has format 2" in said["hci2"]
    changed = {name for name, data in cloud.files("overlays").items() if before.get(name) != data}
    assert changed == {"nova/pin3/nova-compute.conf", "nova/nova-scheduler.conf"}
