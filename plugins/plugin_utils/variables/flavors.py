"""Convert novatune_flavors and novatune_images. Whether they can boot is judged elsewhere."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from . import values
from .flavor_model import (
    AGGREGATE_SCOPE,
    DEVICE_NAME,
    DEVICES_KEY,
    FLAVOR_INTENT,
    IMAGE_INTENT,
    Flavor,
    Image,
)
from .values import as_list, kibibytes, lowered, unquoted

_Entry = TypeVar("_Entry")
_LONGEST = 255
_MOST_VCPUS = 4096
# Glance keeps these beside the properties, so that setting one would change the image itself.
_IMAGE_ATTRIBUTES = re.compile(
    "id|name|owner(_id)?|status|visibility|(is_)?protected|tags|locations|size|checksum|file|self|"
    "schema|properties|min_(disk|ram)|(disk|container)_format|(os|is)_hidden|os_(hash|glance).*"
)


def flavors(value: object) -> tuple[Flavor, ...]:
    found = _entries(value, _flavor, "[{name: c4.pinned, vcpus: 4, ram: 8G}]")
    _require_distinct(
        name for flavor in found for name in dict.fromkeys((flavor.name.lower(), flavor.id))
    )
    return found


def images(value: object) -> tuple[Image, ...]:
    found = _entries(value, _image, "[{name: router, thread_policy: require}]")
    _require_distinct(image.id or image.name for image in found)
    return found


def text(value: object) -> str:
    word = str(value).lower() if isinstance(value, bool) else str(value).strip()
    if isinstance(value, Mapping | list) or len(word) > _LONGEST or not word.isprintable():
        raise ValueError(f"write one line of text, of at most {_LONGEST} characters")
    return word


def _entries(
    value: object, convert: Callable[[Mapping[str, object]], _Entry], example: str
) -> tuple[_Entry, ...]:
    found = []
    for number, entry in enumerate(as_list(value), 1):
        if not isinstance(entry, Mapping):
            raise ValueError(f"write a list such as {example}")
        try:
            found.append(convert(entry))
        except ValueError as error:
            raise ValueError(f"in {entry.get('name') or f'entry {number}'}, {error}") from None
    return tuple(found)


def _flavor(entry: Mapping[str, object]) -> Flavor:
    fields = _fields(entry, _FLAVOR_FIELDS)
    missing = [name for name in ("name", "vcpus", "ram") if not fields.get(name)]
    if missing:
        raise ValueError(f"give {' and '.join(missing)}, and not as 0")
    if fields["vcpus"] > _MOST_VCPUS:
        raise ValueError(f"vcpus is {fields['vcpus']}, and KVM allows {_MOST_VCPUS} at most")
    specs = {f"hw:{key}": fields.pop(word) for word, key in FLAVOR_INTENT.items() if word in fields}
    if "local_storage" in fields:
        specs[f"{AGGREGATE_SCOPE}local_storage"] = text(fields.pop("local_storage"))
    if devices := fields.pop("devices", None):
        specs[DEVICES_KEY] = devices
    extra_specs = _joined(specs, fields.pop("extra_specs", {}))
    return Flavor(**fields, extra_specs=extra_specs)


def _image(entry: Mapping[str, object]) -> Image:
    fields = _fields(entry, _IMAGE_FIELDS)
    if not fields.keys() & {"name", "id"}:
        raise ValueError("give the image's name or id")
    raw = fields.pop("properties", {})
    for key, value in raw.items():
        if value is None or _IMAGE_ATTRIBUTES.fullmatch(key):
            what = "can be set but not removed" if value is None else "is not a property"
            raise ValueError(f"{key} {what}; take it out, and use `openstack image`")
    intent = {f"hw_{key}": fields.pop(word) for word, key in IMAGE_INTENT.items() if word in fields}
    properties = _joined(intent, raw)
    return Image(**fields, properties=properties)


def _fields(
    entry: Mapping[str, object], converters: Mapping[str, Callable[[object], object]]
) -> dict[str, Any]:
    fields = {}
    for name, value in entry.items():
        if name not in converters:
            close = difflib.get_close_matches(str(name), converters, 1, 0.55)
            raise ValueError(f"{name} is not known; use {', '.join(close or converters)}")
        try:
            if value is not None and str(value).strip():
                fields[name] = converters[name](value)
        except ValueError as error:
            raise ValueError(f"{name} is {value!r:.80}: {error}") from None
    return fields


def _joined(intent: Mapping[str, Any], raw: Mapping[str, Any]) -> tuple[tuple[str, Any], ...]:
    for key, value in intent.items():
        if raw.get(key, value) != value:
            raise ValueError(f"{key} is both {value} and {raw[key]}; say it once")
    return tuple(sorted({**intent, **raw}.items()))


def _require_distinct(names: Iterable[str | None]) -> None:
    for name, times in Counter(filter(None, names)).items():
        if times > 1:
            raise ValueError(f"{name} stands for {times} entries; declare each once")


def _mapping(value: object) -> dict[str, str | None]:
    value = unquoted(value)
    if not isinstance(value, Mapping):
        raise ValueError("write a mapping of keys to values")
    for key in value:
        if not re.fullmatch(r"[\w:. -]{1,255}", str(key), re.ASCII):
            raise ValueError(f"the key {key!r} may have letters, digits and _ : . - only")
    return {str(key): None if item is None else text(item) for key, item in value.items()}


def _devices(value: object) -> str:
    """Nova keeps their order, so they are sorted to give the same text however they are typed."""
    value = unquoted(value)
    if not isinstance(value, Mapping) or not all(DEVICE_NAME.fullmatch(str(k)) for k in value):
        raise ValueError("write names from novatune_pci_devices with counts, such as {a100: 1}")
    counts = {str(name): values.count(count) for name, count in value.items()}
    return text(",".join(f"{name}:{counts[name]}" for name in sorted(counts) if counts[name]))


def _gibibytes(value: object) -> int:
    kb = kibibytes(value, bare_unit="g")
    if kb is None or kb % (1 << 20):
        raise ValueError("write a whole number of GiB, such as 20, or a size such as 1T")
    return kb >> 20


def _page_size(value: object) -> str:
    """Nova takes 1GB, and neither 1G nor, in the sense meant, 1Gb."""
    if lowered(value) in ("small", "large", "any"):
        return lowered(value)
    kb = kibibytes(value, bare_unit="k")
    if not kb or kb.bit_count() > 1:
        raise ValueError("write small, large, any, or a size such as 2M or 1G")
    return f"{kb >> 20}GB" if kb >> 20 else f"{kb >> 10}MB" if kb >> 10 else str(kb)


def _mask(value: object) -> str:
    return re.sub(r"\s*([,^-])\s*", r"\1", ",".join(map(text, as_list(value))))


_INTENT: dict[str, Callable[[object], object]] = {
    "name": text,
    "id": text,
    "cpu_policy": lowered,
    "thread_policy": lowered,
    "page_size": _page_size,
    "numa_nodes": lambda value: str(values.count(value)),
}
_FLAVOR_FIELDS: dict[str, Callable[[object], object]] = {
    **_INTENT,
    "vcpus": values.count,
    "ram": values.mebibytes,
    "disk": _gibibytes,
    "ephemeral": _gibibytes,
    "swap": values.mebibytes,
    "is_public": values.boolean,
    "description": text,
    "dedicated_mask": _mask,
    "emulator_threads": lowered,
    "local_storage": values.boolean,
    "devices": _devices,
    "extra_specs": _mapping,
}
_IMAGE_FIELDS: dict[str, Callable[[object], object]] = {
    **_INTENT,
    "flavors": lambda value: tuple(map(text, as_list(value))),
    "properties": _mapping,
}
