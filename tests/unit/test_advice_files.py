"""The remedies for overlays, Kolla's variables, the scheduler and local storage."""

import pytest

from plugins.plugin_utils.base.filters import DEFAULT
from plugins.plugin_utils.glue.bundle import BundleError, gather
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE, OverlayTree
from plugins.plugin_utils.variables.fleet import FleetIntent
from tests.support import write_tree
from tests.support.advice import SCHEDULER, SMALL, VERSION, Cloud
from tests.support.planning import HOST, OUR_FILE, SHARED_FILE
from tests.support.storage import mounted

PLACE = r"(\S+\.conf:\d+)"
GLOBALS, SCHEDULER_VARS = "/etc/kolla/globals.yml", f"host_vars/{SCHEDULER}.yml"
VOLUMES, DATA_DIR = "nova_scheduler_extra_volumes", "nova_instance_datadir_volume"
PROMETHEUS = "enable_prometheus: true\n"


@pytest.fixture
def cloud():
    return Cloud()


def enable(cloud, *names):
    cloud.write("filter_scheduler", f"enabled_filters = {','.join(names)}", file=SCHEDULER_FILE)


def mount(cloud, **storage):
    cloud.surveyed |= mounted({}, **{"managed": True} | storage)


def test_an_overlay_that_kolla_cannot_merge(cloud):
    cloud.write("DEFAULT", "debug")
    cloud.set(reserved_cpus=2)
    with cloud.advised("overlay-invalid", f"merge {PLACE}") as place:
        cloud.remove_line(place)


def test_a_block_that_has_lost_a_marker(cloud):
    cloud.set(reserved_cpus=2)
    cloud.configure()
    cloud.overlays[OUR_FILE] = "".join(cloud.overlays[OUR_FILE].splitlines(keepends=True)[:-1])
    with cloud.advised("overlay-block-damaged", "Delete our block with its markers"):
        cloud.overlays[OUR_FILE] = ""


def test_an_overlay_that_is_a_link(cloud):
    cloud.given["targets"] = dict.fromkeys([OUR_FILE, SHARED_FILE], "/one")
    cloud.set(reserved_cpus=2)
    with cloud.advised("overlay-shared", "Replace the link with a copy"):
        cloud.given["targets"][OUR_FILE] = "/another"


def test_a_later_overlay_that_would_beat_our_filters(cloud):
    line = f"enabled_filters = {','.join(DEFAULT)}"
    cloud.write("filter_scheduler", line, file=f"nova/{SCHEDULER}/nova.conf")
    cloud.set(dedicated_percent=50)
    remedy = rf"{PLACE} may set.*Move that line into (\S+), under \[(\w+)\]"
    with cloud.advised("overlay-overrides-ours", remedy) as (place, file, name):
        cloud.remove_line(place)
        cloud.add(name, line, file=file)


def test_a_value_that_only_kolla_can_render(cloud):
    cloud.write("compute", "cpu_shared_set = 1-{{ ansible_facts.processor_nproc }}")
    cloud.set(cpu_dedicated_set="5-7,13-15")
    with cloud.advised("overlay-value-unknown", r"Set novatune_(\w+) too") as name:
        cloud.set(**{name: "1-3,9-11"})


def test_a_line_that_our_block_replaces(cloud):
    cloud.set(reserved_memory_mb=16384)
    with cloud.advised("overlay-overridden", f"{PLACE} has.*Remove") as place:
        cloud.remove_line(place)


def test_a_line_that_our_block_switches_off(cloud):
    cloud.write("DEFAULT", "reserved_host_cpus = 2")
    cloud.set(dedicated_percent=50)
    with cloud.advised("overlay-neutralised", f"{PLACE} has.*Remove") as place:
        cloud.remove_line(place)


def test_a_value_that_nova_cannot_read(cloud):
    cloud.write("compute", "max_disk_devices_to_attach = 0")
    with cloud.advised("nova-option-invalid", r"Write (-?\d+)") as value:
        cloud.write("compute", f"max_disk_devices_to_attach = {value}")


