import pytest

from tests.support.cloud import Cloud


@pytest.fixture
def cloud(tmp_path):
    return Cloud.example(tmp_path / "cloud")
