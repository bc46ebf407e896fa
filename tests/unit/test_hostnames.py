import pytest

from plugins.plugin_utils.base import hostnames


@pytest.mark.parametrize(
    ("names", "services", "matched"),
    [
        ({"a": ["kvm1", "a"]}, ["kvm1", "a"], {"a": "kvm1"}),
        ({"a": ["kvm1", "a"]}, ["a"], {"a": "a"}),
        ({"a": ["a"]}, ["A.example.org"], {"a": "A.example.org"}),
        ({"a": ["a.example.org"]}, ["a"], {"a": "a"}),
        ({"a": ["a.east"]}, ["a.west"], {}),
        ({"a": ["a"]}, ["a.east", "a.west"], {}),
        ({"a": ["a.east"], "b": ["a.west"]}, ["a"], {}),
        ({"a": ["b", "a"], "b": ["c", "b"]}, ["b"], {"a": "b"}),
        ({"a": ["clone", "a"], "b": ["clone", "b"]}, ["clone"], {}),
    ],
)
def test_host_names(names, services, matched):
    assert hostnames.match(names, services) == matched
