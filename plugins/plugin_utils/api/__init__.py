from ...module_utils.api import ApiError

__all__ = ["ApiError"]
