"""Merge Nova's overlays as Kolla does, and tell where each value comes from."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

from jinja2 import TemplateSyntaxError

from ...module_utils.parameters import Parameter
from . import ini, kayobe, syntax, template
from .ini import Entry, Fault, Parsed
from .syntax import Settings, UnreadableError
from .template import Piece

SCHEDULER_FILE = "nova/nova-scheduler.conf"
API_FILE = "nova/nova-api.conf"

# The inventory may hold these too, but not the values that Kolla will use: facts are cached, and
# the switches come from its own globals.
_KOLLAS_OWN = ("ansible_", "enable_", "hostvars", "vars", "omit", "playbook_dir")
_NOT_UTF8 = re.compile(r"[\0\ud800-\udfff]")  # UTF-16 has NULs
_BRANCH_MARKS: tuple[template.Mark, ...] = ("if", "else", "endif")


def compute_file(host: str) -> str:
    return f"nova/{host}/nova-compute.conf"


def compute_files(host: str) -> list[str]:
    """In Kolla's order: the last one wins."""
    shared = ["global.conf", "nova.conf", "nova/nova-compute.conf"]
    return [*shared, f"nova/{host}/nova.conf", compute_file(host)]


def scheduler_files(host: str | None) -> list[str]:
    """Kolla has no nova-scheduler.conf for a single host."""
    return [
        "global.conf",
        "nova.conf",
        SCHEDULER_FILE,
        *([f"nova/{host}/nova.conf"] if host else []),
    ]


def api_files(host: str | None) -> list[str]:
    return [API_FILE if file == SCHEDULER_FILE else file for file in scheduler_files(host)]


def included_files(file: str, text: str, overlay: str) -> list[str]:
    """`text` is part of `overlay`. Jinja refuses a name that climbs out of the folder."""
    names = sorted(syntax.names_used(text, _settings(overlay)).includes)
    return [_beside(file, name) for name in names if ".." not in name.split("/")]


@dataclass(frozen=True, eq=False)
class Setting:
    """The lines for one option that reach nova.conf, or may. A multi-valued option has them all."""

    entries: tuple[Entry, ...]

    @cached_property
    def candidates(self) -> tuple[Entry, ...]:
        """The lines that may be the last, and so give a single-valued option its value."""
        certain = (at for at in reversed(range(len(self.entries))) if self.entries[at].certain)
        return self.entries[next(certain, 0) :]

    @property
    def unknown(self) -> bool:
        return bool(self.entries) and self.value is None

    @property
    def value(self) -> str | None:
        """None if the option is unset or unknown."""
        return self.entries[-1].value if self.entries and self.entries[-1].certain else None

    @property
    def is_on(self) -> bool:
        """As oslo.config reads a switch."""
        return (self.value or "").lower() in ("true", "1", "on", "yes")

    @property
    def place(self) -> str:
        return self.entries[-1].place if self.entries else "Nova's default"

    def doubt(self, name: str) -> str:
        """Word why the option is unknown."""
        why = self.entries[-1].why
        how = f"since {why}" if why else "in a way that only Kolla can render"
        return f"{self.place} may set {name}{',' if why else ''} {how}"


_UNSET = Setting(())


@dataclass(frozen=True)
class Merged:
    files: tuple[Parsed, ...]

    @property
    def faults(self) -> list[Fault]:
        return [fault for file in self.files for fault in file.faults]

    def get(self, section: str, key: str) -> Setting:
        if key not in self._keys and None not in self._keys:
            return _UNSET
        return self._find(section, key)

    def of(self, option: Parameter) -> Setting:
        return self.get(option.section, option.name)

    @cached_property
    def _keys(self) -> set[str | None]:
        return {key for file in self.files for _, _, key in file.first_lines}

    def _find(self, section: str, key: str) -> Setting:
        """A later file replaces all lines of a key, and lines within one file add up.

        Kolla keeps [COMPUTE] apart from [compute], and Nova joins them in an order that depends
        on Kolla's release. So where two spellings have the key, the odd one may win.
        """
        by_spelling = {section: _UNSET}
        for file in self.files:
            for spelling, lines in _lines_in(file, section, key).items():
                by_spelling[spelling] = _merged(by_spelling.get(spelling, _UNSET), lines)
        first, *rivals = [found for found in by_spelling.values() if found.entries] or [_UNSET]
        unsure = [replace(entry, certain=False) for rival in rivals for entry in rival.entries]
        return Setting((*first.entries, *unsure)) if unsure else first


