"""What stops nova-compute, and what may. The suite `openstack` holds the rules to real Nova."""

from dataclasses import replace

import pytest

from plugins.module_utils.hardware.deployed import PATH as DEPLOYED
from plugins.module_utils.hardware.survey import take_survey
from plugins.module_utils.parameters import OPTIONS
from plugins.plugin_utils.host.state import running_state
from plugins.plugin_utils.kolla.overlays import OverlayTree
from tests.support.guests import Domain
from tests.support.machines import CPU, InMemory, Machine
from tests.support.planning import OUR_FILE, SHARED_FILE, plan

HOST = Machine(cores_per_node=8)
SETS = "[compute]\ncpu_shared_set = 2-3,18-19\ncpu_dedicated_set = 4-15,20-31\n"
BACKED = (
    "[DEFAULT]\nreserved_host_memory_mb = 0\nram_allocation_ratio = 1.0\n"
    "[libvirt]\nfile_backed_memory = 1048576\n"
)
GOVERNOR = "[libvirt]\ncpu_power_management = true\ncpu_power_management_strategy = governor\n"


def under(text, machine=HOST, **intent):
    return plan(machine, {SHARED_FILE: text}, audited=True, **intent)


@pytest.mark.parametrize("asked", ["auto", 8192])
def test_the_reserve_stays_0_with_file_backed_memory(asked):
    planned = under(BACKED, reserved_memory_mb=asked)
    assert planned.option("reserved_host_memory_mb") == ["0"]
    assert f"{SHARED_FILE}:5" in planned.message("warning", "reserved-memory-impossible")
    assert planned.codes("warning") == {"reserved-memory-impossible"}
    assert not under(BACKED, reserved_memory_mb=0).findings


def test_the_strategy_governor_needs_cpufreq():
    assert under(GOVERNOR, dedicated_percent=50).codes("error") == {"governor-missing"}
    assert "governor-missing" in under(GOVERNOR + SETS).codes("warning")
    extra = {f"{CPU}/cpu{cpu}/cpufreq/scaling_governor": "schedutil" for cpu in HOST.cpus}
    assert not under(GOVERNOR, replace(HOST, extra=extra), dedicated_percent=50).refused


@pytest.mark.parametrize(
    ("text", "variables", "deployed"),
    [
        ("[DEFAULT]\nforce_raw_images = no\n", {"nova_backend": "rbd"}, None),
        ("[DEFAULT]\nforce_raw_images = no\n", {}, "[libvirt]\nimages_type = rbd"),
        ("[libvirt]\ncpu_models = Nehalem\n", {"nova_libvirt_cpu_mode": ""}, None),
        ("[libvirt]\ncpu_models = Nehalem\n", {}, "[libvirt]\ncpu_mode = host-model"),
    ],
)
def test_what_kolla_sets_counts_where_it_is_known(text, variables, deployed):
    machine = replace(HOST, extra={DEPLOYED: deployed})
    known = under(text, machine, variables=variables, reserved_cpus=4)
    assert known.codes("error") == {"nova-options-clash"}
    assert not under(text, reserved_cpus=4).refused


def test_a_guest_with_a_tpm_needs_swtpm():
    guest = (
        replace(HOST, guests=(Domain(),)).saved_guests().replace('"ties": []', '"ties": ["tpm"]')
    )
    given = {"guests": {"cmp1": guest}}
    assert "TPM" in under("", given=given).message("warning", "nova-options-clash")
    assert "nova-options-clash" not in under("[libvirt]\nswtpm_enabled = on", given=given).codes(
        "warning"
    )


@pytest.mark.parametrize(
    "line",
    [
        "[pci]\nalias = hunter2",
        '[pci]\nalias = {"name": "a", "hunter2": "hunter2"}',
        '[pci]\ndevice_spec = {"address": "hunter2"}',
        "[libvirt]\nswtpm_enabled = hunter2",
        "[libvirt]\npmem_namespaces = hunter2",
    ],
)
def test_the_value_of_an_option_that_is_only_checked_is_never_shown(line):
    assert "hunter2" not in under(line).message("warning", "nova-option-invalid")


