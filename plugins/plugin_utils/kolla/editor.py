"""Work out a change to our block in one overlay, and prove that it touches nothing else."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..base.findings import Findings
from . import block, syntax
from .overlays import Merged, OverlayTree


@dataclass(frozen=True)
class Edit:
    file: str
    before: str | None
    after: str | None
    """None where the file does not exist."""
    old_body: str
    new_body: str


def split_or_refuse(file: str, text: str, findings: Findings) -> block.Split:
    try:
        return block.split(text)
    except block.DamagedBlockError as error:
        findings.refuse(
            "overlay-block-damaged",
            f"{file}:{error.line} has a marker of ours that is doubled, unpaired or not alone on "
            "its line. Delete our block with its markers, and run again.",
        )


def check_readable(merged: Merged, findings: Findings) -> None:
    for fault in merged.faults:
        findings.error(
            "overlay-invalid",
            f"Kolla cannot merge {fault.place}: {fault.reason}. Its deploy would fail, so "
            "correct that line.",
        )


class BlockEditor:
    def __init__(
        self, tree: OverlayTree, file: str, variables: Mapping[str, object], findings: Findings
    ) -> None:
        self._tree = tree
        self._file = file
        self._variables = variables
        self._findings = findings
        self._text = tree.text(file)
        self._split = split_or_refuse(file, self._text or "", findings)

    @property
    def old_body(self) -> str:
        return self._split.body

    def without_block(self, files: Sequence[str]) -> Merged:
        """Merge the operator's lines alone. They keep the numbers that they have in the file."""
        lines = (self._text or "").split("\n")
        for number in self._split.lines:
            lines[number - 1] = ""
        return self._tree.merge(files, self._variables, {self._file: "\n".join(lines)})

    def after(self, edit: Edit, files: Sequence[str]) -> Merged:
        return self._tree.merge(files, self._variables, {self._file: edit.after})

    def require_readable(self, merged: Merged) -> None:
        check_readable(merged, self._findings)
        self._findings.stop_if_refused()

    def edit(self, body: str) -> Edit:
        if not body and not self._split.lines:
            return Edit(self._file, self._text, self._text, "", "")
        if re.search(r"\r(?!\n)", self._split.outside):
            self._findings.refuse(
                "overlay-block-damaged",
                f"{self._file} has lines that end in CR alone. Save it with LF or CRLF.",
            )
        if syntax.is_template(body) and not syntax.has_usual_delimiters(self._split.outside):
            self._findings.refuse(
                "overlay-block-damaged",
                f"The #jinja2: header of {self._file} changes the delimiters, and our block needs "
                "the usual ones. Use Jinja's default delimiters in that file.",
            )
        text = block.join(self._split.outside, body)
        old, new = self._operators_entries(self._text or ""), self._operators_entries(text)
        if old != new:
            self._findings.refuse(
                "overlay-block-damaged",
                f"Putting our block at the end of {self._file} would change what its other lines "
                "mean. Give any lines after our block a section header, and end the file with a "
                "plain line and not with a Jinja tag that strips white space.",
            )
        return Edit(self._file, self._text, text or None, self._split.body, body)

    def _operators_entries(self, text: str) -> list[tuple[object, ...]]:
        ours = block.split(text).lines
        return [
            (entry.section, entry.key, entry.value)
            for entry in self._tree.parse(self._file, text, self._variables).entries
            if entry.file != self._file or entry.line not in ours
        ]
