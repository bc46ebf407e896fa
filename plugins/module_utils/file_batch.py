"""Read and write many files of the configuration repository in one call."""

from __future__ import annotations

import base64
import contextlib
import fcntl
import functools
import hashlib
import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from . import atomic

MAX_BYTES = 64 * 1024 * 1024


def pack(data: object) -> str:
    """One opaque string keeps the text of overlays out of logs, and out of Ansible's templating."""
    return base64.b64encode(zlib.compress(json.dumps(data).encode(), 1)).decode()


def unpack(packed: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def pack_files(files: Mapping[str, bytes]) -> str:
    return pack({name: content.decode("latin-1") for name, content in files.items()})


def unpack_files(packed: str) -> dict[str, bytes]:
    return {name: text.encode("latin-1") for name, text in unpack(packed).items()}


def digest(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(_encode(text)).hexdigest()


def read(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Give each name its text (None if it is missing), its real path, its time and any error.

    A name that ends in a slash is a folder. Its text is empty, and its files come with it.
    """
    files: dict[str, dict[str, Any]] = {}
    real_folder = functools.cache(os.path.realpath)
    for name in names:
        folder, last = os.path.split(os.path.expanduser(name))
        path = os.path.normpath(os.path.join(real_folder(folder), last))
        if os.path.islink(path):
            path = os.path.realpath(path)
        if name.endswith("/"):
            is_there = os.path.isdir(path)
            files[name] = {"text": "" if is_there else None, "target": None, "error": None}
            inside = sorted(filter(Path.is_file, Path(path).rglob("*"))) if is_there else []
            files.update(read(f"{name}{file.relative_to(path)}" for file in inside))
            continue
        try:
            text, error = _read_text(path), None
            modified = None if text is None else os.path.getmtime(path)
        except OSError as problem:
            text, error, modified = None, problem.strerror or str(problem), None
        files[name] = {"text": text, "target": path, "error": error, "modified": modified}
    return files


def list_tree(name: str, depth: int) -> list[str]:
    """Name what a folder holds, without reading it. The names of folders end in a slash."""
    names = []
    with contextlib.suppress(OSError):
        for path in sorted(Path(os.path.expanduser(name)).iterdir()):
            if not os.path.isdir(path):
                names.append(path.name)
                continue
            inside = list_tree(str(path), depth - 1) if depth > 1 else []
            names += [f"{path.name}/{entry}" for entry in ("", *inside)]
    return names


def has_links(name: str, depth: int) -> bool:
    """A folder that cannot be read may have some."""
    try:
        with os.scandir(os.path.expanduser(name)) as entries:
            return any(
                entry.is_symlink()
                or (depth > 1 and entry.is_dir() and has_links(entry.path, depth - 1))
                for entry in entries
            )
    except OSError as problem:
        return not isinstance(problem, FileNotFoundError)


def write(changes: Iterable[dict[str, Any]], check_mode: bool) -> dict[str, Any]:
    """Apply changes with a `name`, a `text` (None removes) and optionally the digest they `expect`.

    A file that fails does not stop the others.
    """
    changed, errors = [], {}
    swept: set[Path] = set()
    for change in changes:
        try:
            if _apply(change, check_mode, swept):
                changed.append(change["name"])
        except OSError as problem:
            errors[change["name"]] = problem.strerror or str(problem)
    return {"changed": changed, "errors": errors}


def _apply(change: dict[str, Any], check_mode: bool, swept: set[Path]) -> bool:
    path = Path(os.path.expanduser(change["name"]))
    text, folder = change["text"], Path(os.path.realpath(path)).parent
    if text is not None and not check_mode:
        atomic.make_folder(folder)
    with _locked(folder):
        if not check_mode and folder not in swept:
            swept.add(folder)
            atomic.sweep(folder)
        # The limit is for input. The plan of a very large cloud may be beyond it.
        current = _read_text(path, MAX_BYTES if "expect" in change else sys.maxsize)
        if current == text:
            return False
        if "expect" in change and change["expect"] != digest(current):
            raise OSError("it changed during this run")
        if check_mode:
            return True
        if text is not None or path.is_symlink():
            atomic.write(path, _encode(text or ""))
        else:
            path.unlink()
            with contextlib.suppress(OSError):
                path.parent.rmdir()
    return True


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep two runs from slipping between each other's comparison and write."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        yield
        return
    try:
        # NFS cannot lock a folder. The comparison alone still catches all but a narrow race.
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _read_text(path: Path | str, most_bytes: int = MAX_BYTES) -> str | None:
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > most_bytes:
                raise OSError(f"it is larger than {most_bytes >> 20} MiB")
            return file.read().decode("utf-8", "surrogateescape")
    except FileNotFoundError:
        return None


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
