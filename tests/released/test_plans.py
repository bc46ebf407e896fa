"""From what a release has saved, the same intent gives the same files, jobs and plan.json."""

from tests.released.replay import as_of_then, each_moment, with_options_of_then, without_wording


@each_moment("writes")
def test_configure_writes_the_same_bytes_in_the_same_order(moment):
    assert moment.writes() == moment.then["writes"]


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
    assert as_of_then(today, then) == then
