"""How a role reaches Prometheus."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Annotated

from . import declared, fields


def _url(value: object) -> str:
    if not re.fullmatch(r"https?://[^/@?#\s]+[^@?#\s]*", fields.text(value)):
        raise ValueError("write a URL such as https://api-int.example.org:9091, with no user in it")
    return str(value)


@dataclass(frozen=True, kw_only=True)
class Access:
    prometheus_url: Annotated[str | None, _url] = None
    prometheus_username: Annotated[str, fields.text] = "admin"
    prometheus_password: Annotated[str | None, fields.text, declared.SECRET] = field(
        default=None, repr=False
    )
    prometheus_ca_file: Annotated[str | None, fields.text] = None

    @property
    def prometheus_authorization(self) -> str | None:
        credentials = f"{self.prometheus_username}:{self.prometheus_password}".encode()
        return f"Basic {b64encode(credentials).decode()}" if self.prometheus_password else None
