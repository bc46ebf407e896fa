"""Add to an option that holds a list. Our block comes last, so it must repeat what is in force.

No Jinja of the operator's is evaluated for that. A value frozen now would go on masking theirs,
so a template is repeated for Kolla to render.
"""

import re
from collections.abc import Mapping, Sequence

from ...module_utils.hardware.deployed import is_fit
from ...module_utils.parameters import Parameter
from ..base.findings import Findings
from . import syntax
from .ini import Entry, own_part
from .overlays import Merged, OverlayTree


def names_in(value: str) -> list[str]:
    return [name for name in map(str.strip, value.split(",")) if name]


def _escaped(match: re.Match[str]) -> str:
    """As JSON may spell any character of a text."""
    return f"\\u{ord(match[0]):04x}"


class ListWriter:
    def __init__(
        self, tree: OverlayTree, operators: Merged, our_file: str, findings: Findings
    ) -> None:
        self.operators = operators
        self._tree = tree
        self._our_file = our_file
        self._findings = findings

    def sure_names(self, entry: Entry) -> list[str]:
        """Return the names that a line has however it renders."""
        if entry.value is not None:
            return names_in(own_part(entry.value))
        return names_in(
            re.sub(r"[^,]*\{\{.*[%}]\}[^,]*|\{%.*[%}]\}[^,]*", ",", self._written(entry) or "")
        )

    def lists(self, entry: Entry, names: Sequence[str]) -> bool:
        return set(names) <= set(self.sure_names(entry))

    def extended(
        self, option: tuple[str, str], default: str, names: Sequence[str], last: str | None = None
    ) -> str:
        """Write a comma list: theirs or the default, then the names, then `last` and only there."""
        key, setting = option[1], self.operators.get(*option)
        self._require_alone(setting.entries[-1:])
        tail = [*names, *filter(None, [last])]
        value = setting.value if setting.entries else default
        if value is not None:
            # The default may end in a template, whose comma is no separator.
            theirs = names_in(value) if setting.entries else [value]
            kept = [name for name in theirs if name and name != last]
            added = [
                name for name in tail if not re.search(rf"\b{re.escape(name)}\b", ",".join(kept))
            ]
            return f"{key} = {','.join(dict.fromkeys([*kept, *added])).replace('$', '$$')}\n"
        remedy = f"Set {key} after that place, on one line and outside any condition."
        written = self._require_written(setting.entries[-1], key, remedy)
        dropped = ["", last] if last else [""]
        return (
            f"{{% set novatune_theirs %}}{written}{{% endset %}}\n"
            f"{key} = {{{{ (novatune_theirs.split(',') | map('trim') | reject('in', {dropped}) "
            f"| list + {tail}) | unique | join(',') }}}}\n"
        )

    def repeated(self, option: tuple[str, str], default: str) -> str:
        """Write the lines of a multi-valued option that a line of ours would displace."""
        key, entries = option[1], self.operators.get(*option).entries
        if not entries:
            return default
        self._require_alone(entries)
        if all(entry.certain and entry.file == self._our_file for entry in entries):
            return ""
        remedy = f"Write each {key} plainly, outside any condition."
        return "".join(
            f"{key} = {self._require_written(entry, key, remedy)}\n" for entry in entries
        )

    def displaced_json(self, option: Parameter, variables: Mapping[str, object]) -> list[str]:
        """Return the values in earlier overlays, which a line in our file would displace."""
        entries = self.operators.of(option).entries
        own = set(self._tree.merge([self._our_file], variables).of(option).entries)
        if own.issuperset(entries):
            return []
        remedy = f"Write each {option.name} plainly, outside any condition."
        values = []
        for entry in entries:
            text = self._require_written(entry, option.name, remedy)
            if entry.value is not None:
                if not is_fit(option.section, text):
                    self._findings.refuse(
                        "nova-option-invalid",
                        f"{option.name} ({entry.place}) is not JSON, so Nova rejects it. Mend "
                        "that line.",
                    )
                # Neither oslo.config nor Jinja may find anything to fill in a second time.
                text = re.sub(r"\$(?=[\w{$])|\{(?=[{%#])", _escaped, text).replace("\n", " ")
            values += [] if entry in own else [text]
        return values

    def _require_alone(self, entries: Sequence[Entry]) -> None:
        """What has run into a list may be a secret, and our block is shown in diffs."""
        for entry in entries:
            if entry.value and own_part(entry.value) != entry.value:
                self._findings.stop_if_refused()
                self._findings.refuse(
                    "nova-option-invalid",
                    f"{entry.place} sets {entry.key} to {entry.shown}, with which nova-scheduler "
                    "does not start. Write names only, with no comment or option after them.",
                )

    def _require_written(self, entry: Entry, key: str, remedy: str) -> str:
        written = (entry.value or self._written(entry)) if entry.certain else None
        if written is None:
            self._findings.refuse(
                "overlay-value-unknown",
                f"The value of {key} depends on {entry.place}, which only Kolla can render, so we "
                f"cannot add to it. {remedy}",
            )
        return written

    def _written(self, entry: Entry) -> str | None:
        """Return the value's text, if it is on one line and means the same in another file."""
        text = self._tree.text(entry.file) or ""
        line, following = [*text.splitlines(), "", ""][entry.line - 1 : entry.line + 1]
        match = re.fullmatch(rf"{entry.key}\s*[=:]\s*([\"']?)(.*)\1\s*", line)
        if not match or not syntax.stands_alone(match[2]) or following.startswith((" ", "\t")):
            return None
        if not syntax.has_usual_delimiters(text):
            return None
        # Jinja swallows the line end after a tag, which joins the next line to this one.
        if line.endswith("%}") and following:
            return None
        uses_local_names = syntax.names_used(match[2]).reads & syntax.names_used(text).sets
        return None if uses_local_names else match[2]
