"""One file over HTTP, with resuming and retries."""

import time
from http import HTTPStatus
from pathlib import Path

import requests
from tqdm import tqdm

TIMEOUT_S = (3, 60)  # to connect, and between bytes
# The waits before the retries. They start again whenever the file has grown.
OFFLINE_WAITS_S = (1,)
BUSY_WAITS_S = (1, 4, 15, 60)
BUSY_STATUSES = {408, 429, 500, 502, 503, 504}
CHUNK_BYTES = 1 << 16
MAX_FILE_BYTES = 20 * 10**9  # the largest published archive has 1.2 GB


class TransferError(Exception):
    """Says in a few words why a file could not be had."""


class _BusyError(Exception):
    """The server may do better in a moment."""


def transfer(url: str, path: Path) -> None:
    """Complete `path`, which may hold the start of the file already."""
    path.touch()
    furthest, failures, answered = path.stat().st_size, 0, False
    while True:
        try:
            return _append(url, path)
        except _BusyError as error:
            reason, answered = str(error), True
        except requests.exceptions.SSLError as error:
            raise TransferError(f"no secure connection could be made ({error})") from error
        except requests.RequestException as error:
            reason = f"the connection failed ({type(error).__name__})"
        if path.stat().st_size > furthest:
            furthest, failures, answered = path.stat().st_size, 0, True
        waits_s = BUSY_WAITS_S if answered else OFFLINE_WAITS_S
        if failures >= len(waits_s):
            raise TransferError(reason)
        time.sleep(waits_s[failures])
        failures += 1


def _append(url: str, path: Path) -> None:
    start = path.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left to send; the checksum decides whether that is true
        if not response.ok:
            kind = _BusyError if response.status_code in BUSY_STATUSES else TransferError
            raise kind(f"the server answered {response.status_code} {response.reason}")
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            start = 0
        length = response.headers.get("Content-Length", "")
        total = start + int(length) if length.isdecimal() else None
        bar = tqdm(desc=path.name, initial=start, total=total, unit="B", unit_scale=True)
        with bar, path.open("ab" if start else "wb") as file:
            for chunk in response.iter_content(CHUNK_BYTES):
                if (total or file.tell()) > MAX_FILE_BYTES:
                    raise TransferError(f"it is larger than {MAX_FILE_BYTES / 1e9:g} GB")
                file.write(chunk)
                bar.update(len(chunk))
