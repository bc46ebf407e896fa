"""What kernel arguments do, as Linux 6.1 and 6.12, systemd, dracut and initramfs-tools document it.

Names have `_` for `-`, which the kernel takes alike. An argument that is not here is unknown, and
so is never harmless.
"""

from __future__ import annotations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Besides these, the word `nosmt` in the value of any mitigation switches SMT off.
SMT_OFF = _words("l1tf=full l1tf=full,force smt=1 smt_enabled=off smt_enabled=1")
MAY_SWITCH_SMT_OFF = _words("nosmt l1tf mds mmio_stale_data retbleed tsx_async_abort")
# Without ACPI or a local APIC, the kernel finds only the CPU that it boots on.
TAKE_CPUS = _words(
    "acpi=off disable_cpu_apicid disableapic maxcpus nolapic nosmp nr_cpus possible_cpus smt "
    "smt_enabled"
)
# These take devices from their drivers, by ID.
BIND_DEVICES = _words("pci_stub.ids vfio_pci.ids")
# These end x2APIC, and with it the CPUs whose APIC id is above 255.
TAKE_HIGH_CPUS = _words("amd_iommu=off intremap=off noapic nointremap nox2apic")
RESHAPE_MEMORY = _words(
    "acpi=off efi_fake_mem hugetlb_cma kernelcore mem memmap movable_node movablecore numa"
)
SET_MEMORY_ASIDE = _words("cma cma_pernuma crashkernel numa_cma reserve_mem")

_ON = "(?!(0|no?|false|off)$).*"
_OFF = "0|no?|false|off"
_MODULES = "kvm|kvm.intel|kvm.amd|tun|vhost|vhost.net|overlay|bridge|br.netfilter|openvswitch"
_UNITS = (
    r"(sshd?|docker|containerd|podman|dbus|networking|NetworkManager|systemd-networkd|"
    r"systemd-udevd|systemd-udev-trigger|kolla-.*)(\.service|\.socket)?|"
    r"(basic|default|local-fs|multi-user|network|sysinit)\.target"
)
_SHELL = "stops the boot at a shell on the console"
# Names, a pattern for the whole value, and what follows on any compute host.
FATAL = (
    ("1 S s single emergency rescue rd.rescue rd.emergency", "", _SHELL),
    ("break rd.break", ".*", _SHELL),
    ("kgdbwait", ".*", "stops the boot until a debugger attaches"),
    ("rd.cmdline", "ask", "makes the boot wait for an answer on the console"),
    ("systemd.confirm_spawn", _ON, "makes the boot wait for an answer on the console"),
    (
        "systemd.unit rd.systemd.unit",
        r"(?!(default|graphical|initrd|multi-user|runlevel[2-5])\.target$).+",
        "boots into something other than the running system",
    ),
    ("systemd.run", ".*", "runs one command in place of the system"),
    ("systemd.mask", _UNITS, "masks a unit that the host, its network or its containers need"),
    ("systemd.volatile", _ON, "boots without what is stored in /var"),
    ("udev.blockdev_read_only rd.udev.blockdev_read_only", _ON, "makes every disk read-only"),
    ("noinitrd", "", "boots without the initramfs, which finds the root disk"),
    ("nomodule", "", "keeps all modules from loading, those for disks, network and KVM too"),
    ("pci", "(.*,)?off(,.*)?", "hides all PCI devices, disks and network cards too"),
    ("memmap", "exactmap", "discards the firmware's map of the memory"),
    (
        "blacklist modprobe.blacklist module_blacklist rd.driver.blacklist",
        f"(.*,)?({_MODULES})(,.*)?",
        "blocks a module that KVM, the containers or the guests' network need",
    ),
    ("kvm_arm.mode", "none", "switches KVM off"),
    ("clearcpuid", "(.*,)?(vmx|svm)(,.*)?", "switches KVM off"),
    ("kvm_amd.nested", r"(?!-?\d+$|0x[\da-f]+$).*", "keeps kvm_amd from loading: it takes 0 or 1"),
)
# The same, for what is right only if the host was installed for it.
INSTALLED = (
    (
        "BOOT_IMAGE boot init initrd mount.usr nfsroot rdinit ro root rootflags rootfstype "
        "roothash rw usrhash",
        ".*",
        "decides whether the host boots at all",
    ),
    (
        "fstab luks rd.dm rd.luks rd.lvm rd.md rd.multipath",
        _OFF,
        "leaves disks out of the boot that it may need",
    ),
    ("net.ifnames", _OFF, "renames the network interfaces, so that their settings are lost"),
    ("biosdevname", "1", "renames the network interfaces, so that their settings are lost"),
    ("ifname net.naming_scheme", ".*", "renames network interfaces, whose settings are then lost"),
)

