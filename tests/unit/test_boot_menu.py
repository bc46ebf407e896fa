"""Defaults that are not the menu's first entry, beside a trial entry."""

import pytest

from plugins.module_utils.boot import grub, menu, trial
from plugins.module_utils.boot.job import set_kernel_args
from plugins.module_utils.host import HostError
from tests.support.hosts import FakeHost


def test_the_trial_entry_is_in_the_menu_only_on_the_boot_that_chose_it(tmp_path):
    """GRUB takes the first entry for a number beyond the menu, until an entry has that number."""
    fake = FakeHost(tmp_path, files={grub.DEFAULTS: "GRUB_DEFAULT=2\n"})
    trial.report(fake.host(), "armed")
    set_kernel_args(fake.host(), ["iommu=pt"])
    _, first, *inside, last, _ = fake.files.text(grub.CUSTOM_CFG).splitlines()
    assert (first, last) == ("if [ \"${default}\" = 'trial~novatune' ]; then", "fi")
    assert "iommu=pt" in "".join(inside)
    assert "iommu=pt" not in fake.next_boot


@pytest.mark.parametrize("default", ["theirs", "2"])
def test_a_default_in_custom_cfg_is_not_taken_for_the_first_entry(tmp_path, default):
    theirs = "menuentry 'Theirs' --id theirs {\n\tlinux /vmlinuz root=/dev/sdb1\n}"
    files = {grub.DEFAULTS: f"GRUB_DEFAULT={default}\n", grub.CUSTOM_CFG: theirs}
    fake = FakeHost(tmp_path, files=files)
    assert fake.next_boot == ["root=/dev/sdb1"]
    with pytest.raises(HostError, match=f"from {grub.CUSTOM_CFG}, lacks or reorders iommu=pt"):
        set_kernel_args(fake.host(), ["iommu=pt"])


@pytest.mark.parametrize(
    ("default", "saved", "possible"),
    [
        ("${saved_entry}", None, True),
        ("${saved_entry}", "0", True),
        ("0", None, True),
        ("1", None, False),
        ("${saved_entry}", "2", False),
    ],
)
def test_no_trial_entry_shifts_a_default_that_is_a_number(tmp_path, default, saved, possible):
    fake = FakeHost(tmp_path, system="el")
    grub_cfg = (
        f'save_env next_entry\n   set default="{default}"\n'
        "### BEGIN /etc/grub.d/08_fallback_counting ###\n"
        'if [ "${boot_counter}" = 0 ]; then\n  set default=1\nfi\n'
        "### BEGIN /etc/grub.d/10_linux ###\nblscfg\n"
    )
    fake.write({menu.BLS_GRUB_CFG: grub_cfg})
    if saved:
        fake.programs.grub_editenv(menu.BLS_GRUBENV, "set", f"saved_entry={saved}")
    result = trial.report(fake.host(), "probe")
    assert (result["possible"], "by its number" in result["reason"]) == (possible, not possible)
