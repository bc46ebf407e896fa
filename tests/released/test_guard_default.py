"""What the guard's default changes of a cloud that a release left with the scheduler plugin.

The other tests replay such a cloud with `novatune_guard_ordinary_memory: false`.
"""

import re

from tests.released.replay import each_moment, written

ADDED = r"guard_ordinary_memory = true\n|reserved_huge_pages = node:\d+,size:4,count:\d+\n"


@each_moment("writes", lambda moment: moment.bundle)
def test_it_only_adds_its_option_and_the_nodes_shares(moment):
    before = moment.given["repository"]
    without, default = (before | written(moment.writes(guard=guard)) for guard in (False, None))
    assert {path: text and re.sub(ADDED, "", text) for path, text in default.items()} == without


@each_moment("finished", lambda moment: moment.bundle)
def test_a_finished_host_takes_at_most_a_restart_of_nova(moment):
    plan = moment.plan(guard=None)
    assert "guard_ordinary_memory = true" in plan.scheduler.edit.new_body
    for host in plan.hosts.values():
        changed = [change.name for change in host.impact.changes]
        expected = ("restart", ["reserved_huge_pages"]) if host.guarded else ("nothing", [])
        assert (host.status, host.impact.takes, changed) == ("ok", *expected)
