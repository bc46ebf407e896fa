"""OSISM generates the inventory: a copy of the repository's, flat, with NetBox's variables."""

import pytest
import yaml

from plugins.module_utils.scheduler_code import volume
from plugins.plugin_utils.base.findings import Findings
from plugins.plugin_utils.knobs.storage.knob import STORAGE
from plugins.plugin_utils.knobs.storage.kolla import DATA_DIR
from plugins.plugin_utils.kolla import netbox
from plugins.plugin_utils.kolla.variables import VariableFiles
from plugins.plugin_utils.planner.inputs import (
    ExternalInputs,
    InventoryHost,
    without_misread_numbers,
)
from plugins.plugin_utils.planner.intent import OPERATOR_VOLUMES
from plugins.plugin_utils.scheduler import volumes
from plugins.plugin_utils.variables.parser import Unreadable
from tests.support.planning import HOST
from tests.support.repository import VERSION, Repo

KEY, FILE, GROUP = volumes.KOLLA_VOLUMES, "host_vars/ctl1.yml", "group_vars/control.yml"
JOINED = "{{ ['/b:/b'] + (novatune_scheduler_volumes | default([])) }}"


class FlatScheduler:
    def __init__(self, in_group_vars=None, elsewhere=None):
        self.text, self.in_group_vars, self.elsewhere = None, in_group_vars, elsewhere
        self.sync()

    def sync(self):
        theirs = self.elsewhere if self.in_group_vars is None else self.in_group_vars
        self.inventory = {KEY: theirs} | yaml.safe_load(self.text or "{}")

    def configure(self, version=VERSION):
        theirs = {} if self.in_group_vars is None else {KEY: self.in_group_vars}
        files = VariableFiles(
            {FILE: self.text} if self.text else {},
            group_vars={GROUP: yaml.safe_dump(theirs)},
            groups={"ctl1": ["all", "control"]},
        )
        inputs = ExternalInputs(version, inherited_volumes={"ctl1": self.inventory})
        self.findings = Findings("ctl1")
        self.text = volumes.plan_volume("ctl1", [VERSION], inputs, files, self.findings).after
        return yaml.safe_load(self.text or "{}")


@pytest.mark.parametrize(
    "theirs",
    [{}, {"in_group_vars": ["/b:/b"]}, {"elsewhere": ["/b:/b"]}, {"in_group_vars": JOINED}],
)
def test_the_volumes_stay_through_syncs_removal_and_return(theirs):
    host = FlatScheduler(**theirs)
    first = host.configure()
    assert first["novatune_scheduler_volumes"] == [volume(VERSION)]
    assert (KEY in first) == (JOINED not in theirs.values())
    for _ in range(3):
        host.sync()
        assert host.configure() == first
    assert [item.code for item in host.findings.items] == ["scheduler-volume-kept"] * (
        "elsewhere" in theirs
    )
    assert host.configure(None) == {}
    assert host.configure() == first


@pytest.mark.parametrize("before", [{}, {"in_group_vars": ["/b:/b"]}, {"elsewhere": ["/b:/b"]}])
@pytest.mark.parametrize("after", [["/c:/c"], [], JOINED])
def test_an_edit_in_group_vars_arrives_although_our_block_hides_it(before, after):
    host = FlatScheduler(**before)
    host.configure()
    host.in_group_vars = after
    host.sync()
    written = host.configure()
    assert written.get(OPERATOR_VOLUMES) == (None if after == JOINED else after)
    assert not host.findings.items
    host.sync()
    assert host.configure() == written


def test_group_vars_are_read_as_ansible_reads_them():
    texts = {
        "group_vars/all.yml": "a: all\nb: all\nc: all\n",
        "group_vars/nova/": "",
        "group_vars/nova/1.yml": "a: first\nb: first\n",
        "group_vars/nova/2.yml": "a: second\n",
        "group_vars/nova/3.yml~": "a: backup\n",
        "group_vars/nova.yml": "c: hidden by the folder\n",
        "group_vars/other.yml": "d: other\n",
    }
    files = VariableFiles(group_vars=texts, groups={"h": ["all", "nova"]})
    assert [files.group_var("h", name) for name in "abcd"] == [
        ("group_vars/nova/2.yml", "second"),
        ("group_vars/nova/1.yml", "first"),
        ("group_vars/all.yml", "all"),
        None,
    ]