def test_options_that_stop_nova_together(cloud):
    cloud.write("DEFAULT", "reserved_host_cpus = 2")
    cloud.add("compute", "cpu_shared_set = 1-3,9-11")
    with cloud.advised("nova-options-clash", r"set novatune_(dedicated_percent)") as name:
        cloud.set(**{name: 50})


def test_a_filter_that_nova_has_dropped(cloud):
    enable(cloud, *DEFAULT, "RamFilter")
    with cloud.advised("filter-removed", r"enables (\w+),.*Take it out") as name:
        enable(cloud, *{*DEFAULT, "RamFilter"} - {name})


def test_a_misspelt_filter(cloud):
    cloud.set(scheduler_filters=["PCIPassthroughFilter"])
    with cloud.advised("filter-unknown", r"Did you mean (\w+)\?") as name:
        cloud.set(scheduler_filters=[name])


@pytest.mark.parametrize("by_us", [True, False])
def test_a_filter_of_the_operators_own(cloud, by_us):
    enable(cloud, *DEFAULT, *([] if by_us else ["Mine"]))
    cloud.set(scheduler_filters=["Mine"] if by_us else [])
    with cloud.advised("filter-unknown", "lines `(.*)` and `(.*)`") as lines:
        filled = (line.replace("MODULE.CLASS", "my.filters.Mine") for line in lines)
        cloud.add("filter_scheduler", *filled, file=SCHEDULER_FILE)


def test_pinned_hosts_without_the_numa_filter(cloud):
    cloud.write("compute", "cpu_dedicated_set = 2-3,10-11")
    with cloud.advised("filter-missing", r"lacks (\w+),.*novatune_(\w+)") as (name, variable):
        cloud.set(**{variable: [name]})


def test_a_list_without_novas_default_filters(cloud):
    enable(cloud, "ComputeFilter")
    with cloud.advised("filter-missing", r"leaves out ([\w, ]+)\. Add those") as names:
        enable(cloud, "ComputeFilter", names)


def test_a_filter_that_is_listed_twice(cloud):
    enable(cloud, *DEFAULT, DEFAULT[0])
    with cloud.advised("filter-repeated", "Drop one"):
        enable(cloud, *DEFAULT)


def test_a_list_without_novas_weighers(cloud):
    cloud.write("filter_scheduler", "weight_classes = my.Weigher", file=SCHEDULER_FILE)
    with cloud.advised("weighers-dropped", r"Add ([\w.]+)") as name:
        cloud.write("filter_scheduler", f"weight_classes = my.Weigher,{name}", file=SCHEDULER_FILE)


@pytest.mark.parametrize("file", ["nova.conf", SHARED_FILE, SCHEDULER_FILE])
def test_an_option_that_nova_has_dropped(cloud, file):
    cloud.write("DEFAULT", "scheduler_host_subset_size = 2", file=file)
    remedy = rf"{PLACE} sets.*Use \[(\w+)\] (\w+) in (\S+)\."
    with cloud.advised("option-removed", remedy) as (place, name, key, right_file):
        cloud.remove_line(place)
        cloud.add(name, f"{key} = 2", file=right_file)


def test_an_option_that_nova_will_drop(cloud):
    cloud.write("libvirt", "cpu_mode = custom", "cpu_model = Haswell")
    with cloud.advised("option-deprecated", r"Use (\w+)") as key:
        cloud.write("libvirt", "cpu_mode = custom", f"{key} = Haswell")


def test_a_misspelt_option(cloud):
    cloud.write("DEFAULT", "shared_cpu_set = 1-3,9-11")
    with cloud.advised("option-unknown", r"Did you mean \[(\w+)\] (\w+)") as (name, key):
        cloud.write(name, f"{key} = 1-3,9-11")


def test_an_option_in_the_wrong_section(cloud):
    cloud.write("DEFAULT", "cpu_shared_set = 1-3,9-11")
    with cloud.advised("option-misplaced", r"Move it to \[(\w+)\]") as name:
        cloud.write(name, "cpu_shared_set = 1-3,9-11")


def test_an_option_in_the_other_services_file(cloud):
    cloud.write("DEFAULT", "host_subset_size = 2")
    with cloud.advised("option-misplaced", r"Move it to \[(\w+)\] in (\S+)\.") as (name, file):
        del cloud.overlays[SHARED_FILE]
        cloud.write(name, "host_subset_size = 2", file=file)


