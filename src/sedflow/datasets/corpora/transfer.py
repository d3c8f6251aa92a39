"""One file over HTTP, with resuming and retries."""

import sys
import time
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

import requests
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

# Zenodo refuses the default of `requests`, and asks a client for its name and version.
USER_AGENT = f"sedflow/{version('sedflow')} (a workflow for sound event detection)"
TIMEOUT_S = (15, 60)  # to connect, and between bytes
# The waits before the retries. They start again whenever the file has grown.
OFFLINE_WAITS_S = (1,)
BUSY_WAITS_S = (1, 4, 15, 60)
BUSY_STATUSES = {403, 408, 429, 500, 502, 503, 504}  # Zenodo also throttles with 403
# A server may ask for a wait with `Retry-After`. Zenodo has limits by the minute and the hour.
MAX_ASKED_WAITS, MAX_ASKED_WAIT_S = 20, 2 * 3600
CHUNK_BYTES = 1 << 16
MAX_FILE_BYTES = 20 * 10**9  # the largest published archive has 1.2 GB


class TransferError(Exception):
    """Says in a few words why a file could not be had."""


class _BusyError(Exception):
    """The server may do better in a moment, or after the wait that it asks for."""

    def __init__(self, reason: str, asked_s: float | None) -> None:
        super().__init__(reason)
        self.asked_s = asked_s


def transfer(url: str, path: Path) -> None:
    """Complete `path`, which may hold the start of the file already."""
    path.touch()
    furthest, failures, asked_waits, is_online = path.stat().st_size, 0, 0, False
    while True:
        asked_s = None
        try:
            return _append(url, path)
        except _BusyError as error:
            reason, asked_s, is_online = str(error), error.asked_s, True
        except requests.exceptions.SSLError as error:
            raise TransferError(f"no secure connection could be made ({error})") from error
        except requests.RequestException as error:
            reason = f"the connection failed ({type(error).__name__})"
            # Only a refusal or an unknown host shows at once that there is no network.
            is_online |= isinstance(error, requests.Timeout) or "timed out" in str(error)
        if path.stat().st_size > furthest:
            furthest, failures, asked_waits, is_online = path.stat().st_size, 0, 0, True
        waits_s = BUSY_WAITS_S if is_online else OFFLINE_WAITS_S
        if asked_s is not None and asked_s > MAX_ASKED_WAIT_S:
            raise TransferError(f"{reason}, and asks for a wait of {asked_s / 3600:.1f} hours")
        if asked_s is not None and asked_waits < MAX_ASKED_WAITS:
            wait_s, asked_waits = max(asked_s, waits_s[0]), asked_waits + 1
        elif failures < len(waits_s):
            wait_s, failures = waits_s[failures], failures + 1
        else:
            raise TransferError(reason)
        print(f"{path.name}: {reason}. Trying again in {wait_s:.0f} s.", file=sys.stderr)
        time.sleep(wait_s)


def _append(url: str, path: Path) -> None:
    start = path.stat().st_size
    headers = {"User-Agent": USER_AGENT, "Accept-Encoding": "identity"}
    headers |= {"Range": f"bytes={start}-"} if start else {}
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left to send; the checksum decides whether that is true
        if not response.ok:
            reason = f"the server answered {response.status_code} {response.reason}"
            if response.status_code in BUSY_STATUSES:
                raise _BusyError(reason, _asked_wait_s(response))
            raise TransferError(reason)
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


def _asked_wait_s(response: requests.Response) -> float | None:
    """`Retry-After` holds seconds or a date."""
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except InvalidHeader:
        return None
