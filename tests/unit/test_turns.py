import os
import subprocess
import tempfile
import time

import pytest

from plugins.module_utils import turns
from plugins.module_utils.sysroot import Sysroot
from plugins.plugin_utils.glue import runs


def claim(notes, run, intent, held=False, dead=()):
    place = run.partition("-")[0]
    request = {"run": run, "who": run, "place": place, "intent": intent, "held": held, "dead": dead}
    return list(turns.claim(notes, request))


def test_runs_with_the_same_intent_share_and_keep_a_third_out_while_either_lives():
    notes = {}
    assert claim(notes, "here-1", "a") == claim(notes, "here-2", "a") == []
    assert claim(notes, "here-3", "b", dead=["here-2"]) == ["here-1"]
    assert claim(notes, "here-1", "a", held=True) == []
    assert claim(notes, "here-3", "b", dead=["here-1", "here-2"]) == []


def test_a_run_from_elsewhere_overtakes():
    notes = {}
    assert claim(notes, "here-1", "a") == claim(notes, "there-1", "b") == []
    assert claim(notes, "here-1", "a", held=True) == ["there-1"]
    assert claim(notes, "there-1", "b", held=True) == []


def test_notes_follow_the_real_folder_and_survive_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "link").symlink_to("config")
    with turns.notes_on(f"{tmp_path}/link") as notes:
        notes["intent"] = "a"
    with turns.notes_on(f"{tmp_path}/config") as notes:
        assert notes == {"intent": "a"}
    [file] = tmp_path.glob("novatune-*")
    assert file.stat().st_mode & 0o777 == 0o666
    file.write_text('{"inte')
    with turns.notes_on(f"{tmp_path}/config") as notes:
        assert notes == {}


def test_an_older_reading_is_outdated_unless_the_hosts_clock_was_set_back():
    notes = {}
    assert turns.outdated(notes, {"a": (5000, 1), "b": (5000, 1), "c": (5000, 1)}) == []
    assert turns.outdated(notes, {"a": (4900, 200), "b": (1400, 2), "c": (5001, 1)}) == ["a"]
    assert [at for at, _ in notes["readings"].values()] == [5000, 1400, 5001]


def test_a_reading_that_was_saved_before_we_asked_is_never_the_later_one(monkeypatch):
    notes, now = {}, time.time()
    turns.outdated(notes, {"a": (5000, 1)})
    # It has taken ten minutes to reboot, and its clock has lost as much.
    monkeypatch.setattr(time, "time", lambda: now + 600)
    assert turns.outdated(notes, {"a": (4990, 5)}) == []


@pytest.mark.parametrize("make", [lambda _, note: os.mkfifo(note), os.link, os.symlink])
def test_only_a_plain_file_is_taken_for_the_notes(tmp_path, monkeypatch, make):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with turns.notes_on("config"):
        [note] = tmp_path.iterdir()
    make(note.rename(tmp_path / "other"), note)
    with pytest.raises(OSError, match=note.name), turns.notes_on("config"):
        pass


def job(host, run, **options):
    with turns.on_host(host, run, **options):
        pass


def test_a_host_takes_one_job_at_a_time(tmp_path):
    host = Sysroot(tmp_path)
    with turns.on_host(host, None), pytest.raises(turns.NotOurTurnError, match="lslocks"):
        job(host, None, patience=0)
    job(host, None, patience=0)
    assert not list(tmp_path.iterdir())


def test_a_host_refuses_an_earlier_run_with_other_intent(tmp_path):
    host = Sysroot(tmp_path)
    for run in ("a 100", "b 10", "b 3600"):
        job(host, run)
    with pytest.raises(turns.NotOurTurnError, match="began after this one"):
        job(host, "a 100")
    job(host, "a 0")


@pytest.mark.parametrize("note", ["a 1e12", "a ?", ""])
def test_a_note_that_no_earlier_run_can_have_left_stops_nothing(tmp_path, note):
    host = Sysroot(tmp_path)
    host.put(turns.LAST_RUN, note.encode())
    job(host, "b 1")
    assert host.text(turns.LAST_RUN).startswith("b ")


def test_a_run_is_dead_though_it_is_not_reaped_or_its_number_is_anothers():
    place = runs.this_run().partition("-")[0]
    with subprocess.Popen(["true"]) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert runs.is_dead(f"{place}-{process.pid}")
    assert runs.is_dead(f"{place}-{os.getpid()}-1")