def _lines_in(file: Parsed, section: str, key: str) -> dict[str, Setting]:
    """By the spelling of the section."""
    if (section, key) not in file.settings:
        found: dict[str, list[Entry]] = {}
        for entry in file.entries:
            if entry.key in (key, None) and group_of(entry.section or section) == section:
                found.setdefault(entry.section or section, []).append(entry)
        file.settings[section, key] = {name: Setting(tuple(lines)) for name, lines in found.items()}
    settings: dict[str, Setting] = file.settings[section, key]
    return settings


@lru_cache(maxsize=256)
def _merged(earlier: Setting, later: Setting) -> Setting:
    return later if later.candidates[0].certain else Setting(earlier.entries + later.entries)


@dataclass
class _Source:
    """An overlay with the files that it includes."""

    reads: list[str]
    is_template: bool
    has_indented_tags: bool
    garbled: str | None
    """The first of the files that is not text."""
    text: str
    """With the Jinja of a second round set free. Outside Kayobe's folder, that gets no values."""
    parsed: dict[str, Parsed] = field(default_factory=dict)
    """By the values of the variables that it reads."""


class OverlayTree:
    """Kolla's overlay folder. Files are named relative to it."""

    def __init__(
        self,
        texts: Mapping[str, str],
        unreadable: Mapping[str, str] | None = None,
        kayobes: kayobe.Folder | None = None,
        lower_folders: Sequence[str] = (),
    ) -> None:
        """An overlay in one of the `lower_folders` comes before its namesake here."""
        self.kayobes = kayobes
        self._folders = (*lower_folders, "")
        self._texts = texts
        self._unreadable = unreadable or {}
        self._sources: dict[tuple[str, str], _Source] = {}
        self._memo = template.Memo()

    def text(self, file: str) -> str | None:
        return self._texts.get(file)

    def without_lines(self, places: Iterable[tuple[str, int]]) -> "OverlayTree":
        """Return a tree in which these lines, each a file and a number, are empty."""
        texts = dict(self._texts)
        for file, number in places:
            lines = texts[file].split("\n")
            texts[file] = "\n".join([*lines[: number - 1], "", *lines[number:]])
        return OverlayTree(texts, self._unreadable, self.kayobes, self._folders[:-1])

    def merge(
        self,
        files: Iterable[str],
        variables: Mapping[str, object],
        replaced: Mapping[str, str | None] | None = None,
    ) -> Merged:
        """`variables` are a host's, as written. `replaced` holds texts to try in place of files."""
        parsed = []
        for file in (folder + name for name in files for folder in self._folders):
            text = replaced[file] if replaced and file in replaced else self.text(file)
            if file in self._unreadable:
                parsed.append(_unread(file, 1, fault=Fault(file, self._unreadable[file])))
            elif text:
                parsed.append(self.parse(file, text, variables))
        return Merged(tuple(parsed))

    def parse(self, file: str, text: str, variables: Mapping[str, object]) -> Parsed:
        if (file, text) not in self._sources:
            self._sources[file, text] = self._examine(file, text)
        source = self._sources[file, text]
        known = {
            name: variables[name]
            for name in source.reads
            if name in variables and _is_usable(name, variables[name])
        }
        # `groups` is large, and the same for every host.
        key = repr([name if name == "groups" else (name, known[name]) for name in known])
        if key not in source.parsed:
            source.parsed[key] = self._parse(file, text, source, known)
        return source.parsed[key]

    def _examine(self, file: str, text: str) -> _Source:
        texts, waiting = {file: text}, [text]
        while waiting:
            found = {n: self._texts.get(n, "") for n in included_files(file, waiting.pop(), text)}
            waiting += [part for name, part in found.items() if name not in texts]
            texts = found | texts
        settings = _settings(text)
        reads = {
            name for part in texts.values() for name in syntax.names_used(part, settings).reads
        }
        joined = {name: kayobe.in_one_round(part) for name, part in texts.items()}
        if self.kayobes == "source":
            # Kayobe's round has Kayobe's variables, and those of no compute host.
            both = (syntax.names_used(part, settings).reads for part in joined.values())
            reads = set().union(*both) - reads
        indented = r"(?m)^[ \t]+\{[%#]" if syntax.has_usual_delimiters(text) else r"(?m)^[ \t]"
        return _Source(
            sorted(reads),
            syntax.is_template(text),
            any(re.search(indented, part) for part in texts.values()),
            next((name for name, part in texts.items() if _NOT_UTF8.search(part)), None),
            joined[file],
        )

    def _parse(self, file: str, text: str, source: _Source, known: Mapping[str, object]) -> Parsed:
        if source.garbled:
            return _unread(source.garbled, 1, fault=Fault(source.garbled, "the file is not UTF-8"))
        if not source.is_template:
            return ini.parse(template.plain(file, text))
        try:
            return self._in_every_release(file, source.text, source, known)
        except UnreadableError as error:
            return _unread(file, 1, str(error))
        except TemplateSyntaxError as error:
            if source.text != text and _is_valid(text):
                return _unread(
                    file, error.lineno, "its two rounds of Jinja cannot be followed here"
                )
            fault = Fault(f"{file}:{error.lineno}", "the Jinja is not valid")
            return _unread(file, error.lineno, fault=fault)

    def _in_every_release(
        self, file: str, text: str, source: _Source, known: Mapping[str, object]
    ) -> Parsed:
        """Kolla-Ansible 22 drops the indent before a Jinja tag. Before, it joins the next line.

        The release is not known here, so where that matters both readings stay, as branches.
        """

        def render(settings: Settings) -> list[Piece]:
            renderer = template.Renderer(settings, partial(self._include, file), self._memo)
            return renderer.render(file, text, known)

        settings = syntax.header(text)
        older = render(settings)
        parsed = ini.parse(older)
        if not source.has_indented_tags:
            return parsed
        newer = render((("lstrip_blocks", True), *settings))
        if ini.parse(newer) == parsed:
            return parsed
        first, second, end = (Piece(file, 1, mark=mark) for mark in _BRANCH_MARKS)
        newline = Piece(file, 1, "\n")
        return ini.parse([first, *older, newline, second, *newer, newline, end])

    def _include(self, file: str, name: str) -> tuple[str, str] | None:
        included = _beside(file, name)
        found = included in self._texts and ".." not in name.split("/")
        return (included, kayobe.in_one_round(self._texts[included])) if found else None


