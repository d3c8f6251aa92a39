import pytest


@pytest.fixture
def save(tmp_path):
    def write(text, name="labels.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write
