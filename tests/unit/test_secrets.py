import json
import textwrap

import pytest

from plugins.module_utils.masking import Mask
from plugins.plugin_utils.glue import secrets
from plugins.plugin_utils.report.text import summary
from plugins.plugin_utils.variables.parser import Unreadable
from tests.support.planning import HOST, plan


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("has rd.iscsi.password=x, which", "has rd.iscsi.password=********, which"),
        ("['iscsi_password_in=a,b', 'quiet']", "['iscsi_password_in=********', 'quiet']"),
        ("systemd.set_credential=id:x quiet", "systemd.set_credential=******** quiet"),
        ("netroot=iscsi:me:x:you:y@10.0.0.1::::iqn", "netroot=iscsi:me:********@10.0.0.1::::iqn"),
        ("url=https://me:x@mirror/a", "url=https://me:********@mirror/a"),
        *((text, text) for text in ("iommu.passthrough=1", "hw:tpm_secret_security=user")),
        *((text, text) for text in ("netroot=iscsi:@10.0.0.1::::iqn", "http://mirror:80/a@b")),
    ],
)
def test_a_name_betrays_a_secret(text, shown):
    assert Mask().text(text) == shown


@pytest.fixture
def mask(monkeypatch):
    monkeypatch.setattr(secrets, "MASK", Mask())
    return secrets.MASK


def learn(value):
    return secrets.learn("x", value, {"x": ["iommu=pt", "{{ vault_x | lower }}"]}, ["compute1"])


def test_only_what_comes_from_the_vault_is_masked_and_not_tuning_or_hosts(mask):
    learn(["iommu=pt", "a.b=1", "pinned", "compute1", "4-7,12-15", "dedicated"])
    stays = " iommu=pt a.bc=1 compute1 4-7,12-15 dedicated guests-pinned 1"
    assert mask.text(f"a.b=old Pinned{stays}") == f"a.b=******** ********{stays}"


def test_reports_are_masked_in_their_own_spelling(mask):
    learn(["f&g'\"h\\é12"])
    document = secrets.masked_file("plan.json", json.dumps({"a": ["is f&g'\"h\\é12."], "n": 12}))
    assert json.loads(document) == {"a": ["is ********."], "n": 12}
    page = '<p id="a">is f&amp;g&#39;&#34;h\\é12.</p>'
    assert secrets.masked_file("report.html", page) == '<p id="a">is ********.</p>'


def test_the_failure_of_a_template_with_a_vaulted_value_is_not_quoted():
    assert "hunter2" not in learn(Unreadable("dict has no attribute 'hunter2'")).reason
    assert "no vault secrets" in learn(Unreadable("no vault secrets were found")).reason


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("kernel_args", '["a.b=Qx1hush", "c.d=Qx2hush"]', "Qx"),
        ("kernel_args", [f"a.b{n}=Qx{n}hush$" for n in range(20)], "Qx"),
        ("reserved_cpus", "Qx " * 70 + "Qx1hush", "Qx"),
        ("reserved_cpus", "-3", "-3"),
        ("cpu_shared_set", "0-3,Qx", "Qx"),
        ("scheduler_filters", "Qx", "Qx"),
        ("flavors", [{"name": "a", "vcpus": "Qx" * 50, "ram": 512}], "Qx"),
        ("flavors", '[{name: a, vcpus: "-77", ram: 512}]', "77"),
    ],
)
def test_no_spelling_cut_or_wrap_shows_a_vaulted_value(mask, name, value, secret):
    shown = "\n".join(summary(plan(**{name: value}).fleet, [HOST]))
    secrets.learn(f"novatune_{name}", value, {f"novatune_{name}": "{{ vault_x }}"}, [])
    assert secret in shown
    assert secret not in mask.text(shown)


def test_the_longest_secret_is_masked_and_a_quote_only_whole(mask):
    for value in ("hush-1", "hush-12", "hush-2", "4"):
        learn(value)
    text = "hush-12 hush-1 hush-2 hush-3 x is 40, x is 4."
    assert mask.text(textwrap.fill(text, 36)).split() == (
        ["********"] * 3 + ["hush-3", "x", "is", "40,", "x", "is", "********."]
    )


def test_only_what_this_run_has_sealed_is_opened(mask):
    sealed = secrets.seal(["a.password=Qx1hush", "quiet"])
    assert "Qx" not in str(sealed)
    assert secrets.unseal(sealed) == ["a.password=Qx1hush", "quiet"]
    titles = ["novatune-sealed:db", "novatune-sealed: web", sealed[0] + "00"]
    assert secrets.unseal(titles) == titles
