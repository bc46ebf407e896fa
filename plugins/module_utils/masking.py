"""Blot secrets out of what is shown: those that we are told of, and those that a name betrays."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

BLOT = "********"
SHORTEST = 6
"""Blotting out a shorter word wherever it stands would garble the text, and so give it away."""

_NAMES = (
    r"(?:passw(?:or)?d|passphrase|secret|token|psk|credentials?(?:_binary)?|[._-](?:pass|pwd?|key))"
    r"(?:[._-]in)?"
)
# What ends a sentence, a quotation or a tag is not part of a value.
_VALUE = r"""[^\s<>]*[^\s<>'",.;:)\]]"""
# As in a URL, and in dracut's netroot=iscsi:USER:PASSWORD@SERVER.
_LOGIN = r"(?P<user>(?:://|=iscsi:)[^\s:@/]+:)[^\s/<>]+(?=@)"


class Mask:
    def __init__(self) -> None:
        self._names: set[str] = set()
        self._texts: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None

    def hide(self, text: str, shown: str = BLOT) -> None:
        if _folded(text) not in self._texts:
            self._texts[_folded(text)], self._pattern = shown, None

    def hide_word(self, word: str) -> None:
        """Of NAME=VALUE the name stays, and its other values go too, since one may be the last."""
        named = re.fullmatch(r"([\w.-]+)=(.+)", word)
        if named and named[1] not in self._names:
            self._names.add(named[1])
            self._pattern = None
        value = named[2] if named else word
        for part in (value, *value.split(",")):
            if len(part) >= SHORTEST:
                self.hide(part)
                self.hide(repr(part)[1:-1])

    def finds(self, text: str) -> bool:
        return bool(self._compiled().search(text))

    def text(self, text: str) -> str:
        return self._compiled().sub(self._blotted, text)

    def within(self, value: Any) -> Any:
        """Mask each text in a result or a document. Keys and numbers stay."""
        if isinstance(value, Mapping):
            return {key: self.within(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.within(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _blotted(self, found: re.Match[str]) -> str:
        kept = found["name"] or found["user"]
        return kept + BLOT if kept else self._texts.get(_folded(found[0]), BLOT)

    def _compiled(self) -> re.Pattern[str]:
        if self._pattern is None:
            names = rf"{_NAMES}|(?<![\w.-]){_any_of(self._names)}"
            # A plain word may also be a part of one of ours, such as a finding's code.
            whole = {text for text in self._texts if text.isalpha() or " " in text}
            choices = [
                _any_of(self._texts.keys() - whole),
                rf"(?<![\w-]){_any_of(whole)}(?![\w-])",
                f"(?P<name>(?:{names})=){_VALUE}",
                _LOGIN,
            ]
            self._pattern = re.compile("|".join(choices), re.IGNORECASE)
        return self._pattern


def _folded(text: str) -> str:
    """A message may have been wrapped at any space."""
    return " ".join(text.lower().split())


def _any_of(texts: Iterable[str]) -> str:
    """Match the longest. As a tree, the pattern is as fast with a secret for each of many hosts."""
    texts = sorted(texts)
    if not texts:
        return "(?!)"
    stem = os.path.commonprefix(texts)  # noqa: RUF071
    rests = [text[len(stem) :] for text in texts if text != stem]
    branches = [_any_of(group) for _, group in itertools.groupby(rests, lambda rest: rest[0])]
    ends = "|".join([*branches, ""] if stem in texts else branches)
    return r"\s+".join(map(re.escape, stem.split(" "))) + f"(?:{ends})"


betrays_secret = Mask().finds
