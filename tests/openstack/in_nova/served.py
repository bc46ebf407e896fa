"""The stack with Nova's API and Placement on loopback, for playbooks that use openstacksdk.

There is no Keystone: every request is an admin's. Run these cases with
OS_NOVA_DISABLE_EVENTLET_PATCHING=true, since the server needs a real thread.
"""

import os
import threading
from dataclasses import replace
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler, make_server

import fixtures
import jinja2
import yaml
from placement import deploy as placement_deploy

from tests.openstack.in_nova.stack import Stack
from tests.support.cloud import Cloud
from tests.support.machines import EXAMPLE

CLOUD = "admin"


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


class Served(Stack):
    """`self.cloud` is a copy of the example, and its playbooks reach this Nova and Placement."""

    def setUp(self):
        super().setUp()
        self.writes = []
        """Every request but a GET to any of the servers, as `METHOD /path`."""
        self._endpoints = {}
        self._clouds_yaml = Path(self.useFixture(fixtures.TempDir()).path, "clouds.yaml")
        # No cloud of the developer's may be within reach.
        for name in [name for name in os.environ if name.startswith("OS_")]:
            self.useFixture(fixtures.EnvironmentVariable(name))
        self.useFixture(
            fixtures.EnvironmentVariable("OS_CLIENT_CONFIG_FILE", str(self._clouds_yaml))
        )
        self.useFixture(
            fixtures.EnvironmentVariable("OS_CLIENT_SECURE_FILE", str(self._clouds_yaml))
        )
        self.serve("compute", self._as_admin, "/v2.1")
        self._placement_app = placement_deploy.deploy(self.placement_fixture.conf_fixture.conf)
        self.serve("placement", self._placement_as_admin)

    def _setup_scheduler_service(self):
        self.useFixture(fixtures.EnvironmentVariable("NOVATUNE_TEST_ANSIBLE", "api"))
        self.cloud = Cloud.example(Path(self.useFixture(fixtures.TempDir()).path))
        self.cloud.set("group_vars/all", novatune_cloud=CLOUD)
        self.prepare()
        self.cloud.run("configure")
        self.scheduler_conf = self._overlays("nova-scheduler.conf")
        return super()._setup_scheduler_service()

    def prepare(self):
        """Change `self.cloud` here, before `configure` writes the overlays that Nova will read."""

    def serve(self, service, app, path=""):
        """Serve a WSGI application, and enter it in clouds.yaml under that type of service."""

        def recording(environ, start_response):
            if environ["REQUEST_METHOD"] != "GET":
                self.writes.append(f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}")
            return app(environ, start_response)

        server = make_server("127.0.0.1", 0, recording, handler_class=_Quiet)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}{path}"
        self._endpoints[f"{service}_endpoint_override"] = url
        auth = {"endpoint": self._endpoints["compute_endpoint_override"]}
        entry = {"auth_type": "none", "auth": auth, **self._endpoints}
        self._clouds_yaml.write_text(yaml.safe_dump({"clouds": {CLOUD: entry}}))

    def deploy(self, host, name=None):
        """Start a host of the example, rebooted and deployed. Nova calls it `name`."""
        pools = {
            (int(node), pool["size_kb"]): count
            for pool in self.cloud.plan["hosts"][host]["hugepages"]
            for node, count in pool["pages"].items()
        }
        conf = self._overlays("nova-compute.conf", f"{host}/nova-compute.conf")
        self.start(replace(EXAMPLE[host], pools=pools), conf, name or host)

    def _overlays(self, *names):
        files = self.cloud.files("overlays/nova")
        environment = jinja2.Environment()
        # Kolla's switches are undefined here, and so off.
        environment.filters["bool"] = bool
        texts = (files.get(name, b"").decode() for name in names)
        return "\n".join(environment.from_string(text).render() for text in texts)

    def _as_admin(self, environ, start_response):
        # The fixture's stand-in for Keystone's middleware reads these.
        environ["HTTP_X_AUTH_USER"] = "admin"
        environ["HTTP_X_AUTH_PROJECT_ID"] = self.api_fixture.project_id
        environ["HTTP_X_ROLES"] = "admin,member,reader"
        return self.api_fixture.app()(environ, start_response)

    def _placement_as_admin(self, environ, start_response):
        environ["HTTP_X_AUTH_TOKEN"] = self.placement_fixture.token
        return self._placement_app(environ, start_response)
