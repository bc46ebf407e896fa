import random

import pytest

from plugins.module_utils import cpuset


@pytest.mark.parametrize(
    ("spec", "cpus"),
    [
        ("4-6,^5,9", {4, 6, 9}),
        ("^1,0-2", {0, 2}),
        ("0-5,^1-4,3", {0, 5}),
        (" 1 , ,2 - 3,", {1, 2, 3}),
    ],
)
def test_novas_syntax(spec, cpus):
    assert cpuset.parse(spec) == cpus


@pytest.mark.parametrize(
    "spec", ["5-3", "1 2", "1-", "-1", "0-7:2", "all", "2 # x", "0-99999999999"]
)
def test_what_is_no_set(spec):
    with pytest.raises(ValueError, match=r"not N|backwards|limit"):
        cpuset.parse(spec)


def test_the_kernels_spellings():
    assert cpuset.parse_kernel_list("0-7:2/4,9") == {0, 1, 4, 5, 9}
    assert cpuset.parse_kernel_list("  (null)") == set()
    assert cpuset.parse_mask("1,00000003") == cpuset.parse_mask("0001,3") == {0, 1, 32}


def test_text_reads_back():
    rng = random.Random(1)
    assert cpuset.to_text({7, 0, 1, 2, 5, 8}) == "0-2,5,7-8"
    for _ in range(200):
        cpus = set(rng.sample(range(64), rng.randrange(64)))
        assert cpuset.parse(cpuset.to_text(cpus)) == cpus
        assert cpuset.parse_kernel_list(cpuset.to_text(cpus)) == cpus
