"""Let a host with local disks fetch its images straight from Ceph.

Whether a cloud has Ceph is said by Kolla's own variables, some of which only Kolla can see. So what
we write here is Jinja, and Kolla decides when it deploys.
"""

from collections.abc import Mapping

from ....module_utils.parameters import RBD_CEPH_CONF, RBD_DOWNLOAD, RBD_POOL, RBD_USER
from ...base.findings import Findings
from ...host.context import Context
from ...kolla.overlays import Merged
from ...variables import values

GLANCE_FILES = ("global.conf", "glance.conf", "glance/glance-api.conf")

_CLUSTER = "(ceph_cluster | default('ceph'))"
_FILES = f"node_custom_config ~ '/nova/' ~ {_CLUSTER}"
# Kolla gives nova_compute its ceph.conf and keyring only with rbd, so that stays, and our
# images_type wins over the one that it brings. Where Nova is not on Ceph, rbd is chosen only if
# Kolla has all that it then needs, since its deploy would fail otherwise.
BACKEND = (
    "{{ 'rbd' if nova_backend_ceph | bool or (glance_backend_ceph | bool and "
    f"cinder_backend_ceph | bool and ({_FILES} ~ '.conf') is file and "
    f"({_FILES} ~ '.client.' ~ ceph_nova_user ~ '.keyring') is file) else 'default' }}}}"
)
_DOWNLOAD = {
    RBD_DOWNLOAD: (
        "{{ 'true' if glance_backend_ceph | bool and nova_backend == 'rbd' else 'false' }}"
    ),
    RBD_USER: "{{ ceph_nova_user }}",
    RBD_POOL: "{{ ceph_glance_pool_name }}",
    RBD_CEPH_CONF: f"/etc/ceph/{{{{ {_CLUSTER} }}}}.conf",
}


def set_download(context: Context) -> None:
    """An option that the operator sets stays theirs."""
    for option, value in _DOWNLOAD.items():
        if not any(entry.key for entry in context.operators.of(option).entries):
            context.set(option, value)


def check_download(context: Context, kolla: Mapping[str, object]) -> None:
    """Nova falls back to HTTP with no more than a line in its log, so say what is in the way.

    `kolla` holds those of Kolla's variables that can be seen from here.
    """
    wanted = context.operators.of(RBD_DOWNLOAD).value
    if not is_true(kolla.get("glance_backend_ceph")) or is_true(wanted) is False:
        return
    slow = "Glance is on Ceph, but this host will fetch images over HTTP"
    glance = context.tree.merge(GLANCE_FILES, {})
    shown = [glance.get("DEFAULT", k) for k in ("show_image_direct_url", "show_multiple_locations")]
    if not any(setting.unknown or is_true(setting.value) for setting in shown):
        context.findings.warning(
            "rbd-download-unavailable",
            f"{slow}, since Glance does not tell where they are. Set show_image_direct_url = true "
            f"under [DEFAULT] in {GLANCE_FILES[-1]}. That shows the locations to Glance's other "
            "users too.",
        )
    file, backend = context.variable_files.extra_var("nova_backend") or (None, None)
    if file and backend != "rbd":
        context.findings.warning(
            "rbd-download-unavailable",
            f"{slow} unless nova_backend is rbd, and {file} sets nova_backend as an extra var, "
            "which masks ours. Move it to the inventory's group_vars.",
        )
    elif not is_true(kolla.get("nova_backend_ceph")):
        context.findings.note(
            "rbd-download-unavailable",
            f"{slow} unless Kolla gives nova-compute access to Ceph. Kolla does that if Nova is "
            "on Ceph. If only Cinder is, put ceph.conf and the keyring of ceph_nova_user into the "
            "overlay folder nova/.",
        )


def audit_download(merged: Merged, findings: Findings) -> None:
    switch = merged.of(RBD_DOWNLOAD)
    missing = [option.name for option in _DOWNLOAD if not merged.of(option).entries]
    if switch.is_on and missing:
        findings.warning(
            "rbd-download-incomplete",
            f"{switch.place} sets enable_rbd_download without {', '.join(missing)}, so Nova falls "
            "back to HTTP. Set those under [glance], and keep nova_backend at rbd for the keyring.",
        )


def is_true(value: object) -> bool | None:
    """None for what is unset or only Kolla can render."""
    try:
        return values.boolean(value)
    except ValueError:
        return None
