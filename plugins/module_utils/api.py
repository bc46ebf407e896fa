"""What the readers of OpenStack's and Prometheus's APIs have in common."""

from __future__ import annotations

from typing import Any, Callable

Get = Callable[[str], Any]
"""Returns the JSON at a path of one service, or raises ApiError."""


class ApiError(Exception):
    pass
