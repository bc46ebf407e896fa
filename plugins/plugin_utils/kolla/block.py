"""Our marked block at the end of an overlay. Every byte outside it is the operator's."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

BEGIN = "# BEGIN novatune.compute: written from the novatune_* variables, so edits here are lost"
END = "# END novatune.compute"

Options = dict[tuple[str, str], list[str]]
"""Lines by section and key."""

_MARKER = re.compile(r"# (BEGIN|END) novatune\.compute\b[^\r\n]*")


class DamagedBlockError(ValueError):
    def __init__(self, line: int) -> None:
        super().__init__(line)
        self.line = line


class Split(NamedTuple):
    outside: str
    body: str
    """What stands between the markers, with plain line ends."""
    lines: range


def is_marker(line: str) -> bool:
    return bool(_MARKER.fullmatch(line))


def split(text: str) -> Split:
    """The inverse of `join`, which also copes with text that was added after the block."""
    markers = list(_MARKER.finditer(text))
    if not markers:
        return Split(text, "", range(0))
    lines = [text.count("\n", 0, marker.start()) + 1 for marker in markers]
    for marker, line, expected in zip(markers, lines, ("BEGIN", "END", None), strict=False):
        at_line_start = text[marker.start() - 1 : marker.start()] in ("", "\n")
        if (
            marker[1] != expected
            or not at_line_start
            or (expected == "END" and marker[0].rstrip() != END)
        ):
            raise DamagedBlockError(line)
    if len(markers) == 1:
        raise DamagedBlockError(lines[0])

    begin, end = markers
    before, after = text[: begin.start()], text[end.end() :]
    if re.search(r"\n\r?\n\Z", before):
        before = _chomp(before)
    outside = before + re.sub(r"\A\r?\n", "", after) if after else _chomp(before)
    body = text[begin.end() : end.start()].replace("\r\n", "\n").lstrip("\n")
    return Split(outside, body, range(lines[0], lines[1] + 1))


def join(outside: str, body: str) -> str:
    """Append the block with the file's own line ends.

    An empty line comes first, since Jinja swallows the line end after a closing tag. A file
    without a final line end stays without one, which lets `split` give back the same bytes.
    """
    if not body:
        return outside
    newline = "\r\n" if "\r\n" in outside else "\n"
    block = f"{BEGIN}\n{body}{END}".replace("\n", newline)
    if not outside:
        return block + newline
    if outside.endswith("\n"):
        return outside + newline + block + newline
    return outside + newline + newline + block


def body_of(options: Mapping[tuple[str, str], Sequence[str]]) -> str:
    lines = []
    for section in sorted({section for section, _ in options}):
        lines.append(f"[{section}]")
        for (owner, key), values in options.items():
            lines += [f"{key} = {value}".rstrip() for value in values if owner == section]
    return "".join(f"{line}\n" for line in lines)


def value_in(body: str, key: str) -> str | None:
    line = re.search(rf"(?m)^{key} =(.*)", body)
    return line[1].strip() if line else None


def _chomp(text: str) -> str:
    return re.sub(r"\r?\n\Z", "", text)
