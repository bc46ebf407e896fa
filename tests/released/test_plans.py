"""From what a release has saved, the same intent gives the same files, jobs and plan.json."""

from tests.released.replay import (
    as_of_then,
    each_moment,
    with_options_of_then,
    without_wording,
    written,
)

NUMA, SCHEDULER = "NUMATopologyFilter", "overlays/nova/nova-scheduler.conf"


def took_the_filter_from_deployed_hosts(moment):
    """Release f1e792b did. Today it stays until their dedicated sets are gone."""
    before = moment.given["repository"].get(SCHEDULER, "")
    after = written(moment.then["writes"]).get(SCHEDULER, before) or ""
    deployed = str([survey["deployed"] for survey in moment.given["surveys"].values()])
    return NUMA in before and NUMA not in after and "cpu_dedicated_set" in deployed


@each_moment("writes")
def test_configure_writes_the_same_bytes_in_the_same_order(moment):
    today, then = moment.writes(), moment.then["writes"]
    if took_the_filter_from_deployed_hosts(moment):
        assert NUMA in (moment.given["repository"] | written(today))[SCHEDULER]
        today, then = ([b for b in batches if SCHEDULER not in b] for batches in (today, then))
    assert today == then


@each_moment("jobs")
def test_the_hosts_get_the_same_jobs(moment):
    assert moment.jobs() == moment.then["jobs"]


@each_moment("impact")
def test_the_impact_is_the_same(moment):
    hosts = moment.plan_json()["hosts"]
    impacts = {name: host["impact"] and host["impact"]["takes"] for name, host in hosts.items()}
    assert impacts == moment.then["impact"]


@each_moment("finished")
def test_an_upgrade_asks_nothing_of_a_finished_cloud(moment):
    assert not moment.writes()
    for host in moment.plan_json()["hosts"].values():
        impact = host["impact"]
        assert (host["status"], impact["takes"], impact["changes"]) == ("ok", "nothing", [])


@each_moment("plan.json")
def test_plan_json_keeps_its_keys_and_values(moment):
    then = without_wording(moment.then["plan.json"])
    today = with_options_of_then(without_wording(moment.plan_json()), then)
    for name, host in today["hosts"].items():
        # The audit now holds a sysctl file against the boot entry's pages, as the plan always has.
        if moment.given["surveys"][name]["kernel"]["hugepage_sysctl_files"]:
            added = ("warning", "hugepages-set-elsewhere")
            host["findings"] = [f for f in host["findings"] if (f["severity"], f["code"]) != added]
        # The release missed that the strategy governor stops Nova where only CPU 0 has cpufreq.
        if moment.given["surveys"][name]["cpus"]["governors"] == {"powersave": "0"}:
            host["findings"] = [f for f in host["findings"] if f["code"] != "governor-missing"]
        # The release did not know that power management takes CPUs from running guests.
        if any(line["key"] == "cpu_power_management" for line in host["effective"]):
            unsafe = "power-management-unsafe"
            host["findings"] = [f for f in host["findings"] if f["code"] != unsafe]
        # The release warned of any reserve below that of a host full of small guests.
        former, small = then["hosts"][name], "reserved-memory-too-small"
        if all(f["code"] != small for f in host["findings"]):
            former["findings"] = [f for f in former["findings"] if f["code"] != small]
        # This is now a note on a host whose guests are on hugepages themselves.
        if "<hugepages>" in str(moment.given):
            for finding in (*host["findings"], *former["findings"]):
                if finding["code"] == "ordinary-guests-on-hugepages":
                    finding["severity"] = "note"
    assert as_of_then(today, then) == then
