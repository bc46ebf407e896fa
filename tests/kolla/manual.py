"""What the manual prints, so that the test has no commands of its own to go by."""

import re
import textwrap

import yaml

from tests.support import CHECKOUT


def steps():
    """The text of the walk-through's steps, by their numbers."""
    parts = re.split(r"(?m)^(\d+)\. ", (CHECKOUT / "docs/guides/kolla-ansible.md").read_text())
    return dict(zip(map(int, parts[1::2]), parts[2::2], strict=True))


def blocks(text, language):
    found = re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```$", text)
    return [textwrap.dedent(block) for block in found]


def commands(step):
    return "".join(blocks(step, "sh")).replace("\\\n", "").splitlines()


def files(step):
    """Each block of YAML begins with a comment that names its file."""
    return {re.match(r"# (\S+\.yml)", block)[1]: block for block in blocks(step, "yaml")}


def rollout_commands():
    examples = blocks((CHECKOUT / "docs/guides/rollout.md").read_text(), "yaml")
    (example,) = (block for block in examples if block.startswith("# Kolla-Ansible"))
    return yaml.safe_load(example)
