"""The stage that fetches one shard of DESED's YouTube clips."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from sedflow.core.errors import UserError
from sedflow.datasets.corpora.desed_tables import YOUTUBE_PARTS, read_tables
from sedflow.datasets.corpora.layout import clips_folder
from sedflow.datasets.corpora.settings import YouTube
from sedflow.datasets.corpora.video import ClipError, Fetcher, VideoClip, require_tools
from sedflow.io.files import atomic, read_json, write_json

# A longer run of either means that the trouble is ours, whatever the messages say.
MAX_GONE_IN_A_ROW = 20
MAX_FAILED_IN_A_ROW = 3
KEPT = "The clips so far are kept, so running again carries on from here."


def fetch_clips(
    tables: Path, settings: YouTube, shard: int, shards: int, progress: Path, output: Path
) -> None:
    """Add the shard's clips to `clips_folder`; `missing.json` says why any is not there."""
    folder = clips_folder(settings.video_url)
    listed = read_tables(tables).wanted
    paths = [
        folder / subfolder / filename
        for part, subfolder in YOUTUBE_PARTS.items()
        for filename in listed[part]
    ][shard::shards]
    pending = [p for p in paths if not p.exists() and not _known_gone(p, settings.attempt)]
    failures = {}
    if pending:
        require_tools()
        fetcher = Fetcher(settings.video_url, settings.cookies, progress)
        failures = _fetch_all(pending, fetcher, settings)
        failures = _fetch_all(list(failures), fetcher, settings)
    if failures and not settings.skip_failures:
        raise _failure(failures)
    gone = [path for path in paths if not path.exists() and path not in failures]
    reasons = failures | {path: read_json(_marker(path))["reason"] for path in gone}
    write_json(output / "missing.json", {path.name: reason for path, reason in reasons.items()})


def _fetch_all(paths: list[Path], fetcher: Fetcher, settings: YouTube) -> dict[Path, str]:
    """Fetch each clip or mark it as gone, and return the failures that are neither."""
    failures: dict[Path, str] = {}
    doubtful: dict[Path, str] = {}  # gone, if a later success shows that we are not blocked
    failed_in_a_row = 0
    for path in _paced(paths, settings):
        try:
            fetched = fetcher.fetch(VideoClip.named(path.name))
        except ClipError as error:
            if error.verdict == "blocked":
                raise _block(str(error)) from error
            if error.verdict == "failed":
                failures[path] = str(error)
                failed_in_a_row += 1
                if failed_in_a_row >= MAX_FAILED_IN_A_ROW and not settings.skip_failures:
                    raise _failure(failures) from error
            elif _marker(path).exists():  # as an earlier attempt found
                _mark_gone({path: str(error)}, settings.attempt)
            else:
                doubtful[path] = str(error)
                if len(doubtful) > MAX_GONE_IN_A_ROW:
                    raise _block(f"{len(doubtful)} videos in a row seem gone ({error})") from error
        else:
            with atomic(path) as partial:
                shutil.move(fetched, partial)
            _mark_gone(doubtful, settings.attempt)
            doubtful, failed_in_a_row = {}, 0
    _mark_gone(doubtful, settings.attempt)
    return failures


def _paced(paths: list[Path], settings: YouTube) -> Iterator[Path]:
    """The shards take turns to wait, so that together they keep to one video per pause."""
    turn = FileLock(clips_folder(settings.video_url) / "pause.lock")
    for path in tqdm(paths, desc="YouTube clips", unit="clip", disable=not paths):
        with turn:
            time.sleep(settings.pause_s)
        yield path


def _marker(path: Path) -> Path:
    return path.with_suffix(".gone")


def _known_gone(path: Path, attempt: int) -> bool:
    return _marker(path).exists() and read_json(_marker(path))["attempt"] >= attempt


def _mark_gone(reasons: dict[Path, str], attempt: int) -> None:
    for path, reason in reasons.items():
        write_json(_marker(path), {"attempt": attempt, "reason": reason})


def _block(reason: str) -> UserError:
    return UserError(
        f"YouTube seems to be blocking this machine: {reason}\n{KEPT} Wait an hour, raise "
        "`youtube.pause_s`, give `youtube.cookies`, or update yt-dlp."
    )


def _failure(failures: dict[Path, str]) -> UserError:
    lines = "".join(f"  {path.name}: {reason}\n" for path, reason in list(failures.items())[-10:])
    return UserError(
        f"{len(failures)} of the clips failed, though their videos may exist:\n{lines}{KEPT} "
        "Check the network and update yt-dlp. If the same few always fail, set "
        "`youtube.skip_failures`. With no network, set `clips` to a folder that has the clips in "
        f"{', '.join(YOUTUBE_PARTS.values())}."
    )
