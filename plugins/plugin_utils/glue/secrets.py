"""Learn what is secret as variables are rendered, and keep it out of all that leaves an action."""

import hashlib
import html
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ...module_utils.masking import BLOT, Mask, betrays_secret
from ..kolla.syntax import is_template
from ..variables.parser import Unreadable
from . import internals

MASK = Mask()
"""Each task has a process of its own, and so a mask of its own."""

_SEALED = "novatune-sealed:"
_NONCE = 16
# Numbers, sizes and our own keywords are tuning. The plan shows what follows from them anyway.
_TUNING = re.compile(
    r"[\d,:^%.-]+[a-z]{0,3}|auto|true|false|yes|no|on|off|always|madvise|never|dedicated|shared?"
    r"|mixed|isolate|prefer(red)?|required?|large|small|any|unlimited|localhost|xfs|ext4",
    re.IGNORECASE,
)
_WHOLE_INVENTORY = ("groups", "hostvars", "vars")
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
        MASK.hide(f"{name} is {value!r:.200}", f"{name} is {BLOT}")
    for word in words:
        if word not in public and not _TUNING.fullmatch(word):
            MASK.hide_word(word)
            MASK.hide(repr(word))
    return value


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


def masked_file(name: str, text: str) -> str:
    """JSON and HTML each have their own spelling of a secret."""
    if name.endswith(".json"):
        document = json.loads(text)
        masked = MASK.within(document) if MASK.finds(text) or "\\" in text else document
        return text if masked == document else json.dumps(masked, indent=2) + "\n"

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
    nonce = os.urandom(_NONCE)
    return _SEALED + (nonce + _crypt(nonce, value.encode())).hex()


def unseal(value: Any, opened: list[str] | None = None) -> Any:
    """The secrets are masked from here on, and added to `opened`."""
    if isinstance(value, dict):
        return {key: unseal(item, opened) for key, item in value.items()}
    if isinstance(value, list):
        return [unseal(item, opened) for item in value]
    if not isinstance(value, str) or not value.startswith(_SEALED):
        return value
    data = bytes.fromhex(value.removeprefix(_SEALED))
    text = _crypt(data[:_NONCE], data[_NONCE:]).decode()
    MASK.hide_word(text)
    if opened is not None:
        opened.append(text)
    return text


def _crypt(nonce: bytes, data: bytes) -> bytes:
    key = internals.kept_for_run("key", os.urandom(32).hex()) or ""
    stream = hashlib.shake_256(key.encode() + nonce).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, stream, strict=True))
