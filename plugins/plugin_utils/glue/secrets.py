"""Learn what is secret as variables are rendered, and keep it out of all that leaves an action."""

import contextlib
import hashlib
import hmac
import html
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ...module_utils.masking import BLOT, Mask, betrays_secret
from ..kolla.syntax import is_template
from ..variables.parser import Unreadable
from ..variables.values import unquoted
from . import internals

MASK = Mask()
"""Each task has a process of its own, and so a mask of its own."""

_SEALED = "novatune-sealed:"
_TAG = 16
# Where messages cut a value that they quote.
_CUTS = (80, 200)
# Numbers, sizes and our own keywords are tuning. The plan shows what follows from them anyway.
_TUNING = re.compile(
    r"[\d,:^%.-]+([kmgt]i?b?|[hdw])?|auto|true|false|yes|no|on|off|always|madvise|never|dedicated"
    r"|shared?|mixed|isolate|prefer(red)?|required?|large|small|any|unlimited|localhost|xfs|ext4",
    re.IGNORECASE,
)
_WHOLE_INVENTORY = ("groups", "hostvars", "vars")
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_DECRYPTION = re.compile(r"decrypt|vault secret", re.IGNORECASE)


def learn(name: str, value: object, written: Mapping[str, Any], public: Collection[str]) -> object:
    """Mask the words of a rendered value that come from a vault. Hosts' names are `public`."""
    sources = list(_sources(written[name], written, {name, *_WHOLE_INVENTORY}))
    vaulted = None in sources
    if isinstance(value, Unreadable):
        if vaulted and not _DECRYPTION.search(value.reason):
            return Unreadable("its template fails, and the reason may quote a vaulted value")
        return value
    plain = "\n".join(filter(None, sources))
    words = [w for w in _words(value) if (vaulted and w not in plain) or betrays_secret(w)]
    if vaulted or words:
        _hide_quotes(name, value)
        for key, item in _entries(value):
            if not set(words).isdisjoint(_words(item)):
                _hide_quotes(key, item)
    for word in words:
        if word not in public and not _TUNING.fullmatch(word):
            MASK.hide_word(word)
            for part in filter(None, (word, *word.split(","))):
                MASK.hide(repr(part))
            if "=" not in word:
                MASK.hide(f"{name} has {word}", f"{name} has {BLOT}")
    return value


def _hide_quotes(name: object, value: object) -> None:
    """Beside its name even a number is hidden, and so is a word that the quote cuts in two."""
    for quoted in (spelt[:cut] for spelt in (repr(value), str(value)) for cut in _CUTS):
        if quoted.strip():
            MASK.hide(f"{name} is {quoted}", f"{name} is {BLOT}")


def _entries(value: object) -> Iterator[tuple[object, object]]:
    value = unquoted(value)
    if isinstance(value, dict):
        yield from value.items()
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _entries(item)


def betrayed(value: object) -> list[str]:
    """Return the words whose names say that they are secret."""
    return list(filter(betrays_secret, _words(value)))


def _sources(value: object, written: Mapping[str, Any], seen: set[str]) -> Iterator[str | None]:
    """Yield the texts that a value is made from, and None for each that is vaulted."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _sources(item, written, seen)
    elif internals.is_vaulted(value):
        yield None
    elif isinstance(value, str):
        yield value
        for name in set(re.findall(r"\w+", value) if is_template(value) else ()) - seen:
            seen.add(name)
            # Such as the lookup unvault, or another host's vault_password.
            if "vault" in name:
                yield None
            elif name in written:
                yield from _sources(written[name], written, seen)


def _words(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _words(item)
    elif isinstance(value, str):
        yield from value.split()
        # A list or a mapping that is vaulted as a whole comes as text.
        if (inside := unquoted(value)) is not value:
            yield from _words(inside)


def masked_file(name: str, text: str) -> str:
    """JSON and HTML each have their own spelling of a secret."""
    if name.endswith(".json"):
        # Like hosts have like lines, and the search is slow.
        strings = set(_JSON_STRING.findall("\n".join(set(text.split("\n")))))
        if not any(MASK.finds(json.loads(string)) for string in strings):
            return text
        return json.dumps(MASK.within(json.loads(text)), indent=2) + "\n"

    def between_marks(found: re.Match[str]) -> str:
        plain = html.unescape(found[0])
        return html.escape(MASK.text(plain)) if MASK.finds(plain) else found[0]

    return re.sub(r'[^<>"]+', between_marks, text) if MASK.finds(html.unescape(text)) else text


def seal(value: Any) -> Any:
    """Encrypt the secrets that a later task of this run needs, since -v shows each result."""
    if isinstance(value, dict):
        return {key: seal(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [seal(item) for item in value]
    if not isinstance(value, str) or not MASK.finds(value):
        return value
    tag = _tag(value.encode())
    return _SEALED + (tag + _crypt(tag, value.encode())).hex()


def unseal(value: Any, opened: list[str] | None = None) -> Any:
    """The secrets are masked from here on, and added to `opened`."""
    if isinstance(value, dict):
        return {key: unseal(item, opened) for key, item in value.items()}
    if isinstance(value, list):
        return [unseal(item, opened) for item in value]
    if not isinstance(value, str) or (text := _opened(value)) is None:
        return value
    MASK.hide_word(text)
    if opened is not None:
        opened.append(text)
    return text


def _opened(value: str) -> str | None:
    """None unless this run has sealed it. A tenant may give a guest any name."""
    if value.startswith(_SEALED):
        with contextlib.suppress(ValueError):
            data = bytes.fromhex(value.removeprefix(_SEALED))
            plain = _crypt(data[:_TAG], data[_TAG:])
            if hmac.compare_digest(data[:_TAG], _tag(plain)):
                return plain.decode()
    return None


def _tag(plain: bytes) -> bytes:
    """It is the nonce too, as in SIV."""
    return hmac.digest(_key()[:32], plain, "sha256")[:_TAG]


def _crypt(tag: bytes, data: bytes) -> bytes:
    stream = hashlib.shake_256(_key()[32:] + tag).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, stream, strict=True))


def _key() -> bytes:
    return bytes.fromhex(internals.kept_for_run("key", os.urandom(64).hex()) or "")
