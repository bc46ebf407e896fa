"""The rollout's cloud in memory, with loads."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from plugins.plugin_utils.cloud.nova import Migration
from plugins.plugin_utils.verbs.rebalance import report
from plugins.plugin_utils.verbs.rebalance.metrics import Reading
from plugins.plugin_utils.verbs.rebalance.rule import Load
from plugins.plugin_utils.verbs.rebalance.run import Run, StopError, World
from plugins.plugin_utils.verbs.rebalance.settings import Settings
from tests.support.rollout import Sim, domain

NOW = datetime(2026, 1, 1, tzinfo=UTC)


class Loaded(Sim):
    """Each host has 100 CPUs, so a guest's busy CPUs are percentages too."""

    def __init__(self, **percents):
        super().__init__()
        self.reading = Reading()
        for name, percent in percents.items():
            self.loaded_host(name, percent)

    def loaded_host(self, name, percent, **about):
        self.host(name, **about)
        self.surveyed(name, minutes_ago=0)
        self.reading.loads[name], self.reading.guests[name] = Load(percent, 100), {}

    def surveyed(self, name, minutes_ago):
        member = self.fleet[name]
        census = replace(member.census, read_at=NOW - timedelta(minutes=minutes_ago))
        self.fleet[name] = replace(member, census=census)

    def busy_guest(self, name, busy, host="a", **about):
        self.guest(name, host, domain=f"instance-{name}", **about)
        self.domains(host, *self.fleet[host].census.guests, domain(name))
        self.reading.guests[host][f"instance-{name}"] = busy

    def earlier(self, guest, source, destination, minutes_ago, status="completed"):
        when, number = NOW - timedelta(minutes=minutes_ago), str(len(self.records))
        record = Migration(number, guest, "live-migration", status, source, destination, when)
        self.records.append(record)

    def new_run(self, sources=None, consenting=None, **settings):
        world = self.world()
        return Run(
            World(
                self,
                lambda: NOW + timedelta(seconds=self.clock),
                world.polls,
                world.say,
                world.is_dead,
                world.run,
            ),
            self.fleet,
            self.reading,
            Settings(**settings),
            sources or list(self.fleet),
            consenting or list(self.fleet),
        )

    def rebalance(self, dry=False, **about):
        """Return what it prints, on one line."""
        run, stop = self.new_run(**about), None
        try:
            (run.rehearse if dry else run.carry_out)()
        except StopError as error:
            stop = str(error)
        lines = [f.message for f in report.warnings(run)] + report.moves(run, dry=dry)
        lines += report.outcome(run, stop)
        return " ".join(" ".join(lines).split())

    @property
    def moves(self):
        return [event.removeprefix("live-migration ") for event in self.events]
