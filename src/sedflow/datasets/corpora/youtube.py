"""The stage that fetches one shard of DESED's YouTube clips."""

import os
import shutil
import time
from contextlib import suppress
from heapq import nlargest
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from sedflow.core.errors import UserError
from sedflow.datasets.corpora.desed_tables import YOUTUBE_PARTS, read_tables
from sedflow.datasets.corpora.layout import clips_folder
from sedflow.datasets.corpora.settings import YouTube
from sedflow.datasets.corpora.video import ClipError, Fetcher, VideoClip, require_tools
from sedflow.io.files import atomic, read_json, write_json, write_text

# After so many errors in a row, a clip that arrived earlier is asked for again. If it arrives
# now, the errors were about their own videos. If it doesn't, the trouble is ours.
ERRORS_BEFORE_CHECK, CHECKED_CLIPS = 5, 3
MAX_UNCHECKED_ERRORS = 20  # while no clip has arrived that could serve for this
# More unexplained failures than this suggest a bad network or an old yt-dlp.
FAILURES_ALLOWED, FAILED_SHARE_ALLOWED = 3, 0.02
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
    failures: dict[Path, str] = {}
    if pending:
        require_tools()
        fetching = _Fetching(Fetcher(settings.video_url, settings.cookies, progress), settings)
        # Those that stopped an earlier run come last, so that this one gets further.
        failures = fetching.fetch_all(sorted(pending, key=_last_doubted))
        failures = fetching.fetch_all(list(failures))  # each gets a second try
    allowed = max(FAILURES_ALLOWED, FAILED_SHARE_ALLOWED * len(paths))
    if len(failures) > allowed and not settings.skip_failures:
        raise _failure(failures)
    gone = [path for path in paths if not path.exists() and path not in failures]
    reasons = failures | {path: read_json(_marker(path))["reason"] for path in gone}
    write_json(output / "missing.json", {path.name: reason for path, reason in reasons.items()})


class _Fetching:
    """No error is held against a clip until a success shows that we are not blocked."""

    def __init__(self, fetcher: Fetcher, settings: YouTube) -> None:
        self.fetcher, self.settings = fetcher, settings
        self.folder = clips_folder(settings.video_url)
        self.turn = FileLock(self.folder / "pause.lock")
        self.doubtful: dict[Path, ClipError] = {}  # the errors since the last success
        self.failures: dict[Path, str] = {}

    def fetch_all(self, paths: list[Path]) -> dict[Path, str]:
        """Fetch each clip or mark it as gone, and return the failures that are neither."""
        self.failures = {}
        for path in tqdm(paths, desc="YouTube clips", unit="clip", disable=not paths):
            try:
                fetched = self._fetch(path)
            except ClipError as error:
                self.doubtful[path] = error
                write_text(path.with_suffix(".doubted"), f"{error}\n")
                if len(self.doubtful) % ERRORS_BEFORE_CHECK == 0:
                    self._check(is_last=False)
            else:
                with atomic(path) as partial:
                    shutil.move(fetched, partial)
                path.with_suffix(".doubted").unlink(missing_ok=True)
                self._believe_errors()
        if self.doubtful:
            self._check(is_last=True)
        return self.failures

    def _fetch(self, path: Path) -> Path:
        """The shards take turns to wait, so that together they keep to one video per pause."""
        with self.turn:
            time.sleep(self.settings.pause_s)
        try:
            return self.fetcher.fetch(VideoClip.named(path.name))
        except ClipError as error:
            if error.verdict == "blocked":
                raise _block(str(error)) from error
            raise

    def _check(self, is_last: bool) -> None:
        """Ask again for clips that arrived earlier, to tell whose fault the errors are."""
        earlier = nlargest(CHECKED_CLIPS, self.folder.rglob("[!.]*.wav"), key=os.path.getmtime)
        for path in earlier:
            with suppress(ClipError):
                self._fetch(path)
                return self._believe_errors()
        failed = {p: str(error) for p, error in self.doubtful.items() if error.verdict == "failed"}
        *_, last = self.doubtful.values()
        if earlier:
            raise _block(f"clips that arrived before now fail too ({last})")
        if failed and (is_last or len(failed) >= ERRORS_BEFORE_CHECK):
            raise _failure(failed)
        if len(self.doubtful) >= MAX_UNCHECKED_ERRORS:
            raise _block(f"the first {len(self.doubtful)} videos all seem gone ({last})")
        if is_last:
            self._believe_errors()

    def _believe_errors(self) -> None:
        for path, error in self.doubtful.items():
            if error.verdict == "gone":
                write_json(_marker(path), {"attempt": self.settings.attempt, "reason": str(error)})
                path.with_suffix(".doubted").unlink()
            else:
                self.failures[path] = str(error)
        self.doubtful = {}


def _last_doubted(path: Path) -> float:
    note = path.with_suffix(".doubted")
    return note.stat().st_mtime if note.exists() else 0


def _marker(path: Path) -> Path:
    return path.with_suffix(".gone")


def _known_gone(path: Path, attempt: int) -> bool:
    return _marker(path).exists() and read_json(_marker(path))["attempt"] >= attempt


def _block(reason: str) -> UserError:
    return UserError(
        f"YouTube seems to be blocking this machine: {reason}\n{KEPT} Wait an hour, raise "
        "`youtube.pause_s`, give `youtube.cookies`, or update yt-dlp."
    )


def _failure(failures: dict[Path, str]) -> UserError:
    lines = "".join(f"  {path.name}: {reason}\n" for path, reason in list(failures.items())[-10:])
    return UserError(
        f"{len(failures)} of the clips failed, though their videos may exist:\n{lines}{KEPT} "
        "Check the network and update yt-dlp. If the same ones always fail, set "
        "`youtube.skip_failures`. With no network, set `clips` to a folder that has the clips in "
        f"{', '.join(YOUTUBE_PARTS.values())}."
    )