def test_downloads_from_ceph_without_their_options(cloud):
    cloud.write("glance", "enable_rbd_download = true")
    with cloud.advised("rbd-download-incomplete", r"without ([\w, ]+), so") as keys:
        cloud.add("glance", *(f"{key} = x" for key in keys.split(", ")))


@pytest.mark.parametrize(
    "file", ["nova-compute.conf", "nova/nova_compute.conf", "nova/nova.conf", "nova/nova.conf.j2"]
)
def test_a_file_that_kolla_does_not_read(cloud, file):
    cloud.write("DEFAULT", file=file)
    with cloud.advised("overlay-ignored", r"(Move|Rename) it to (\S+\.conf)") as (verb, name):
        folder = file.rpartition("/")[0] + "/" if verb == "Rename" else ""
        cloud.overlays[folder + name] = cloud.overlays.pop(file)


def test_an_extra_var_that_masks_the_inventory(cloud):
    cloud.variable_files["extra_vars"] = {GLOBALS: "nova_backend: rbd"}
    cloud.variables["nova_backend"] = "default"
    with cloud.advised("variable-masked", "Move it to the inventory's group_vars"):
        cloud.variable_files = {"group_vars": {"group_vars/all.yml": "nova_backend: rbd"}}


def test_a_scheduler_without_our_code(cloud):
    cloud.set(external_scheduler=True)
    cloud.surveys[SCHEDULER] = dump(SMALL.survey())
    with cloud.advised("scheduler-code-missing", "Run novatune.compute.site on that host"):
        cloud.surveys[SCHEDULER] = dump(SMALL.survey() | {"scheduler_code": [VERSION]})


def test_a_plugin_without_entry_points(cloud, tmp_path):
    def read_the_plugin():
        try:
            gather(FleetIntent(external_scheduler_plugins=(str(tmp_path),)))
            cloud.external = {}
        except BundleError as error:
            cloud.external = {"bundle_error": str(error)}

    cloud.set(external_scheduler=True)
    write_tree(tmp_path, {"mine/__init__.py": ""})
    read_the_plugin()
    with cloud.advised("scheduler-plugin-invalid", "a folder that `pip install"):
        write_tree(tmp_path, {"mine-1.0.dist-info/entry_points.txt": ""})
        read_the_plugin()


def test_an_extra_var_that_masks_our_volume(cloud):
    cloud.set(external_scheduler=True)
    cloud.variable_files["extra_vars"] = {GLOBALS: f"{PROMETHEUS}{VOLUMES}: ['/a:/a']"}
    with cloud.advised("scheduler-volume-masked", "Write this there instead: (.*)") as line:
        cloud.variable_files["extra_vars"] = {GLOBALS: PROMETHEUS + line}


def test_host_vars_that_our_block_repeats(cloud):
    cloud.set(external_scheduler=True)
    cloud.variable_files["host_vars"] = {SCHEDULER_VARS: f"{VOLUMES}: ['/a:/a']\n"}
    with cloud.advised("scheduler-volume-repeated", "write: (.*)") as line:
        cloud.variable_files["host_vars"] = {SCHEDULER_VARS: line + "\n"}


def test_volumes_whose_source_a_flat_inventory_hides(cloud):
    cloud.set(external_scheduler=True)
    cloud.external["inherited_volumes"] = {
        SCHEDULER: {
            VOLUMES: "{{ novatune_operator_scheduler_volumes + novatune_scheduler_volumes }}",
            "novatune_operator_scheduler_volumes": ["/a:/a"],
        }
    }
    with cloud.advised("scheduler-volume-kept", r"Set it in group_vars, to (\S+)") as value:
        cloud.variable_files["groups"] = {SCHEDULER: ["all"]}
        cloud.variable_files["group_vars"] = {"group_vars/all.yml": f"{VOLUMES}: {value}"}


def test_host_vars_that_netbox_would_write_into(cloud):
    cloud.set(external_scheduler=True)
    cloud.variable_files["netbox_hosts"] = {SCHEDULER, SCHEDULER[:-1]}
    with cloud.advised("host-vars-prefix", r"begin (\S+) with a line `(.*)`") as (file, line):
        cloud.variable_files["host_vars"] = {file: line + "\n"}


