"""A rollout that a release has begun goes on where that release would have gone on."""

from plugins.plugin_utils.cloud import mark
from tests.released.replay import each_moment
from tests.support.rollout import cloud


@each_moment("digests")
def test_the_same_plan_has_the_same_digest(moment):
    digests = {name: member.digest for name, member in moment.members().items()}
    assert digests == moment.then["digests"]


@each_moment("rollout")
def test_it_resumes_at_the_same_step(moment):
    for name, stops in moment.then["rollout"].items():
        digest = moment.members()[name].digest
        for stop in stops:
            left = mark.read(stop["reason"])
            assert left.reason == stop["reason"]

            sim = cloud(digest=digest)
            sim.set("a", enabled=False, reason=stop["reason"])
            sim.dead.add(left.run)
            tickets, _ = sim.begin()
            resumed = tickets["a"]["steps"][0], mark.read(sim.hosts["a"].reason).noout
            assert resumed == (stop["resumes_at"], stop["noout"]), stop["reason"]
