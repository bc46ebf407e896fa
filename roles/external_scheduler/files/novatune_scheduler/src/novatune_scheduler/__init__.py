"""A load-aware filter and weigher for Nova's scheduler, fed by Prometheus."""

from .base import BaseExternalFilter, BaseExternalWeigher
from .handlers import ExternalFilter, ExternalWeigher

__all__ = ["BaseExternalFilter", "BaseExternalWeigher", "ExternalFilter", "ExternalWeigher"]