class TestUnknownIsNotAbsent:
    hiding = pytest.mark.parametrize(
        ("text", "reason"),
        [
            ("{% include 'absent' %}\n", "cannot be read here"),
            ("[a]\n{% include 'absent' %}\nk = 1\n", "cannot be read here"),
            ("{% include inventory_hostname ~ '.part' %}\n", "computes the name"),
            ("{% include 'nova-compute.conf' %}" * 9, "too deep"),
            ("{% if 1 %}" * 2000 + "{% endif %}" * 2000, "too deep"),
            ("{% for a in range(99999) %}" * 3 + "{% endfor %}" * 3, "too many steps"),
            ("{% extends 'other' %}", "extends"),
            ("#jinja2: autoescape: True\n", "header"),
            ("{{ lookup('file', 'more') }}\n", "only Kolla can render"),
            ("{% import 'lib' as lib %}{{ lib.sets() }}\n", "only Kolla can render"),
            ("[compute]\n{% for k in more %}\n{{ k }} = 1\n{% endfor %}\n", "only Kolla"),
        ],
        ids=range(11),
    )

    @hiding
    def test_no_count_is_reserved_beside_what_may_be_a_set(self, text, reason):
        message = under(text, reserved_cpus=4).message("error", "overlay-value-unknown")
        assert SHARED_FILE in message
        assert reason in message

    def test_the_remedy_works_and_what_is_written_stays(self):
        hidden = {"nova.conf": "{% include 'absent' %}\n"}
        plain = {SHARED_FILE: "[compute]\ncpu_shared_set =\ncpu_dedicated_set =\n"}
        assert not plan(HOST, hidden | plain, reserved_cpus=4).refused
        written = {OUR_FILE: plan(HOST, reserved_cpus=4).tuning.edit.after}
        assert not plan(HOST, hidden | written, reserved_cpus=4).refused

    def test_no_reserve_is_written_beside_what_may_be_file_backed_memory(self):
        text = BACKED.replace("1048576", "{{ kollas }}")
        assert under(text, reserved_memory_mb="auto").codes("error") == {"overlay-value-unknown"}

    def test_a_reserve_may_change_where_nova_already_runs_with_one(self):
        text, deployed = "{% include 'absent' %}\n", "[DEFAULT]\nreserved_host_memory_mb = 4096"
        assert under(text, reserved_memory_mb="auto").refused
        running = replace(HOST, extra={DEPLOYED: deployed})
        assert not under(text, running, reserved_memory_mb="auto").refused

    def test_a_governor_is_doubted_only_where_a_line_names_it(self):
        extra = {f"{CPU}/cpu{cpu}/cpufreq/scaling_governor": "schedutil" for cpu in HOST.cpus}
        machine = replace(HOST, extra=extra)
        assert not under("[DEFAULT]\n{{ more }}\n", machine, dedicated_percent=50).refused
        text = GOVERNOR + "cpu_power_governor_low = {{ low }}\n"
        assert under(text, machine, dedicated_percent=50).refused

    def test_the_sets_behind_a_header_are_seen(self):
        planned = under(f"#jinja2: trim_blocks: True\n{SETS}{{# why #}}", reserved_cpus=4)
        assert f"{SHARED_FILE}:4" in planned.message("error", "nova-options-clash")

    def test_an_overlay_that_cannot_be_read_may_set_anything(self):
        tree = OverlayTree({}, {SHARED_FILE: "Permission denied"})
        assert plan(HOST, given={"tree": tree}).host.written.unknown == set(OPTIONS)

    def test_so_may_a_deployed_file(self):
        class Denying(InMemory):
            def read_bytes(self, name):
                return None if name == DEPLOYED else super().read_bytes(name)

        planned = plan(take_survey(Denying(HOST.files() | {DEPLOYED: SETS})), reserved_cpus=4)
        written = planned.host.written
        assert running_state(written.survey, written.merged).unknown == set(OPTIONS)
        assert DEPLOYED in planned.message("warning", "survey-unknown")

    def test_no_pages_are_planned_beside_a_pool_of_unknown_size(self):
        survey = HOST.survey()
        survey["nodes"]["1"]["hugepages"]["2048"] = None
        planned = plan(survey, hugepages=[{"size": "1G", "pages": 8}])
        assert "node 1" in planned.message("error", "memory-unknown")