def test_host_vars_that_cannot_take_our_block(cloud):
    cloud.set(external_scheduler=True)
    text = "mine: 1\n...\n"
    cloud.variable_files["host_vars"] = {SCHEDULER_VARS: text}
    with cloud.advised("host-vars-unsupported", r"into a folder (\S+/)") as folder:
        cloud.variable_files["host_vars"] = {folder: "", f"{folder}{SCHEDULER}.yml": text}


def test_a_rules_file_of_the_operators(cloud):
    cloud.set(external_scheduler=True)
    cloud.overlays["prometheus/novatune.rules"] = "groups: []\n"
    with cloud.advised("rules-file-foreign", r"(\S+\.rules) .*Rename it") as file:
        cloud.overlays["prometheus/mine.rules"] = cloud.overlays.pop(file)


def test_rules_that_kolla_would_not_load(cloud):
    cloud.set(external_scheduler=True)
    cloud.variable_files["extra_vars"] = {GLOBALS: "enable_prometheus: false"}
    with cloud.advised("rules-not-loaded", r"switches (\w+) off.*Switch it on") as name:
        cloud.variable_files["extra_vars"] = {GLOBALS: f"{name}: true"}


def test_local_storage_without_a_mount(cloud):
    cloud.set(ssd_devices=["/dev/sdb"])
    with cloud.advised("storage-not-mounted", "Run novatune.compute.site"):
        mount(cloud)


def test_a_mount_that_tune_has_not_seen(cloud):
    cloud.set(local_storage=True)
    mount(cloud, managed=False)
    with cloud.advised("storage-unguarded", "Run novatune.compute.site"):
        mount(cloud)


def test_a_mount_that_a_boot_would_lose(cloud):
    cloud.set(local_storage=True)
    mount(cloud, at_boot=False)
    with cloud.advised("storage-not-persistent", "Add it to /etc/fstab"):
        mount(cloud)


def test_an_extra_var_that_masks_our_folder(cloud):
    cloud.set(local_storage=True)
    mount(cloud)
    cloud.variable_files["extra_vars"] = {GLOBALS: f"{DATA_DIR}: /srv"}
    with cloud.advised("storage-variable-masked", "Take it out there, and set it in group_vars"):
        cloud.variable_files = {"group_vars": {"group_vars/all.yml": f"{DATA_DIR}: /srv"}}


def test_host_vars_that_set_our_folder_too(cloud):
    cloud.set(local_storage=True)
    mount(cloud)
    cloud.variable_files["host_vars"] = {f"host_vars/{HOST}.yml": f"{DATA_DIR}: /srv\n"}
    with cloud.advised("storage-variable-repeated", r"(\S+) sets.*Remove yours") as file:
        cloud.variable_files["host_vars"][file] = ""


def test_a_consent_to_wipe_that_is_left(cloud):
    cloud.set(ssd_devices=["/dev/sdb"], ssd_wipe=["/dev/sdb"])
    mount(cloud)
    with cloud.advised("ssd-wipe-left", r"Unset novatune_(\w+)") as name:
        del cloud.intent[name]


def test_a_glance_that_hides_where_its_images_are(cloud):
    cloud.set(local_storage=True)
    mount(cloud)
    cloud.variables = {"glance_backend_ceph": "yes", "nova_backend_ceph": "yes"}
    remedy = r"Set (\w+ = true) under \[(\w+)\] in (\S+\.conf)"
    with cloud.advised("rbd-download-unavailable", remedy) as (line, name, file):
        cloud.write(name, line, file=file)


def test_files_that_kayobe_would_overwrite(cloud):
    cloud.set(dedicated_percent=50)
    cloud.given["tree"] = OverlayTree(cloud.overlays, kayobes="generated")
    with cloud.advised("kayobe-overwrites", "novatune_config_dir to Kayobe's own.*plain list"):
        cloud.write("filter_scheduler", f"enabled_filters = {','.join(DEFAULT)}", file="nova.conf")
        cloud.given["tree"] = OverlayTree(cloud.overlays, kayobes="source")
