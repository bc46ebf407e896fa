"""Lists, counts and columns, as messages and tables show them."""

from collections.abc import Sequence


def some(names: Sequence[str], most: int = 3) -> str:
    rest = len(names) - most
    return ", ".join(names) if rest <= 0 else f"{', '.join(names[:most])} and {rest} more"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def aligned(rows: Sequence[Sequence[str]], *, ruled: bool = True) -> list[str]:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = [["-" * width for width in widths]] if ruled else []
    lines = (map(str.ljust, row, widths) for row in (*rows[:1], *rule, *rows[1:]))
    return ["  ".join(cells).rstrip() for cells in lines]
