"""The plan for the load-aware scheduler: volumes, options and rules."""

import jinja2
import pytest
import yaml
from jinja2.nativetypes import NativeEnvironment

from plugins.module_utils.scheduler_code import volume
from plugins.plugin_utils.base.filters import ALL_FILTERS, DEFAULT
from plugins.plugin_utils.fleet.plan import plan_fleet
from plugins.plugin_utils.host.surveys import dump
from plugins.plugin_utils.kolla import variables
from plugins.plugin_utils.kolla.overlays import SCHEDULER_FILE, OverlayTree
from plugins.plugin_utils.planner.inputs import ExternalInputs, InventoryHost, Repository
from plugins.plugin_utils.scheduler import rules
from tests.support.machines import Machine
from tests.support.planning import NO_GUESTS, Planned, section

OLD, NEW = "0" * 12, "1" * 12
KEY, FILE = "nova_scheduler_extra_volumes", "host_vars/ctl1.yml"
SURVEY = Machine(cores_per_node=4).survey()
KOLLA = {
    "internal_protocol": "https",
    "kolla_internal_fqdn": "api.example.test",
    "prometheus_port": 9091,
    "prometheus_password": "a$b",
    "enable_blazar": False,
    KEY: [volume(NEW)],
}


def plan(
    overlays=None, installed=(NEW,), compute=None, scheduler=None, on=True, inherited=None, **files
):
    surveys = {"cmp1": dump(SURVEY)}
    if installed is not None:
        surveys["ctl1"] = dump(SURVEY | {"scheduler_code": installed})
    settings = {"novatune_external_scheduler": on, **(scheduler or {})}
    external = ExternalInputs(
        version=NEW if on else None, inherited_volumes={"ctl1": inherited or {}}
    )
    return Planned(
        plan_fleet(
            [InventoryHost("cmp1", compute or {})],
            [InventoryHost("ctl1", settings)],
            Repository(
                surveys,
                OverlayTree(overlays or {}),
                variable_files=variables.VariableFiles(**files),
                external=external,
                guests={"cmp1": NO_GUESTS},
            ),
        )
    )


def host_vars(planned):
    return planned.fleet.scheduler.volumes["ctl1"]


def evaluated(text, **known):
    """Return the volumes as Kolla would have them from this file of variables."""
    known |= yaml.safe_load(text)
    return NativeEnvironment().from_string(known[KEY]).render(known)


def nova_conf(planned, **changes):
    environment = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"bool": bool, "put_address_in_context": lambda address, _: address}
    options = {}
    for line in (
        environment.from_string(planned.scheduler_text).render(KOLLA | changes).splitlines()
    ):
        key, is_option, value = line.partition(" = ")
        if is_option:
            options.setdefault(key, []).append(value)
    return options


