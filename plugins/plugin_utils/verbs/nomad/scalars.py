"""Convert the values of Nomad's variables. A ValueError says what is expected."""

import re
from collections.abc import Callable

from ...variables import fields, values

_DURATION_PART = r"(\d{1,6}(?:\.\d+)?)(ms|s|m|h)"


def stripped(value: object) -> str:
    return fields.text(value).strip()


def matching(pattern: str, advice: str) -> Callable[[object], str]:
    def convert(value: object) -> str:
        if not re.fullmatch(pattern, word := stripped(value), re.ASCII):
            raise ValueError(advice)
        return word

    return convert


def one_of(*choices: str) -> Callable[[object], str]:
    return matching("|".join(map(re.escape, choices)), f"write {' or '.join(choices)}")


name = matching(
    r"[^\W_][\w.-]{0,127}", "begin with a letter or digit, and use those and . _ - only"
)
absolute_path = matching(r"/[\w./+@-]+", "write an absolute path, of letters, digits and . _ - + @")
url = matching(
    r"https?://(\[[\da-fA-F:.]+\]|[\w.-]+)(:\d{1,5})?(/[\w./~%-]*)?",
    "write a URL such as https://HOST:PORT, without a user or password",
)


def duration(value: object) -> str:
    """As Go reads it. The Autoscaler takes 0 for unset, and skips a file with a bad one."""
    word = str(value).replace(" ", "").lower()
    if not re.fullmatch(f"(?:{_DURATION_PART})+", word, re.ASCII) or not re.search("[1-9]", word):
        raise ValueError("write a duration above 0 in s, m or h, such as 90s, 5m or 1h30m")
    return word


def number(value: object) -> int | float:
    word = str(value).strip().removesuffix("%").strip()
    if not re.fullmatch(r"\d{1,12}(\.\d*)?|\.\d+", word, re.ASCII):
        raise ValueError("write a number, 0 or more")
    return int(float(word)) if float(word).is_integer() else float(word)


def positive(value: object) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", str(value).strip(), re.ASCII):
        raise ValueError("write a whole number, 1 or more")
    return int(str(value))


def port(value: object) -> int:
    if not 0 < values.count(value) < 65536:
        raise ValueError("write a port from 1 to 65535")
    return values.count(value)


def threshold(value: object) -> int | float:
    share = number(value) / 100 if str(value).strip().endswith("%") else number(value)
    if share >= 1:
        raise ValueError("write a share of the target that is below 1, such as 0.05 or 5%")
    return share


def percent_or_off(value: object) -> int | float | None:
    if str(value).strip().lower() in ("false", "no", "off"):
        return None
    try:
        if percent := values.percent(value):
            return number(float(percent))
    except ValueError:
        pass
    raise ValueError("write a percentage from 1 to 100, or false to leave the check out")
