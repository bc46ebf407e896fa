import pytest

from plugins.module_utils.boot import cmdline

G, M2 = 1 << 20, 2048


@pytest.mark.parametrize(
    ("text", "pages"),
    [
        (
            "hugepagesz=1G hugepages=0:1,1:2 hugepagesz=2M hugepages=8",
            {G: {0: 1, 1: 2}, M2: {None: 8}},
        ),
        ("hugepagesz=1G hugepages=1 hugepagesz=1G hugepages=2", {G: {None: 1}}),
        ("hugepages=0:1,1:2 hugepagesz=1G", {None: {0: 1, 1: 2}}),
        ("hugepages=3 default_hugepagesz=1G", {G: {None: 3}}),
        ("hugepagesz=2M hugepages=0", {}),
    ],
)
def test_hugepages_as_the_kernel_reads_them(text, pages):
    assert cmdline.hugepages(text.split()).pages == pages


@pytest.mark.parametrize(
    ("arg", "cpus"),
    [
        ("isolcpus=2-3", {2, 3}),
        ("isolcpus=managed_irq,domain,2-N", {2, 3}),
        ("isolcpus=managed_irq,2-3", set()),
        ("isolcpus=2-30", set()),
        ("isolcpus=", set()),
    ],
)
def test_isolated_cpus(arg, cpus):
    assert cmdline.isolated_cpus([arg], last_cpu=3) == cpus


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("isolcpus=1,2,3", "isolcpus=domain,1-3", True),
        ("isolcpus=1,3,5,7,9", "isolcpus=1,3,5,7,9,11,13,15", False),
        ("hugepagesz=1G hugepages=0:1,1:2", "hugepagesz=1024M hugepages=1:2,0:1", True),
        ("hugepagesz=1G hugepages=4", "hugepages=4 hugepagesz=1G", False),
        ("kvm-amd.avic=1", "kvm_amd.avic=1", True),
        ("nosoftlockup", "quiet", False),
    ],
)
def test_comparison_is_by_meaning(first, second, same):
    topics = map(cmdline.topic, first.split())
    assert (not cmdline.differing(topics, first.split(), second.split())) == same


def test_quotes_hold_words_together_and_the_rest_is_inits():
    assert cmdline.split('a="b c" d -- hugepages=1') == ["a=b c", "d"]
