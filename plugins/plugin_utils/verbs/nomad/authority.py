"""Take from Prometheus's CA file what the Autoscaler's job is to carry."""

import re
import ssl
from dataclasses import replace

from ...base.findings import Findings
from .settings import PREFIX, Settings

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")


def trusting(
    settings: Settings, text: str | None, error: str | None, findings: Findings
) -> Settings:
    """Only certificates are taken: such a file may hold a key too, and the job is no secret."""
    lines = (line for pem in _CERTIFICATE.findall(text or "") for line in pem.splitlines())
    certificates = "".join(f"{line.strip()}\n" for line in lines if line.strip())
    if _loads(certificates):
        return replace(settings, prometheus_ca=certificates)
    fault = "is missing" if text is None else "holds no certificate, or a damaged one"
    findings.error(
        "variable-invalid",
        f"{PREFIX}autoscaler_prometheus_ca_file: {settings.autoscaler_prometheus_ca_file} "
        f"{f'cannot be read: {error}' if error else fault}. Name a PEM file on the config host.",
    )
    return settings


def _loads(certificates: str) -> bool:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificates)
    except (ssl.SSLError, TypeError, ValueError):
        return False
    return True