class TestOptions:
    def test_one_variable_is_enough(self):
        assert nova_conf(plan()) == {
            "available_filters": [ALL_FILTERS, "novatune_scheduler.ExternalFilter"],
            "enabled_filters": [",".join([*DEFAULT, "ExternalFilter"])],
            "weight_classes": [
                "nova.scheduler.weights.all_weighers,novatune_scheduler.ExternalWeigher"
            ],
            "endpoints": ["https://api.example.test:9091"],
            "username": ["admin"],
            "password": ["a$$b"],
            "guard_ordinary_memory": ["true"],
            "ca_file": [""],
        }

    def test_where_kolla_does_not_mount_the_code_no_class_is_named(self):
        options = nova_conf(plan(compute={"novatune_dedicated_percent": 50}), **{KEY: ["/a:/a"]})
        assert options == {"enabled_filters": [",".join([*DEFAULT, "NUMATopologyFilter"])]}

    def test_blazar_stays_loadable_and_ours_is_last(self):
        options = nova_conf(plan(compute={"novatune_dedicated_percent": 50}), enable_blazar=True)
        assert options["available_filters"][1].endswith(".BlazarFilter")
        assert options["enabled_filters"][-1].endswith(
            "BlazarFilter,NUMATopologyFilter,ExternalFilter"
        )

    @pytest.mark.parametrize("file", ["nova.conf", SCHEDULER_FILE])
    @pytest.mark.parametrize("own", ["Own", "{{ own }}"])
    def test_the_operators_classes_stay(self, file, own):
        theirs = section(
            f"available_filters = {ALL_FILTERS}",
            f"available_filters = own.{own}",
            f"enabled_filters = ExternalFilter,{own}",
            f"weight_classes = own.{own}",
        )
        options = nova_conf(plan({file: theirs}), own="Own")
        assert options["available_filters"] == [
            ALL_FILTERS,
            "own.Own",
            "novatune_scheduler.ExternalFilter",
        ]
        assert options["enabled_filters"][-1] == "Own,ExternalFilter"
        assert options["weight_classes"][-1] == "own.Own,novatune_scheduler.ExternalWeigher"

    def test_kollas_password_does_not_go_to_another_prometheus(self):
        theirs = section("endpoints = https://thanos.example.test", name="external_scheduler")
        assert {"endpoints", "password"}.isdisjoint(nova_conf(plan({"nova.conf": theirs})))

    def test_what_is_delivered_is_named_inside_the_mount(self):
        names = {"shadow": "yes", "config_file": "plugin.conf", "plugins": ["own.whl"]}
        options = nova_conf(
            plan(scheduler={f"novatune_external_scheduler_{k}": v for k, v in names.items()})
        )
        assert options["shadow"] == ["true"]
        assert options["config_file"] == ["/var/lib/kolla/venv/bin/novatune_scheduler/plugin.conf"]
        assert options["plugin_path"] == ["/var/lib/kolla/venv/bin/novatune_scheduler/_site"]

    def test_a_later_list_of_classes_that_would_lose_ours_is_refused(self):
        planned = plan({"nova/ctl1/nova.conf": section(f"available_filters = {ALL_FILTERS}")})
        assert "nova/ctl1/nova.conf:2" in planned.message("error", "overlay-overrides-ours")


class TestVolumes:
    def test_kollas_chain_of_defaults_stays(self):
        edit = host_vars(plan())
        assert (edit.file, evaluated(edit.after, nova_extra_volumes=["/a:/a"])) == (
            FILE,
            ["/a:/a", volume(NEW)],
        )

    def test_the_operators_volumes_stay_wherever_they_are_set(self):
        own = f"{KEY}: ['/b:/b']\n"
        for inputs in (
            {"inherited": {KEY: ["/b:/b"]}},
            {"inherited": {KEY: ["/x:/x"]}, "host_vars": {FILE: own}},
            {"host_vars": {"host_vars/ctl1/": "", "host_vars/ctl1/kolla.yml": own, FILE: "hidden"}},
        ):
            assert evaluated(host_vars(plan(**inputs)).after) == ["/b:/b", volume(NEW)]

    @pytest.mark.parametrize(
        ("present", "ours"),
        [
            (["host_vars/ctl1"], "host_vars/ctl1"),
            (["host_vars/ctl1.yaml"], "host_vars/ctl1.yaml"),
            (["host_vars/ctl1/", FILE], "host_vars/ctl1/zz-novatune.yml"),
        ],
    )
    def test_the_block_goes_where_ansible_reads_it(self, present, ours):
        assert host_vars(plan(host_vars=dict.fromkeys(present, ""))).file == ours

    def test_from_install_through_upgrade_to_removal(self):
        theirs = "---\nsecret: !vault |\n  $ANSIBLE_VAULT;1.1\n"
        missing = plan(installed=None, host_vars={FILE: theirs})
        assert (host_vars(missing).after, missing.scheduler_text) == (theirs, None)
        assert "without the plugin" in missing.message("warning", "scheduler-code-missing")

        old = host_vars(plan(host_vars={FILE: theirs})).after.replace(NEW, OLD)
        waiting = plan(installed=[OLD], host_vars={FILE: old})
        assert host_vars(waiting).after == old
        assert "keeps the former" in waiting.message("warning", "scheduler-code-missing")

        upgraded = plan(installed=[OLD, NEW], host_vars={FILE: old})
        assert host_vars(upgraded).after == old.replace(OLD, NEW)
        assert upgraded.fleet.scheduler.versions_in_use == {"ctl1": [OLD, NEW]}

        written = {
            SCHEDULER_FILE: upgraded.scheduler_text,
            rules.FILE: upgraded.fleet.scheduler.rules.after,
        }
        removed = plan(written, installed=[OLD], on=False, host_vars={FILE: old})
        scheduler = removed.fleet.scheduler
        assert (host_vars(removed).after, scheduler.edit.after, scheduler.rules.after) == (
            theirs,
            None,
            None,
        )
        assert scheduler.versions_in_use == {"ctl1": [OLD]}

    def test_a_scheduler_that_never_had_code_is_left_alone(self):
        assert plan(installed=None, on=False).fleet.scheduler.versions_in_use == {}

    def test_a_misspelt_switch_does_not_remove_the_plugin(self):
        files = {FILE: host_vars(plan()).after}
        planned = plan(compute={"novatune_external_schedular": True}, on=None, host_vars=files)
        assert planned.fleet.scheduler is None

    @pytest.mark.parametrize("value", ['["/b:/b"]', '"{{ own + [] }}"'])
    def test_an_extra_var_is_refused_with_a_line_that_works(self, value):
        name = "/etc/kolla/globals.d/x.yml"
        message = plan(extra_vars={name: f"{KEY}: {value}"}).message(
            "error", "scheduler-volume-masked"
        )
        line = message.partition("instead: ")[2]
        assert name in message
        assert evaluated(line, own=["/b:/b"]) == ["/b:/b"]
        ours = yaml.safe_load(host_vars(plan(extra_vars={name: line})).after)
        assert evaluated(line, own=["/b:/b"], **ours) == ["/b:/b", volume(NEW)]

    @pytest.mark.parametrize(
        ("files", "code"),
        [
            ({FILE: "a: 1\n...\n"}, "host-vars-unsupported"),
            ({FILE: "$ANSIBLE_VAULT;1.1;AES256\n3030\n"}, "host-vars-unsupported"),
            ({FILE: "{a: 1}\n"}, "host-vars-unsupported"),
            (
                {"host_vars/ctl1/": "", "host_vars/ctl1/zzz.yml": f"{KEY}: []"},
                "scheduler-volume-masked",
            ),
            (None, "variables-conflict"),
        ],
    )
    def test_host_vars_that_would_not_carry_our_volume(self, files, code):
        assert plan(host_vars=files).codes("error") == {code}

    def test_extra_vars_are_looked_for_where_each_tool_has_them(self):
        assert variables.extra_vars_candidates("/etc/kolla/config") == [
            "/etc/kolla/globals.yml",
            "/etc/kolla/globals.d/",
        ]
        assert variables.extra_vars_candidates("/c/environments/kolla/files/overlays") == [
            "/c/environments/configuration.yml",
            "/c/environments/kolla/configuration.yml",
        ]