# The planner works out what these do to the guests.
MODELLED = _words(
    "default_hugepagesz hugepages hugepagesz irqaffinity isolcpus nohz_full rcu_nocbs"
)
HARMLESS_WORDS = _words(
    "debug delayacct ignore_loglevel nohibernate nomodeset nopti noresume nosoftlockup "
    "nospec_store_bypass_disable nospectre_bhb nospectre_v1 nospectre_v2 nosplash nowatchdog quiet "
    "rcu_nocb_poll rhgb slab_nomerge splash sysrq_always_enabled threadirqs"
)
HARMLESS_NUMBERS = _words(
    "audit audit_backlog_limit consoleblank intel_idle.max_cstate kvm.halt_poll_ns "
    "kvm_intel.ple_gap kvm_intel.ple_window loglevel nmi_watchdog "
    "nvme_core.default_ps_max_latency_us panic processor.max_cstate rcupdate.rcu_expedited "
    "rcupdate.rcu_normal rcupdate.rcu_normal_after_boot rcutree.kthread_prio skew_tick "
    "watchdog_thresh"
)
HARMLESS_TEXTS = _words("console log_buf_len tuned.non_isolcpus workqueue.unbound_cpus")
_SWITCH = "0 1 n y N Y"
# The words of a value, which commas join: the harmless ones, and after `|` the other real ones.
_CHOICES = {
    # The kernel has no `on` here, and ignores it. Many guides have it, and it is the default.
    "amd_iommu": "on pt | off fullflush force_enable force_isolation pgtbl_v1 pgtbl_v2",
    "amd_pstate": "active disable guided passive",
    "clocksource": "tsc | acpi_pm hpet jiffies",
    "cpufreq.default_governor": "conservative ondemand performance powersave schedutil",
    "cpuidle.off": "0 1",
    "idle": "halt nomwait poll",
    "init_on_alloc": "0 1",
    "init_on_free": "0 1",
    "intel_iommu": "on igfx_off | off forcedac intgpu_off sm_off sm_on sp_off strict tboot_noforce",
    "intel_pstate": "active disable force hwp_only no_hwp passive per_cpu_perf_limits",
    "iommu": "pt | off force noforce merge nomerge biomerge panic nopanic soft nopt nobypass",
    "iommu.passthrough": "1 | 0",
    "iommu.strict": "0 1",
    "kvm.ignore_msrs": _SWITCH,
    "kvm.nx_huge_pages": "auto force never off",
    "kvm.report_ignored_msrs": _SWITCH,
    "kvm_amd.nested": "0 1",
    "kvm_intel.nested": _SWITCH,
    "l1tf": "flush nowarn off | full force nosmt",
    "mce": "ignore_ce | off no_cmci no_lmce dont_log_ce print_all bootlog nobootlog",
    "mds": "full off | nosmt",
    "mitigations": "auto off | nosmt",
    "mmio_stale_data": "full off | nosmt",
    "modprobe.blacklist": "nouveau",
    "nohz": "off on",
    "numa_balancing": "disable enable",
    "pci": "noaer | assign-busses bfsort big_root_window noacpi noari noats nobar nocrs nommconf "
    "nomsi norom off pcie_bus_peer2peer pcie_bus_perf pcie_bus_safe pcie_bus_tune_off realloc rom "
    "routeirq use_crs ecrc hpbussize hpiosize hpmemsize hpmmiosize hpmmioprefsize bios nobios "
    "conf1 conf2 ioapicreroute no_e820 nobfsort nodomains noearly noioapicquirk nosort use_e820",
    "pcie_aspm": "off | force",
    "pcie_aspm.policy": "default performance | powersave powersupersave",
    "preempt": "full lazy none voluntary",
    "printk.time": _SWITCH,
    "psi": "0 1",
    "pti": "auto off on",
    "rd.driver.blacklist": "nouveau",
    "retbleed": "auto ibpb off stuff unret | nosmt",
    "spec_rstack_overflow": "ibpb ibpb-vmexit microcode off safe-ret",
    "spec_store_bypass_disable": "auto off on prctl seccomp",
    "spectre_bhi": "off on vmexit",
    "spectre_v2": "amd auto eibrs generic ibrs lfence off on retpoline",
    "spectre_v2_user": "auto ibpb off on prctl seccomp",
    "split_lock_detect": "off warn | fatal",
    "transparent_hugepage": "always madvise never",
    "tsc": "noirqtime nowatchdog reliable | recalibrate unstable watchdog",
    "tsx_async_abort": "full off | nosmt",
}
HARMLESS_CHOICES = {name: _words(text.partition("|")[0]) for name, text in _CHOICES.items()}
CHOICES = {name: _words(text) - {"|"} for name, text in _CHOICES.items()}
# These have no value but those above.
CLOSED = _words("idle intel_iommu numa_balancing transparent_hugepage")
# Harmless to add, but a guest's device or the boot may have come to need them.
RELIED_ON = _words("intel_iommu modprobe.blacklist nomodeset rd.driver.blacklist")

