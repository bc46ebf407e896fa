"""Real processes that write a batch of files are killed, run out of room, or run side by side."""

import os
import resource
import signal
import sys

from plugins.module_utils import file_batch
from tests.support import read_tree, write_tree

OLD = {"a/kept.conf": "theirs\n", "a/edited.conf": "old\n" * 500, "b/removed.conf": "ours\n"}
WANTED = {"a/edited.conf": "new\n" * 5000, "b/removed.conf": None, "c/d/added.conf": "added\n"}
NEW = {name: text.encode() for name, text in (OLD | WANTED).items() if text}
CALLS = {
    "open",
    "write",
    "flush",
    "fchmod",
    "fsync",
    "replace",
    "unlink",
    "mkdir",
    "rmdir",
    "close",
}


def run(root, wanted=WANTED):
    """As an action does: read, then write where nothing has changed since."""
    found = file_batch.read(str(root / name) for name in wanted)
    changes = [
        {"name": name, "text": text, "expect": file_batch.digest(file["text"])}
        for (name, file), text in zip(found.items(), wanted.values(), strict=True)
    ]
    return file_batch.write(changes, False)


def start(work):
    if pid := os.fork():
        return pid
    status = 99
    try:
        status = work()
    finally:
        os._exit(status)


def status_of(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def killed_at(root, step):
    """SIGKILL comes before that call into the operating system or a file."""

    def work():
        steps = iter(range(step))

        def watch(_frame, event, callee):
            if event == "c_call" and callee.__name__ in CALLS and next(steps, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.setprofile(watch)
        run(root)
        sys.setprofile(None)
        return 0

    return status_of(start(work)) == -signal.SIGKILL


def test_after_a_kill_at_any_point_each_file_is_whole_and_the_next_run_converges(tmp_path):
    states = set()
    for step in range(1000):
        root = tmp_path / str(step)
        write_tree(root, OLD)
        killed = killed_at(root, step)
        files = read_tree(root)
        states.add(tuple(name.endswith(".tmp") or files[name] for name in files))
        for name in OLD | WANTED:
            assert files.get(name) in (OLD.get(name, "").encode() or None, NEW.get(name))
        assert not run(root)["errors"]
        assert read_tree(root) == NEW
        if not killed:
            break
    assert not killed
    assert any(True in state for state in states), "no kill fell into a write"


def test_a_file_for_which_there_is_no_room_stays_and_the_others_are_written(tmp_path):
    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        return len(run(tmp_path)["errors"])

    write_tree(tmp_path, OLD)
    assert status_of(start(work)) == 1
    assert read_tree(tmp_path) == NEW | {"a/edited.conf": OLD["a/edited.conf"].encode()}


def test_runs_side_by_side_lose_no_update(tmp_path):
    path = str(tmp_path / "new/folder/shared.conf")

    def append(letter):
        done = 0
        while done < 25:
            text = file_batch.read([path])[path]["text"]
            change = {
                "name": path,
                "text": (text or "") + letter,
                "expect": file_batch.digest(text),
            }
            done += len(file_batch.write([change], False)["changed"])
        return 0

    writers = [start(lambda letter=letter: append(letter)) for letter in "abc"]
    assert [status_of(pid) for pid in writers] == [0, 0, 0]
    assert sorted(read_tree(tmp_path)["new/folder/shared.conf"]) == sorted(b"abc" * 25)


def test_the_limit_on_size_is_for_input_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(file_batch, "MAX_BYTES", 4)
    write_tree(tmp_path, {"plan.json": "a large plan"})
    change = {"name": str(tmp_path / "plan.json"), "text": "the next"}
    assert file_batch.write([change | {"expect": None}], False)["errors"]
    assert file_batch.write([change], False)["changed"]
