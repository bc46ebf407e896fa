"""Actions import nothing of module_utils, so they take the error from here."""

from ...module_utils.api import ApiError

__all__ = ["ApiError"]
