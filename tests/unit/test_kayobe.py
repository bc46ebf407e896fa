"""Kayobe's two rounds of Jinja, its environments, and what it does to our files."""

import pytest

from plugins.plugin_utils.kolla import kayobe
from plugins.plugin_utils.kolla.overlays import OverlayTree
from tests.support.planning import HOST, OUR_FILE, SHARED_FILE, plan

RESERVE = "[DEFAULT]\nreserved_host_memory_mb = 16384\n"
HABITS = [
    "{% raw %}\n[compute]\n{% if cpus is defined %}\ncpu_shared_set={{ cpus }}\n"
    "{% endif %}\n{% endraw %}\n",
    "[compute]\ncpu_shared_set = {% raw %}{{ cpus }}{% endraw %}\n",
    "[compute]\ncpu_shared_set = {%- raw -%} {{ cpus }} {%- endraw +%}\n[libvirt]\n",
    "[compute]\ncpu_shared_set = {{ '{{' }} cpus {{ '}}' }}\n",
    '[compute]\ncpu_shared_set = {{ "{{ cpus }}" }}\n',
    "{% if cards | default({}) %}\n[pci]\n{% raw %}\n{% set ids = [] %}\n"
    "{% for card in cards | dict2items %}\n{% set _ = ids.append(card.value) %}\n{% endfor %}\n"
    '{% for id in ids %}\ndevice_spec = {"product_id": "{{ id }}"}\n{% endfor %}\n{% endraw %}\n'
    "{% endif %}\n[compute]\ncpu_shared_set = {% raw %}{{ cpus }}{% endraw %}\n",
]
VARIABLES = {"cpus": "2-15,34-47", "inventory_hostname": HOST}


def audit(texts, folder="source", lower=(), **intent):
    tree = OverlayTree({"global.conf": RESERVE} | texts, None, folder, lower)
    return plan(None, None, VARIABLES, audited=True, given={"tree": tree}, **intent)


def shared_set(planned):
    return planned.host.effective.merged.get("compute", "cpu_shared_set")


@pytest.mark.parametrize("overlay", HABITS)
def test_the_second_round_gets_the_hosts_variables(overlay):
    planned = audit({SHARED_FILE: overlay})
    assert not planned.codes("warning") | planned.codes("error")
    assert shared_set(planned).value == "2-15,34-47"
    assert "cpu_shared_set" in overlay.splitlines()[shared_set(planned).entries[-1].line - 1]


@pytest.mark.parametrize("overlay", HABITS)
def test_in_another_folder_it_is_unknown_and_no_alarm(overlay):
    planned = audit({SHARED_FILE: overlay}, None)
    assert not planned.codes("warning") | planned.codes("error")
    assert shared_set(planned).unknown


def test_the_first_round_is_not_the_hosts():
    assert shared_set(audit({SHARED_FILE: "[compute]\ncpu_shared_set = {{ cpus }}\n"})).unknown


def test_real_faults_are_still_found():
    overlay = "[compute]\ncpu_shared_set = {% raw %}{{ cpus }},99{% endraw %}\n"
    assert "cpu-missing" in audit({SHARED_FILE: overlay}).codes("warning")
    assert "overlay-invalid" in audit({SHARED_FILE: "{% raw %}\n{{ a }}\n"}).codes("warning")


def test_rounds_that_interlock_are_unknown():
    overlay = "{% if a %}{% raw %}{% if b %}{% endraw %}{% endif %}\n"
    planned = audit({SHARED_FILE: overlay})
    assert shared_set(planned).unknown
    assert not planned.codes("warning")


def test_an_environment_lies_over_the_base_and_those_that_it_depends_on():
    files = {
        "/r/etc/kayobe/environments/prod/.kayobe-environment": "dependencies: [site, ../x]",
        "/r/etc/kayobe/environments/site/.kayobe-environment": "dependencies: [all, prod]",
    }
    lower = kayobe.lower_folders("/r/etc/kayobe/environments/prod/kolla/config", files.get)
    assert [folder.split("/")[-4] for folder in lower] == ["..", "all", "site"]
    texts = {
        f"{folder}nova.conf": f"[compute]\ncpu_shared_set = {n},{n + 32}\n"
        for n, folder in enumerate(lower, 1)
    }
    assert shared_set(audit(texts, lower=lower)).place == "../../../site/kolla/config/nova.conf:2"
    assert not kayobe.lower_folders("/r/etc/kayobe/kolla/config", files.get)


def test_our_files_in_the_folder_that_it_generates():
    assert not audit({}, "generated").findings
    assert OUR_FILE in audit({}, "generated", reserved_cpus=4).message(
        "warning", "kayobe-overwrites"
    )


def test_only_plain_blocks_last_in_the_folder_that_it_reads():
    assert not audit({}, reserved_cpus=4).findings
    assert "has Jinja" in audit({}, dedicated_percent=50).message("warning", "kayobe-overwrites")