@pytest.mark.parametrize("folder", [None, "/data/nova"])
def test_our_storage_variables_are_not_taken_for_the_operators(folder):
    theirs = {DATA_DIR: folder} if folder else {}
    repo = Repo(nova_backend_ceph="yes", **theirs)
    repo.inputs |= {"group_vars": {GROUP: yaml.safe_dump(theirs)}, "groups": {HOST: ["control"]}}
    first = repo.configure(local_storage=True)
    assert f"moves from {folder or 'nova_compute'} to /var/lib/nova" in first.disruption
    written = dict(repo.files)

    repo.variables |= yaml.safe_load(written[f"host_vars/{HOST}.yml"])
    repo.configure(local_storage=True)
    assert repo.files == written
    assert f"/var/lib/nova to {folder or 'nova_compute'}" in repo.configure().disruption
    assert not repo.files
    # The inventory has not been synced since, and Nova's folders have stayed on the disk.
    repo.survey["storage"]["used_by_nova"] = True
    assert repo.configure(local_storage=True).disruption == first.disruption
    assert repo.files == written


def test_a_number_that_the_generator_has_misread_is_refused():
    hosts = {"h": InventoryHost("h", {"novatune_hugepages": [{"pages": 92}], "novatune_x": 92})}
    text = "novatune_hugepages: [{pages: 1:32}]\n"
    files = VariableFiles(group_vars={GROUP: text}, groups={"h": ["all", "control"]})
    assert without_misread_numbers(hosts, files)["h"].settings == {
        "novatune_hugepages": Unreadable(
            f"{GROUP}:1 has 1:32, which YAML reads as the number 92", "Put it in quotes"
        ),
        "novatune_x": 92,
    }


class TestNetBox:
    OURS = f"host_vars/{HOST}.yml"

    def repo(self, files=None, other=HOST[:-1]):
        repo = Repo(files)
        repo.inputs["netbox_hosts"] = {HOST, other}
        return repo

    @pytest.mark.parametrize("intent", ["local_storage", "external_scheduler"])
    def test_no_file_is_made_that_another_device_would_write_into(self, intent):
        repo = self.repo()
        repo.survey |= {"scheduler_code": [VERSION]}
        message = repo.plan(**{intent: True}).message("error", "host-vars-prefix")
        assert f"{self.OURS} would give {HOST} the variables of {HOST[:-1]}," in message

    def test_a_file_of_an_earlier_run_stays_with_a_warning_and_can_go(self):
        earlier = Repo()
        earlier.configure(local_storage=True)
        repo = self.repo(earlier.files)
        assert "may give" in repo.plan(local_storage=True).message("warning", "host-vars-prefix")
        repo.configure()
        assert not repo.files

    @pytest.mark.parametrize(
        "case",
        [{"files": {OURS: "---\n"}}, {"files": {f"host_vars/{HOST}/": ""}}, {"other": f"{HOST}0"}],
    )
    def test_where_our_block_changes_nothing_for_netbox(self, case):
        planned = self.repo(**case).plan(local_storage=True)
        assert STORAGE.of(planned.tuning).edit.new_body
        assert "host-vars-prefix" not in planned.codes("warning")

    @pytest.mark.parametrize(
        ("value", "used"), [(None, False), ("'no'", False), ("true", True), ("'{{ x }}'", True)]
    )
    def test_the_switch(self, value, used):
        text = f"manager_inventory_from_netbox: {value}" if value else "enable_netbox: true"
        assert netbox.may_be_in_use({netbox.SETTINGS[1]: text}) == used
