"""Guests that really run, and what their hosts' kernels say of them."""

import re
import struct
from functools import cached_property

from tests.cloud.api import wait_for
from tests.cloud.nodes import NODES

# The whole operating system: it shows on the serial port that it was read from the disk.
_BOOT_SECTOR = bytes.fromhex(
    "baf803"  # mov dx, 0x3f8
    "b04f ee b04b ee b00a ee"  # out "O", "K" and a new line
    "fa f4 ebfd"  # cli; hlt; back to hlt
)
# Nova refuses a boot sector that has no partition.
_PARTITION = struct.pack("<4xB3xII", 0x83, 1, 2047)
_DISK = struct.pack("446s64s2s", _BOOT_SECTOR, _PARTITION, b"\x55\xaa").ljust(2**20, b"\0")


def create_image(api, name, **properties):
    formats = {"disk_format": "raw", "container_format": "bare"}
    image = api("image", "/v2/images", {"name": name, **formats, **properties})
    api("image", f"/v2/images/{image['id']}/file", _DISK, "PUT")
    return image["id"]


class Server:
    def __init__(self, api, name, image, flavor, **placement):
        self._api, self.name = api, name
        body = {"name": name, "imageRef": image, "flavorRef": flavor, "networks": "none"}
        self.id = api("compute", "/servers", {"server": body | placement})["server"]["id"]
        self._path = f"/servers/{self.id}"

    def settled(self):
        """Its record, once Nova has nothing more to do for it."""

        def look():
            record = self._api("compute", self._path)["server"]
            return record["status"] != "BUILD" and not record["OS-EXT-STS:task_state"] and record

        return wait_for(look, f"the server {self.name}")

    def act(self, action, arguments):
        answer = self._api("compute", f"{self._path}/action", {action: arguments})
        self.settled()
        return answer

    def wait_until_booted(self):
        record = self.settled()
        assert record["status"] == "ACTIVE", record.get("fault")
        wait_for(self._has_booted, f"{self.name} to boot")
        return self

    def boot_again(self):
        """Nova defines it anew, with the disk where this host's nova.conf says."""
        NODES[self.host].path(f"/var/lib/nova/instances/{self.id}/console.log").write_text("")
        self.act("reboot", {"type": "HARD"})
        self.wait_until_booted()

    def _has_booted(self):
        return "OK" in self.act("os-getConsoleOutput", {})["output"]

    @property
    def host(self):
        return self.settled()["OS-EXT-SRV-ATTR:host"]

    @property
    def moves(self):
        found = self._api("compute", f"/os-migrations?instance_uuid={self.id}")["migrations"]
        keys = ("migration_type", "source_compute", "dest_compute", "status")
        return [tuple(move[key] for key in keys) for move in sorted(found, key=lambda m: m["id"])]

    @cached_property
    def domain(self):
        return self.settled()["OS-EXT-SRV-ATTR:instance_name"]

    def threads(self):
        """The CPUs that each thread of its QEMU may use, by the thread's name."""
        node = NODES[self.host]
        pid = node.path(f"/run/libvirt/qemu/{self.domain}.pid").read_text()
        found = {}
        for status in node.run("sh", "-c", f"cat /proc/{pid}/task/*/status || true").split("Name:"):
            if allowed := re.search(r"Cpus_allowed_list:\s*(\S+)", status):
                found.setdefault(status.splitlines()[0].strip(), set()).add(allowed[1])
        return found
