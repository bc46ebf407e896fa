"""Write each role's README.md and meta/main.yml, from its argument spec."""

import re

import yaml

from tests.support import CHECKOUT, write_tree

NOTICE = "Written by `make docs` from meta/argument_specs.yml."
REFERENCE = "docs/reference/variables.md"


def readme(role, spec):
    sentences = [f"{spec['short_description']}.", *spec["description"]]
    if (CHECKOUT / f"playbooks/{role}.yml").exists():
        sentences.append(f"The playbook C(novatune.compute.{role}) runs it.")
    has_section = f"\n## `{role}`\n" in (CHECKOUT / REFERENCE).read_text()
    link = f"[{REFERENCE}](../../{REFERENCE}{f'#{role}' if has_section else ''})"
    command = f"ansible-doc -t role novatune.compute.{role if spec['options'] else 'plan'}"
    sentences.append(f"For the variables, see {link} or C({command}).")
    text = re.sub(r"C\((.*?)\)", r"`\1`", "\n".join(sentences))
    return f"# novatune.compute.{role}\n<!-- {NOTICE} -->\n\n{text}\n"


def metadata(spec):
    """`dependencies` and `allow_duplicates` stay out, since they would change how a role runs."""
    info = {"description": spec["short_description"], "standalone": False}
    return f"--- # {NOTICE}\n{yaml.safe_dump({'galaxy_info': info}, width=120)}"


def pages():
    files = {}
    for path in CHECKOUT.glob("roles/*/meta/argument_specs.yml"):
        role, spec = path.parts[-3], yaml.safe_load(path.read_text())["argument_specs"]["main"]
        files[f"roles/{role}/README.md"] = readme(role, spec)
        files[f"roles/{role}/meta/main.yml"] = metadata(spec)
    return files


if __name__ == "__main__":
    write_tree(CHECKOUT, pages())
