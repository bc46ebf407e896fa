import contextlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cloud import nodes, root
from tests.kolla import beside, deploy_host, hosts


@contextlib.contextmanager
def running_machines():
    """All on one bridge with no route out. Their logs stay in .cache/kolla/run."""
    assert os.geteuid() == 0, "This needs root, for its namespaces."
    debian = root.build(*hosts.IMAGE_PACKAGES)
    system, images = hosts.system_image(), hosts.images_disk(debian)
    for host in hosts.HOSTS:
        host.stop()
    shutil.rmtree(hosts.RUN, ignore_errors=True)
    with nodes.booted(debian, [beside.NODE]), contextlib.ExitStack() as stack:
        for host in hosts.HOSTS:
            stack.callback(host.stop)
            host.power_on(system, images, hosts.qemu_of(debian))
        deploy_host.install(system / "key")
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(job) for job in (beside.start, *(h.install for h in hosts.HOSTS))]
        for job in jobs:
            job.result()
        for host in hosts.HOSTS:
            stack.callback(host.save_logs)
        yield


@pytest.fixture(scope="session")
def machines():
    with running_machines():
        yield


@pytest.fixture(scope="session")
def cloud(machines):
    """As the operator has it before the walk-through."""
    deploy_host.sh("kolla-ansible deploy -i multinode --tags common,prometheus,nova")
    deploy_host.sh("kolla-ansible post-deploy -i multinode")
