"""What needs no cloud. These environments have ansible-core alone."""

from tests.support.cloud import recap

OWNER = "group_vars/nova-scheduler"


def test_flavors_names_the_collection_that_it_lacks_and_needs_none_without_intent(cloud):
    output = cloud.run("flavors", status=2)
    assert "WARNING aggregate-filter-pending" in output
    assert "The collection openstack.cloud is not installed" in output

    cloud.set(OWNER, novatune_flavors=None)
    output = cloud.run("flavors")
    assert "No flavor, image or aggregate is declared" in output
    assert not recap(output, "changed")


def test_plan_counts_the_sound_flavors_and_fails_on_the_other(cloud):
    sizes = {"vcpus": "4", "ram": "{{ 2 * 4 }}G"}
    declared = [{"name": "sound", **sizes}, {"name": "maskless", "cpu_policy": "mixed", **sizes}]
    cloud.set(OWNER, novatune_flavors=declared)
    output = cloud.run("plan", status=2)
    assert "ERROR flavor-invalid: flavor maskless" in output
    assert recap(output, "failed") == {"ctl1"}
    (fit,) = cloud.plan["hosts"]["plain1"]["flavors"]
    assert (fit["flavor"], fit["count"], fit["reason"]) == ("sound", 27, "limited by memory")
