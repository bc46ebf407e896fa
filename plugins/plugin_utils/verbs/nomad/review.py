"""Bring the files for review, in nomad/ of the state folder, in line with the settings."""

from collections.abc import Mapping

from . import render
from .settings import Settings


class InTheWayError(Exception):
    """Its text is the path of somebody else's file, where one of ours belongs."""


def updates(
    settings: Settings, folder: str, found: Mapping[str, str | None]
) -> dict[str, str | None]:
    """Return the new texts by path, with None for a file of ours that is no longer wanted."""
    ours = {path for path, text in found.items() if text and text.startswith(render.HEADER)}
    wanted = {folder + name: text for name, text in render.files(settings).items()}
    for path in sorted(wanted.keys() - ours):
        if found.get(path) is not None:
            raise InTheWayError(path)
    paths = sorted(ours | wanted.keys())
    return {path: wanted.get(path) for path in paths if wanted.get(path) != found.get(path)}
