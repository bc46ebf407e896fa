import pytest

from tests.osism.manager import Manager


@pytest.fixture(scope="session")
def manager(tmp_path_factory):
    with Manager(tmp_path_factory.mktemp("osism")).running() as manager:
        yield manager
