from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Real recordings and tables, which their licences keep out of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real test data is absent")
    return folder
