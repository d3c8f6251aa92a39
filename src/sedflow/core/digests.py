"""Short digests, which name results and the data that they came from."""

import hashlib
import json
from typing import Any

DIGEST_LENGTH = 16


def digest_of(value: Any) -> str:
    """Of plain data."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:DIGEST_LENGTH]
