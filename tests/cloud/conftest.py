import pytest

from tests.cloud import bring_up, root
from tests.cloud.api import Api


@pytest.fixture(scope="session")
def api():
    with bring_up.running_cloud(root.build()):
        yield Api()
