import os
from pathlib import Path

import pytest

# As in a job. The number of threads changes the last bits of a sum.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def pytest_collection_modifyitems(items):
    """The long tests first, so that parallel workers end together."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture(scope="session")
def shared_data():
    """Real recordings and tables, which their licences keep out of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real test data is absent")
    return folder