def _unread(file: str, line: int, why: str = "", fault: Fault | None = None) -> Parsed:
    """A file that cannot be read may set anything."""
    entry = Entry(None, None, None, file, line, False, fault.reason if fault else why)
    return Parsed([entry], [fault] if fault else [])


def _is_valid(text: str) -> bool:
    try:
        syntax.parse(text, _settings(text))
    except (TemplateSyntaxError, RecursionError):
        return False
    return True


def _settings(text: str) -> Settings:
    try:
        return syntax.header(text)
    except (TemplateSyntaxError, UnreadableError):
        return ()


def _beside(file: str, name: str) -> str:
    """Kolla looks for an included file in the folder of the overlay that it is merging."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), name.lstrip("/")))


def group_of(section: str) -> str:
    """The section as oslo.config knows it."""
    return section if section == "DEFAULT" else section.lower()


def _is_usable(name: str, value: object) -> bool:
    return name == "groups" or (not name.startswith(_KOLLAS_OWN) and _is_plain(value))


def _is_plain(value: object) -> bool:
    """A template could run a lookup, and a vaulted value is a secret."""
    if isinstance(value, str):
        return not syntax.is_template(value)
    if isinstance(value, list):
        return all(map(_is_plain, value))
    if isinstance(value, dict):
        return all(map(_is_plain, value.values()))
    return isinstance(value, int | float)
