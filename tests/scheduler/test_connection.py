"""Endpoints, credentials and TLS."""

import base64
import datetime
import ipaddress
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.scheduler.support.cloud import host
from tests.scheduler.support.server import refusing

LOGIN = "username = admin\npassword = pä$$s:word\n"


def logins(server):
    headers = {request.headers["Authorization"] for request in server.requests}
    return {header and base64.b64decode(header.split()[1]).decode() for header in headers}


def judges(plugin):
    return plugin.passing([host("busy")]) == []


@pytest.fixture
def start(servers):
    def with_a_busy_host(**options):
        server = servers(**options)
        server.load("busy", 0.95)
        return server

    return with_a_busy_host


@pytest.mark.parametrize("suffix", ["", "/", "/api/v1/query", "/prefix", "/prefix/api/v1/query/"])
def test_base_and_query_urls(start, scheduler, suffix):
    server = start()
    assert judges(scheduler(LOGIN, endpoints=server.url + suffix))
    prefix = "/prefix" if "prefix" in suffix else ""
    assert server.requests[0].path.startswith(f"{prefix}/api/v1/query?query=")
    assert logins(server) == {"admin:pä$s:word"}


def test_a_urls_own_login_is_decoded(start, scheduler):
    server = start()
    assert judges(scheduler(LOGIN, endpoints=server.url.replace("//", "//me:1%2F%3F%23%2C%40@")))
    assert logins(server) == {"me:1/?#,@"}


def test_failover_stays_with_the_endpoint_that_works(start, servers, scheduler, warnings):
    hanging, empty, lagging, good = servers(), servers(), servers(), start()
    hanging.hang()
    lagging.load("busy", 0.1, age=1000)
    with refusing() as refused:
        urls = [refused, hanging.url, empty.url, lagging.url, good.url]
        plugin = scheduler("timeout = 0.5", endpoints=",".join(urls))
        assert judges(plugin.refresh())
        assert len(hanging.requests) == 1
        assert len(warnings("cannot refresh")) == 4

        good.misbehave = lambda handler: handler.reply(503, b"")
        empty.load("busy", 0.1)
        assert not judges(plugin.refresh())


def test_a_redirect_is_not_followed(start, scheduler, warnings):
    first, second = start(), start()
    first.misbehave = lambda handler: handler.reply(302, b"", Location=second.url + handler.path)
    assert not judges(scheduler(LOGIN, endpoints=first.url))
    assert not second.requests
    assert warnings("redirects are not followed")


def test_proxy_variables_are_ignored(start, scheduler, monkeypatch):
    server, proxy = start(), start()
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert judges(scheduler(endpoints=server.url))
    assert not proxy.requests


def test_a_plugin_conf_gets_credentials_only_for_known_servers(start, scheduler, tmp_path, caplog):
    known, foreign, own_login = start(), start(), start()
    foreign.misbehave = own_login.misbehave = lambda handler: handler.reply(503, b"")
    urls = [foreign.url, own_login.url.replace("//", "//me:hunter2@"), f"{known.url}/api/v1/query"]
    file = tmp_path / "plugin.conf"
    file.write_text(
        f"[global]\nenabled_filters = CpuLoadFilter\n[prometheus]\nendpoint = {', '.join(urls)}"
    )
    scheduler(f"{LOGIN}config_file = {file}", endpoints=known.url)
    assert logins(foreign) == {None}
    assert logins(own_login) == {"me:hunter2"}
    assert logins(known) == {"admin:pä$s:word"}
    assert "hunter2" not in caplog.text


def tls(folder, address):
    """Return a server's context, and the file of the private CA that signed it."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    now = datetime.datetime.now(datetime.timezone.utc)

    def certificate(name, public_key, extension):
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=ca"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=public_key,
            serial_number=x509.random_serial_number(),
            not_valid_before=now - datetime.timedelta(days=1),
            not_valid_after=now + datetime.timedelta(days=1),
        )
        signed = builder.add_extension(extension, critical=False).sign(ca_key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM)

    ca_file, server_file = folder / "ca.pem", folder / "server.pem"
    ca_file.write_bytes(certificate("ca", ca_key.public_key(), x509.BasicConstraints(True, None)))
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    server_file.write_bytes(certificate("server", key.public_key(), names) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(server_file)
    return context, ca_file


def test_tls_with_a_private_ca(start, scheduler, tmp_path, warnings):
    context, ca_file = tls(tmp_path, "127.0.0.1")
    server = start(tls=context)
    assert not judges(scheduler(LOGIN, endpoints=server.url))
    assert warnings("CERTIFICATE_VERIFY_FAILED")
    assert not judges(scheduler(f"{LOGIN}ca_file = {tmp_path}/none.pem", endpoints=server.url))
    assert warnings("cannot load the CA file")
    assert not server.requests
    assert judges(scheduler(f"{LOGIN}ca_file = {ca_file}", endpoints=server.url))

    server.hang()
    assert not judges(scheduler(f"timeout = 0.3\nca_file = {ca_file}", endpoints=server.url))
    assert warnings("timed out")


def test_tls_checks_the_name(start, scheduler, tmp_path, warnings):
    context, ca_file = tls(tmp_path, "127.0.0.2")
    server = start(tls=context)
    assert not judges(scheduler(f"{LOGIN}ca_file = {ca_file}", endpoints=server.url))
    assert warnings("mismatch")
    assert not server.requests
