import pytest
from support.detectors import write_detector


@pytest.fixture
def folder(tmp_path):
    return write_detector(tmp_path / "detector")
