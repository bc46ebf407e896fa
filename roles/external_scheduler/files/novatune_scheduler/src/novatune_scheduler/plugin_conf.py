"""Read a plugin.conf of nova-ext-sched, with that tool's parser and fallbacks."""

from __future__ import annotations

import configparser
import dataclasses
import math

from .options import ConfigError, Settings
from .process import LOG


def apply(settings: Settings) -> tuple[Settings, configparser.ConfigParser]:
    """Return the settings with the file's on top, and the file for plugins' own sections."""
    path = settings.config_file
    file = configparser.ConfigParser()
    try:
        with open(path, encoding="utf-8") as lines:
            file.read_file(lines)
        filters, weighers = _plugins(file, path)
        endpoints = _names(file.get("prometheus", "endpoint", fallback=""))
        changed = dataclasses.replace(
            settings,
            enabled_filters=filters,
            enabled_weighers=weighers,
            endpoints=endpoints or settings.endpoints or ("http://localhost:9090",),
            timeout=_number(file, "prometheus", "timeout", 5.0) or settings.timeout,
            cpu_load_limit=_number(file, "cpu_load", "load", 0.8),
            sigmas=_number(file, "cpu_load", "degree", 1.65),
            new_vcpu_load=1.0,
            peak_settle_time=settings.settle_time,
        )
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except (configparser.Error, UnicodeError) as error:
        # The parser's own message quotes the line, which may hold a password.
        raise ConfigError(f"{path} does not parse: {type(error).__name__}") from None
    if file.has_option("cpu_load", "exclude_alloc"):
        LOG.info("%s: exclude_alloc is ignored, since every host's load is judged", path)
    return changed, file


def _plugins(file: configparser.ConfigParser, path: str) -> tuple[tuple[str, ...], ...]:
    profiles = {
        section.partition(":")[2].strip(): section
        for section in file.sections()
        if section.startswith("profile:")
    }
    section, keys = "global", ("enabled_filters", "enabled_weighers")
    if profiles:
        default = file.get("global", "default_profile", fallback="default").strip()
        if default not in profiles:
            raise ConfigError(f"{path} has no [profile:{default}]")
        section, keys = profiles.pop(default), ("filters", "weighers")
        if profiles:
            LOG.warning(
                "%s: refusing the profiles %s. Hints select nothing, and every request gets %s",
                path,
                ", ".join(profiles),
                default,
            )
    return tuple(_names(file.get(section, key, fallback="")) for key in keys)


def _names(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def _number(file: configparser.ConfigParser, section: str, key: str, fallback: float) -> float:
    try:
        value = file.getfloat(section, key, fallback=fallback)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ConfigError(f"plugin.conf's [{section}] {key} is not a number of 0 or more")
    return value
