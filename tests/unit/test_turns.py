import os
import subprocess
import tempfile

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
    assert notes["read"] == {"a": 5000, "b": 1400, "c": 5001}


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


def test_a_run_is_dead_though_it_is_not_reaped_or_its_number_is_anothers():
    place = runs.this_run().partition("-")[0]
    with subprocess.Popen(["true"]) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert runs.is_dead(f"{place}-{process.pid}")
    assert runs.is_dead(f"{place}-{os.getpid()}-1")
