"""Gather the scheduler's code on the controller: our package, and what the operator adds to it."""

import zipfile
from pathlib import Path, PurePosixPath

from ...module_utils.file_batch import pack_files
from ...module_utils.scheduler_code import CONFIG_FILE, PLUGIN_FOLDER, checksum
from ..variables.fleet import FleetIntent

_PACKAGE = "roles/external_scheduler/files/novatune_scheduler/src/novatune_scheduler"


class Bundle(dict[str, bytes]):
    @property
    def version(self) -> str:
        return checksum(self)

    @property
    def packed(self) -> str:
        return pack_files(self)


class BundleError(ValueError):
    pass


def gather(intent: FleetIntent) -> Bundle:
    bundle = Bundle(_read_folder(Path(__file__).parents[3] / _PACKAGE))
    if "__init__.py" not in bundle:
        raise BundleError(f"The collection lacks {_PACKAGE}. Install it again.")
    try:
        if intent.external_scheduler_config_file:
            bundle[CONFIG_FILE] = (
                Path(intent.external_scheduler_config_file).expanduser().read_bytes()
            )
        for source in intent.external_scheduler_plugins:
            for name, content in _read_plugin(Path(source).expanduser()).items():
                if bundle.setdefault(f"{PLUGIN_FOLDER}/{name}", content) != content:
                    raise BundleError(f"{source} and another plugin both have {name}. Keep one.")
    except (OSError, zipfile.BadZipFile) as error:
        raise BundleError(
            f"A file for the scheduler cannot be read on the controller: {error}. Check "
            "novatune_external_scheduler_config_file and novatune_external_scheduler_plugins."
        ) from None
    return bundle


def _read_plugin(source: Path) -> dict[str, bytes]:
    if source.is_dir():
        files = _read_folder(source)
    else:
        with zipfile.ZipFile(source) as wheel:
            files = {name: wheel.read(name) for name in wheel.namelist() if _is_wanted(name)}
    if not any(name.endswith(".dist-info/entry_points.txt") for name in files):
        raise BundleError(
            f"{source} declares no entry points, so the scheduler would find no plugin in it. In "
            "novatune_external_scheduler_plugins, name a wheel, or a folder that "
            "`pip install --no-deps --target` has filled."
        )
    return files


def _read_folder(folder: Path) -> dict[str, bytes]:
    paths = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in paths.items() if _is_wanted(name)}


def _is_wanted(name: str) -> bool:
    """Leave out folders, caches, hidden files, and names that lead out of the bundle."""
    return not name.endswith("/") and not any(
        part.startswith((".", "/")) or part == "__pycache__" for part in PurePosixPath(name).parts
    )
