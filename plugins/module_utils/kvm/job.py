"""Switch nested virtualisation on or off, without ever pulling KVM from under a guest."""

from __future__ import annotations

from ..hardware.processor import read_processor
from ..host import Host, HostError, Outcome
from . import libvirt, options
from .options import OUR_FILE

# Stands from the unloading of the module to the restart, so that an interrupted run is finished.
RESTART_DUE = "/run/novatune/libvirt-restart-due"


def set_nested(host: Host, nested: bool | None) -> Outcome:
    """None takes our option away and leaves the running module as it is."""
    files = host.files
    outcome = Outcome()
    before = files.read_bytes(OUR_FILE)
    if nested is None:
        _write(host, outcome, before, None)
        return outcome

    processor = read_processor(files)
    module = options.MODULES.get(processor.vendor or "")
    if module is None:
        raise HostError(
            "nested-unsupported",
            f"Nesting can be set for Intel and AMD only, and the vendor is {processor.vendor}. "
            "Set novatune_nested to null for this host.",
        )
    foreign = options.foreign_settings(files, module)
    _refuse_override(foreign, nested)
    _write(host, outcome, before, options.our_file(module, nested))
    _refuse_unloadable(foreign, module, nested, outcome.changed)

    running = options.running(files, module)
    if running == nested and not files.exists(RESTART_DUE):
        return outcome
    if any(setting.enables != nested for setting in options.forced_for_this_boot(files, module)):
        outcome.pending = (
            "The running kernel's command line sets nesting the other way: drain and reboot."
        )
    elif running is None and not processor.can_virtualize:
        outcome.pending = "The processor offers neither VMX nor SVM: enable that in the firmware."
    elif libvirt.guests_are_running(files, module):
        outcome.pending = _waiting_for_guests(module, nested)
    elif host.check_mode:
        outcome.changed = True
    elif running == nested or _reload(host, module, nested, before):
        outcome.changed = True
        _restart_libvirt(host)
    else:
        outcome.pending = _waiting_for_guests(module, nested)
    return outcome


def _write(host: Host, outcome: Outcome, before: bytes | None, after: bytes | None) -> None:
    outcome.record(OUR_FILE, before, after)
    if before != after and not host.check_mode:
        host.files.put(OUR_FILE, after)


def _reload(host: Host, module: str, nested: bool, old_option: bytes | None) -> bool:
    """Return False if a guest started at the last moment."""
    files = host.files
    files.put(RESTART_DUE, b"")
    if options.running(files, module) is not None:
        result = host.run(["modprobe", "-r", module])
        if options.running(files, module) is not None:
            files.put(RESTART_DUE, None)
            if libvirt.guests_are_running(files, module):
                return False
            files.put(OUR_FILE, old_option)
            raise HostError(
                "nested-reload-failed",
                f"{module} cannot be unloaded: {result.complaint}. The old option was restored. "
                f"If the module is built in, put {module}.nested={int(nested)} into "
                "novatune_kernel_args and unset novatune_nested.",
            )

    # modprobe can exit 0 though nothing loads, so only sysfs counts.
    result = host.run(["modprobe", module])
    if options.running(files, module) == nested:
        return True

    files.put(OUR_FILE, old_option)
    host.run(["modprobe", "-r", module])
    host.run(["modprobe", module])
    if options.running(files, module) is None:
        state = "It does not load with the old option either, so THIS HOST HAS NO KVM"
    else:
        state = "The old option was restored and the module is loaded again"
        _restart_libvirt(host)
    raise HostError(
        "nested-reload-failed",
        f"{module} did not load with nested={int(nested)}: {result.complaint}. {state}. "
        "See dmesg for the cause.",
        changed=True,
    )


def _restart_libvirt(host: Host) -> None:
    libvirt.restart(host, "The KVM module was reloaded")
    host.files.put(RESTART_DUE, None)


def _waiting_for_guests(module: str, nested: bool) -> str:
    return (
        f"Guests are running, so {module} and nova_libvirt do not yet have nested={int(nested)}: "
        "drain the host, then run tune again or reboot."
    )


def _refuse_override(foreign: list[options.Setting], nested: bool) -> None:
    last = next((setting for setting in reversed(foreign) if setting.beats_ours), None)
    if last and last.enables not in (nested, None):
        raise HostError(
            "nested-option-conflict",
            f"{last.place} has {last.text}, which overrides {OUR_FILE}. "
            "Remove it there, or unset novatune_nested.",
        )


def _refuse_unloadable(
    foreign: list[options.Setting], module: str, nested: bool, changed: bool
) -> None:
    """The kernel rejects a bad value even when a good one follows, so ours cannot cover it."""
    for setting in foreign:
        if setting.enables is None:
            raise HostError(
                "nested-option-invalid",
                f"{setting.place} has {setting.text}, with which {module} does not load, so the "
                f"next boot would have no KVM. Delete it: {OUR_FILE} says nested={int(nested)}. "
                "The running module was left alone.",
                changed=changed,
            )
