import os

import pytest

from plugins.module_utils import atomic, file_batch


def write(path, text, check_mode=False, **more):
    return file_batch.write([{"name": str(path), "text": text, **more}], check_mode)


def test_any_bytes_come_back(tmp_path):
    source, copy = tmp_path / "a", tmp_path / "new/folder/b"
    source.write_bytes(b"\xef\xbb\xbfcaf\xe9\r\n")
    files = file_batch.unpack(file_batch.pack(file_batch.read([str(source)])))
    write(copy, files[str(source)]["text"])
    assert copy.read_bytes() == source.read_bytes()


def test_mode_owner_and_link_stay(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    owner = 1234 if os.geteuid() == 0 else os.geteuid()
    os.chown(real, owner, -1)
    link.symlink_to(real)
    write(link, "new")
    assert (link.is_symlink(), real.read_text()) == (True, "new")
    assert (real.stat().st_mode & 0o777, real.stat().st_uid) == (0o640, owner)


def test_a_file_that_changed_meanwhile_is_kept_and_the_others_are_written(tmp_path):
    (tmp_path / "a").write_text("a colleague's edit")
    changes = [
        {"name": str(tmp_path / "a"), "text": "ours", "expect": file_batch.digest("as it was")},
        {"name": str(tmp_path / "b"), "text": "ours", "expect": None},
    ]
    assert file_batch.write(changes, False) == {
        "changed": [str(tmp_path / "b")],
        "errors": {str(tmp_path / "a"): "it changed during this run"},
    }
    assert (tmp_path / "a").read_text() == "a colleague's edit"


def test_removal_takes_an_empty_folder_along_but_no_other(tmp_path):
    for name in ("one/a", "two/a", "two/b"):
        write(tmp_path / name, "x")
    for name in ("one/a", "two/a"):
        write(tmp_path / name, None)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["b", "two"]


def test_check_mode(tmp_path):
    assert write(tmp_path / "folder/a", "x", check_mode=True)["changed"]
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        atomic.write(tmp_path / "a", b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
