import pytest
from support.toy import toy_data

from sedflow.training.backend import start_keras

start_keras(threads=1, gpu=False, mixed_precision=False)


@pytest.fixture
def data(tmp_path):
    return toy_data(tmp_path)