class TestRules:
    @pytest.mark.parametrize(
        ("overlays", "compute"),
        [
            ({}, {"novatune_cpu_shared_set": "1,9"}),
            ({"nova.conf": section("cpu_shared_set = 1,9", name="compute")}, {}),
            (
                {"nova.conf": section("cpu_shared_set = 1,9", name="compute")},
                {"novatune_nested": "refused"},
            ),
        ],
    )
    def test_they_select_the_shared_set_that_will_be_in_force(self, overlays, compute):
        assert 'cpu=~"1|9"' in plan(overlays, compute=compute).fleet.scheduler.rules.after

    @pytest.mark.parametrize(
        ("globals_yml", "overlays", "words"),
        [
            (
                "enable_prometheus: 'yes'\nenable_prometheus_alertmanager: 'no'",
                {},
                "alertmanager off",
            ),
            ("kolla_base_distro: ubuntu", {}, "leaves enable_prometheus off"),
            ("enable_prometheus: true", {rules.OWN_CONFIGURATION: "rule_files: []"}, "rule_files"),
        ],
    )
    def test_it_is_said_when_kolla_would_drop_them(self, globals_yml, overlays, words):
        planned = plan(overlays, extra_vars={"/etc/kolla/globals.yml": globals_yml})
        assert words in planned.message("warning", "rules-not-loaded")

    def test_someone_elses_file_is_neither_replaced_nor_removed(self):
        theirs = {rules.FILE: "groups: []\n"}
        assert plan(theirs).codes("error") == {"rules-file-foreign"}
        assert plan(theirs, on=False).fleet.scheduler.rules.after == "groups: []\n"


def test_hosts_must_agree_on_what_holds_for_the_cloud():
    planned = plan(compute={"novatune_external_scheduler": "no"})
    assert "ctl1: novatune_external_scheduler is True, but False for cmp1" in planned.message(
        "error", "variables-conflict"
    )
    assert not plan(compute={"novatune_external_scheduler": "yes"}).findings
