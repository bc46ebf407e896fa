import pytest

from tests.support.cloud import Cloud


@pytest.fixture
def cloud(tmp_path):
    return Cloud(tmp_path / "cloud")