# The words that can follow a comma in a value, besides numbers.
RESTS = {
    **CHOICES,
    "crashkernel": _words("high low"),
    "isolcpus": _words("domain managed_irq nohz"),
    "pcie_acs_override": _words("downstream multifunction"),
}
# In these, any word can.
LISTS = _words(
    "blacklist cgroup_disable cgroup_no_v1 clearcpuid earlycon earlyprintk efi initcall_blacklist "
    "libata.force lsm modprobe.blacklist module_blacklist modules_load rd.driver.blacklist "
    "rd.driver.post rd.driver.pre rd.luks.options rd.modules_load rdt reboot rootflags slab_debug "
    "slub_debug swiotlb systemd.mask systemd.wants trace_event"
)
# Further real arguments that stand without a value, and so are not the rest of such a list.
WORDS = _words(
    "acpi_force_32bit_fadt_addr acpi_no_watchdog add_efi_memmap apic bert_disable bgrt_disable "
    "bootconfig crash_kexec_post_notifiers dis_ucode_ldr disable_mtrr_cleanup disable_mtrr_trim "
    "earlycon efi_no_storage_paranoia enable_mtrr_cleanup erst_disable fastboot forcefsck "
    "hest_disable initcall_debug irqfixup irqpoll keep_bootcon lapic no5lvl no_console_suspend "
    "no_hash_pointers no_kvmapf no_kvmclock no_steal_acc no_timer_check noautogroup noefi "
    "nofsgsbase nohalt nohlt nohugeiomap nohugevmalloc noibpb noibrs noinvpcid noirqdebug nokaslr "
    "nolapic_timer nomce nopat nopcid nopku noplymouth nopv nopvspin norandmaps noreplace_smp "
    "nosgx nosmap nosmep novmcoredd noxsave noxsaveopt noxsaves reset_devices rootwait slub_debug "
    "slub_nomerge text unknown_nmi_panic x2apic_phys "
    # These are read by the initramfs or by a distribution, or are left from older kernels.
    "iscsi_auto no_stf_barrier nodmraid nofb nogpumanager nohpet noht nompath nousb"
)
