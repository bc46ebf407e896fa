"""Read rendered overlays by the rules of oslo.config's parser, which Kolla's merge also uses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from .block import is_marker
from .template import Piece

_UNKNOWN = "\0"
_FOREIGN = re.compile(r"([=#;]|(?<!node)(?<!size)(?<!count):).*", re.DOTALL)


def own_part(value: str) -> str:
    """Cut a tuning value at a comment, or at an option that Jinja or an indent has glued on."""
    return _FOREIGN.sub(r"\1...", value)


def shown_value(value: str) -> str:
    """For messages. An indented line may be another option, and that a secret."""
    first, continued, _ = own_part(value).partition("\n")
    return f"{first} (and the indented line after it)" if continued else first or "nothing"


@dataclass(frozen=True)
class Entry:
    """An assignment. None is a part that cannot be known here, and so could be anything."""

    section: str | None
    key: str | None
    value: str | None
    file: str
    line: int
    certain: bool = True
    """False where only Kolla can tell whether the line is there."""
    why: str = ""
    """Why it could be any option, where more can be said than that Kolla must render it."""
    in_our_block: bool = False

    @property
    def shown(self) -> str:
        return "(a template)" if self.value is None else shown_value(self.value)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


class Fault(NamedTuple):
    """Something that stops Kolla. The line's text is left out, as it may hold a secret."""

    place: str
    reason: str


@dataclass
class Parsed:
    entries: list[Entry] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    settings: dict[tuple[str, str], Any] = field(default_factory=dict, compare=False, repr=False)
    """What has been looked up in it. Hosts share a file, which may have a line for each."""

    @cached_property
    def first_lines(self) -> dict[tuple[str, str | None, str | None], Entry]:
        """By file, section and key."""
        return {(e.file, e.section, e.key): e for e in reversed(self.entries)}


def parse(pieces: Iterable[Piece]) -> Parsed:
    reader = _Reader()
    for piece in pieces:
        reader.take(piece)
    reader.end_line()
    return reader.parsed


class _Reader:
    def __init__(self) -> None:
        self.parsed = Parsed()
        # Several, after a branch that may or may not have opened a section. None is any: Kolla
        # appends keys from before the first header to whichever section it wrote last.
        self._sections: list[str | None] = [None]
        self._branches: list[list[str | None]] = []
        self._text = ""
        self._start = Piece("", 0)
        self._start_depth = 0
        self._open_entries = 0
        self._branched_since_entry = False
        self._anything: list[Piece] = []
        self._in_our_block = False

    def take(self, piece: Piece) -> None:
        if piece.mark in ("if", "else", "endif"):
            self._branch(piece.mark)
            return
        if not self._text:
            self._start, self._start_depth = piece, len(self._branches)
        if piece.mark == "anything":
            self._anything.append(piece)
        self._text += _UNKNOWN if piece.mark else piece.text
        if self._text.endswith("\n"):
            self.end_line()

    def _branch(self, mark: str) -> None:
        if self._text.strip():
            self._text += _UNKNOWN
            # A line that began in this branch cannot go on in another.
            if mark != "if" and self._start_depth == len(self._branches):
                self.end_line()
        self._branched_since_entry = True
        if mark == "if":
            self._branches.append(self._sections)
        elif mark == "else":
            self._branches[-1], self._sections = self._sections, self._branches[-1]
        else:
            self._sections = list(dict.fromkeys(self._branches.pop() + self._sections))

    def end_line(self) -> None:
        line, self._text = self._text.rstrip(), ""
        self._read(line)
        for piece in self._anything:
            entry = Entry(None, None, None, piece.file, piece.line, False, piece.text)
            self.parsed.entries.append(entry)
            if self._open_entries:
                self._open_entries += 1
        self._anything = []

    def _read(self, line: str) -> None:
        if line.startswith((" ", "\t")):
            self._continue(line.lstrip())
            return
        self._open_entries = 0
        if line.startswith("["):
            self._open_section(line)
        elif line and not line.startswith(("#", ";")):
            self._assign(line)
        elif is_marker(line):
            self._in_our_block = not self._in_our_block
        # Jinja swallows the line end after a tag, so what the tag gives may or may not have one.
        if header := re.fullmatch(r"\0+\[([^\0]+)\]", line):
            self._sections = list(dict.fromkeys([*self._sections, header[1]]))

    def _open_section(self, line: str) -> None:
        header = line.rstrip(_UNKNOWN)
        if not header.endswith("]") or header == "[]":
            self._fault(line, "a section header is not of the form [name]")
        name = header[1:-1] if header.endswith("]") and _UNKNOWN not in header else None
        self._sections = [name]

    def _assign(self, line: str) -> None:
        match = re.fullmatch(r"([^=:]*)[=:](.*)", line, re.DOTALL)
        if not match or not match[1].strip():
            self._fault(line, "a line is neither a section, a comment nor `key = value`")
            if _UNKNOWN in line:
                self._add([None], None, None)
            return
        # The quotes go twice: in Kolla's merge, and when Nova reads the result.
        value = _unquote(_unquote(match[2]))
        key = None if _UNKNOWN in match[1] else match[1].strip()
        self._add(self._sections, key, _literal(value))

    def _add(self, sections: list[str | None], key: str | None, value: str | None) -> None:
        certain = (
            bool(key) and not self._start_depth and len(sections) == 1 and None not in sections
        )
        start = self._start
        self.parsed.entries += [
            Entry(section, key, value, start.file, start.line, certain, "", self._in_our_block)
            for section in sections
        ]
        self._open_entries = len(sections)
        self._branched_since_entry = False

    def _continue(self, text: str) -> None:
        if not self._open_entries:
            self._fault(text, "an indented line continues no value")
        more = None if self._branched_since_entry else _literal(text)
        entries = self.parsed.entries
        for index in range(len(entries) - self._open_entries, len(entries)):
            value = entries[index].value
            joined = None if value is None or more is None else f"{value}\n{more}"
            entries[index] = replace(entries[index], value=joined)

    def _fault(self, line: str, reason: str) -> None:
        if _UNKNOWN not in line and not self._start_depth:
            if line.startswith("\ufeff"):
                reason = "the file begins with a byte-order mark"
            elif line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
                reason = "a merge conflict is left in it"
            self.parsed.faults.append(Fault(f"{self._start.file}:{self._start.line}", reason))


def _unquote(value: str) -> str:
    value = value.strip()
    return value[1:-1] if value.startswith(("'", '"')) and value[0] == value[-1] else value


def _literal(value: str) -> str | None:
    """oslo.config fills in $name from other options, and reads $$ as a dollar sign."""
    if _UNKNOWN in value or re.search(r"\$[\w{]", value.replace("$$", "")):
        return None
    return value.replace("$$", "$")
