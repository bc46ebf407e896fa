"""Today's code on the hosts as a release has left them."""

import json

from plugins.module_utils import cpuset
from plugins.module_utils.boot import cmdline
from plugins.module_utils.guests.census import take_census
from plugins.module_utils.hardware.survey import take_survey
from plugins.module_utils.host import Outcome
from plugins.module_utils.hugetlbfs.job import set_mounts
from tests.released.replay import (
    as_of_then,
    changes_of_ours,
    each_moment,
    with_options_of_then,
    without_wording,
)

RESCUE = "/boot/loader/entries/0123-0-rescue.conf"


def has_tuned_rescue_entry(moment):
    """Here today's tune differs on purpose: it takes our arguments out of that entry."""
    trees = moment.given["hosts"].values()
    return any("transparent_hugepage" in tree.get(RESCUE, "") for tree in trees)


def with_iommu_unseen(survey):
    """Today's survey shows the IOMMU's arguments. The release left them out, or masked ours."""
    kernel, keys = survey["kernel"], cmdline.SURVEYED_KEYS - {"iommu", "intel_iommu"}
    kernel["own_boot_args"] = [
        arg if cmdline.is_masked(arg) else cmdline.masked(arg, keys)
        for arg in kernel["own_boot_args"]
    ]
    for name in ("running_args", "foreign_boot_args"):
        kernel[name] = kernel[name] and cmdline.tuning_only(kernel[name], keys)
    return survey


def has_two_page_sizes(job):
    return len(cmdline.hugepages(job["kernel_args"]).pages) > 1


def with_systemds_mount(hosts):
    """The release did not look at this mount, so its records lack it."""
    for stored in hosts.values():
        running = cmdline.split(stored.host.files.text("/proc/cmdline") or "")
        if default_kb := cmdline.hugepages(running).default_kb:
            stored.mount("/dev/hugepages", f"pagesize={default_kb}k")
    return hosts


def mounted_hosts(moment, folder):
    """Today's tune differs on purpose on a host with a second page size: it mounts that."""
    hosts = with_systemds_mount(moment.hosts(folder))
    for name, job in moment.jobs()["compute"].items():
        if has_two_page_sizes(job):
            set_mounts(hosts[name].host, job["kernel_args"], Outcome())
    return hosts


def trees(hosts):
    return {name: host.tree() for name, host in hosts.items()}


@each_moment("tune", lambda moment: not has_tuned_rescue_entry(moment))
def test_tune_says_and_writes_the_same(moment, tmp_path):
    hosts = mounted_hosts(moment, tmp_path)
    before = trees(hosts)
    assert moment.tune(hosts) == moment.then["tune"]
    for name, after in trees(hosts).items():
        ours = moment.then["tune_writes"].get(name, {})
        assert changes_of_ours(before[name], after) == ours
        assert ours or after == before[name]


@each_moment("finished", lambda moment: not has_tuned_rescue_entry(moment))
def test_tune_leaves_a_finished_host_alone(moment, tmp_path):
    hosts = mounted_hosts(moment, tmp_path)
    before = trees(hosts)
    for said in moment.tune(hosts).values():
        assert not any(any(result.values()) for job, result in said.items() if job != "trial")
    assert trees(hosts) == before


@each_moment("finished", has_tuned_rescue_entry)
def test_tune_clears_the_rescue_entry_and_asks_for_no_reboot(moment, tmp_path):
    hosts = moment.hosts(tmp_path)
    before = trees(hosts)
    for name, said in moment.tune(hosts).items():
        assert said["kernel_cmdline"] == {"changed": True, "pending": False}
        cleared = before[name][RESCUE].replace(" transparent_hugepage=never", "")
        assert hosts[name].tree() == before[name] | {RESCUE: cleared}


@each_moment("finished", lambda m: any(map(has_two_page_sizes, m.then["jobs"]["compute"].values())))
def test_tune_mounts_a_second_page_size_and_asks_for_no_reboot(moment, tmp_path):
    hosts = with_systemds_mount(moment.hosts(tmp_path))
    assert moment.tune(hosts)["cmp1"]["kernel_cmdline"] == {"changed": True, "pending": False}
    assert "/dev/novatune_hugepages2M" in hosts["cmp1"].tree()["/proc/mounts"]


@each_moment("verify.json")
def test_verify_json_keeps_its_keys_and_values(moment, tmp_path):
    then = without_wording(moment.then["verify.json"])
    today = without_wording(moment.verify_json(mounted_hosts(moment, tmp_path)))
    assert as_of_then(with_options_of_then(today, then), then) == then


@each_moment("jobs")
def test_a_new_survey_keeps_the_keys_and_values_of_the_saved_one(moment, tmp_path):
    for name, stored in moment.hosts(tmp_path).items():
        saved = moment.given["surveys"][name]
        today = with_iommu_unseen(json.loads(json.dumps(take_survey(stored.host.files))))
        assert as_of_then(today, saved) == saved
        if saved := moment.given["guests"].get(name):
            found = {"read_at": saved["read_at"]} | take_census(stored.host)
            assert as_of_then(json.loads(json.dumps(found)), saved) == saved


@each_moment("jobs", lambda m: any(saved["guests"] for saved in m.given["guests"].values()))
def test_a_saved_list_of_guests_opens_whole(moment):
    def text(cpus):
        return cpus and cpuset.to_text(cpus)

    for name, member in moment.members().items():
        saved = moment.given["guests"][name]
        opened = [
            vars(guest)
            | {
                "vcpus": list(map(text, guest.vcpus)),
                "emulator": text(guest.emulator),
                "memory": [part._asdict() for part in guest.memory],
            }
            for guest in member.census.guests
        ]
        assert as_of_then(opened, saved["guests"]) == saved["guests"]
        assert list(member.census.gaps) == saved["gaps"]
        assert f"{member.census.read_at:%FT%TZ}" == saved["read_at"]
