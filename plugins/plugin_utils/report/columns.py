"""Rows of text in columns, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]], *, ruled: bool = True) -> list[str]:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = [["-" * width for width in widths]] * ruled
    lines = (map(str.ljust, row, widths) for row in (*rows[:1], *rule, *rows[1:]))
    return ["  ".join(cells).rstrip() for cells in lines]
