"""Kolla's variables for the instance folder and its backend: the operator's, and ours."""

import posixpath

from ....module_utils.parameters import IMAGES_TYPE
from ....module_utils.storage.mounts import FOLDER
from ...host.context import Context
from ...kolla.host_vars import HostVars
from ...kolla.overlays import Merged
from . import ceph
from .ceph import is_true
from .moves import Place

DATA_DIR, BACKEND = "nova_instance_datadir_volume", "nova_backend"
KOLLA_VARIABLES = (DATA_DIR, BACKEND)
"""All that we write into a compute host's host_vars."""

_KOLLAS_VOLUME = "nova_compute"
_SWITCHES = ("glance_backend_ceph", "nova_backend_ceph", "enable_nova_libvirt_container")


class Operators:
    """What Kolla makes of the host without our variables, as far as that can be seen."""

    def __init__(self, context: Context, host_vars: HostVars) -> None:
        variables, variable_files = context.variables, context.variable_files

        def surely(name: str) -> object:
            found = variable_files.extra_var(name) or host_vars.operators.get(name)
            return found[1] if found else None

        # OSISM's inventory is a copy, which may still have a block that the repository has lost.
        has_ours = bool(host_vars.old_body) or variables.get(BACKEND) == ceph.BACKEND

        def likely(name: str) -> object:
            if surely(name) is not None:
                return surely(name)
            if name in KOLLA_VARIABLES and has_ours:
                return (host_vars.hidden(name) or (None, None))[1]
            return variables.get(name)

        self.switches = {name: likely(name) for name in _SWITCHES}
        self._backend = likely(BACKEND)

        host_libvirt = is_true(self.switches["enable_nova_libvirt_container"]) is False
        self.folder = folder_of(likely(DATA_DIR)) or (FOLDER if host_libvirt else _KOLLAS_VOLUME)
        # Kolla's own defaults beat the inventory's group `all`, so the host must bear it out.
        if self.folder == FOLDER and not (surely(DATA_DIR) or context.survey.storage.used_by_nova):
            self.folder = _KOLLAS_VOLUME

    def place(self, merged: Merged) -> Place:
        setting = merged.of(IMAGES_TYPE)
        if setting.unknown:
            return Place(self.folder, f"what {setting.place} sets", is_certain=False)
        name = setting.value and setting.entries[-1].shown
        return Place(self.folder, self._images_type(name, merged))

    def _images_type(self, name: str | None, merged: Merged) -> str:
        if not name:
            on_ceph = is_true(self.switches["nova_backend_ceph"])
            if self._backend == "rbd" or (self._backend != "default" and on_ceph):
                return "rbd"
            if self._backend != "default" and on_ceph is None:
                return "Kolla's default"
        if not name or name == "default":
            flat = is_true(merged.get("DEFAULT", "use_cow_images").value) is False
            return "raw" if flat else "qcow2"
        return "raw" if name == "flat" else name


def folder_of(value: object) -> str | None:
    return posixpath.normpath(str(value)) if value else None


def our_variables(context: Context, host_vars: HostVars) -> dict[str, str]:
    findings, variable_files, our_file = context.findings, context.variable_files, host_vars.file
    owner = our_file if our_file.count("/") == 1 else posixpath.dirname(our_file)
    for other in variable_files.aliases(owner):
        findings.refuse(
            "overlay-shared",
            f"Through a symlink, {owner} is the same as {other}, so our block would reach another "
            "host. Replace the link with a copy.",
        )

    values = {DATA_DIR: FOLDER, BACKEND: ceph.BACKEND}
    for name in KOLLA_VARIABLES:
        file, value = host_vars.operators.get(name, ("", None))
        later = (file, value) if file > our_file else None
        masking = variable_files.extra_var(name) or later
        if name == DATA_DIR and masking and folder_of(masking[1]) != FOLDER:
            findings.refuse(
                "storage-variable-masked",
                f"{masking[0]} sets {name}, which would mask our value, so the guests' disks "
                "would not go to the local storage. Take it out there, and set it in group_vars "
                "for the other hosts.",
            )
        if file == our_file and folder_of(value) == values[name]:
            del values[name]
        elif file == our_file or (later and name == BACKEND):
            findings.note(
                "storage-variable-repeated",
                f"{file} sets {name}, and so does our block. The later one wins. Remove yours "
                "once our block is written.",
            )
    return values
