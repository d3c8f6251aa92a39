"""One clip of one video, through yt-dlp and ffmpeg."""

import importlib.util
import math
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sedflow.core.errors import UserError
from sedflow.io.audio import probe

# Tried first, since YouTube opens a block with the same "Video unavailable" as a removal.
BLOCKED = re.compile(
    r"try again later|content isn.t available|not a bot|captcha|rate.limit|HTTP Error 429"
    r"|on this app|IP is likely being blocked",
    re.IGNORECASE,
)
GONE = re.compile(
    r"video unavailable|video is (unavailable|private|not available)|private video"
    r"|no longer available|has been (removed|terminated)|copyright|in your country"
    r"|confirm your age|members.only|channel's members|HTTP Error (404|410)"
    r"|sign in|registered users|DRM protected|payment|premium|requested format is not available"
    r"|no video formats|live (event|stream)",
    re.IGNORECASE,
)
CLIP_NAME = re.compile(r"Y?([\w-]{11})_(\d+(?:\.\d+)?)_(\d+(?:\.\d+)?)\.wav", re.ASCII)
FFMPEG_HTTP_ERROR = re.compile(r"HTTP error \d{3}[\w ]*")
TIMEOUT_S = 30
LENGTH_TOLERANCE_S = 0.1
ROUNDING_S = 1  # of a video's stated length
WAV_OPTIONS = ["-vn", "-ar", "44100", "-c:a", "pcm_s16le", "-bitexact", "-f", "wav"]

Verdict = Literal["gone", "blocked", "failed"]


class VideoClip(NamedTuple):
    video: str
    start_s: float
    end_s: float

    @classmethod
    def named(cls, filename: str) -> "VideoClip":
        if match := CLIP_NAME.fullmatch(filename):
            return cls(match[1], float(match[2]), float(match[3]))
        raise UserError(
            f"DESED's tables list {filename!r}, which is not named Y<video>_<start>_<end>.wav. "
            "Use the published tables."
        )


class ClipError(Exception):
    """Only a clip that is "gone" may be remembered as missing."""

    def __init__(self, verdict: Verdict, reason: str) -> None:
        super().__init__(reason)
        self.verdict = verdict


def judge(message: str) -> Verdict:
    """What an error of yt-dlp's means. An unknown one may pass, so it is never "gone"."""
    if BLOCKED.search(message):
        return "blocked"
    return "gone" if GONE.search(message) else "failed"


def require_tools() -> None:
    own_copy = "or set the dataset's `clips` to your own copy of DESED's YouTube clips."
    if not importlib.util.find_spec("yt_dlp"):
        raise UserError(f'yt-dlp is not installed. Install the extra "youtube", {own_copy}')
    if not shutil.which("ffmpeg"):
        raise UserError(f"ffmpeg is not on the PATH. Install it, {own_copy}")


class Fetcher:
    """Holds one session of yt-dlp, which is slow to start."""

    def __init__(self, video_url: str, cookies: Path | None, scratch: Path) -> None:
        from yt_dlp import YoutubeDL

        self.video_url, self.ffmpeg_log = video_url, scratch / "ffmpeg.log"
        scratch.mkdir(parents=True, exist_ok=True)
        self.session = YoutubeDL(
            {
                "format": "bestaudio/best",
                "paths": {"home": str(scratch)},
                "outtmpl": "clip.wav",
                "overwrites": True,
                "noplaylist": True,
                "fixup": "never",
                "force_keyframes_at_cuts": True,  # decodes, so that the cut is exact
                "external_downloader_args": {
                    "ffmpeg_i": ["-rw_timeout", str(TIMEOUT_S * 10**6)],
                    "ffmpeg_o": WAV_OPTIONS,
                },
                "socket_timeout": TIMEOUT_S,
                "quiet": True,
                "noprogress": True,
                "color": "never",
            }
        )
        if cookies:
            # Not the option `cookiefile`, with which yt-dlp would rewrite the user's file.
            try:
                self.session.cookiejar.load(str(cookies))
            except OSError as error:
                raise UserError(f"{cookies} is not a cookies.txt in Netscape's format.") from error

    def fetch(self, clip: VideoClip) -> Path:
        """The clip as a WAV file in the scratch folder."""
        from yt_dlp.utils import DownloadError

        def span(video: dict[str, Any], _: object) -> list[dict[str, float]]:
            if clip.start_s >= (video.get("duration") or math.inf):
                raise ClipError("gone", "the video now ends before the clip starts")
            return [{"start_time": clip.start_s, "end_time": clip.end_s}]

        self.session.params["download_ranges"] = span
        try:
            with self._ffmpeg_logging():
                video = self.session.extract_info(self.video_url.replace("{id}", clip.video))
        except DownloadError as error:
            reason = " ".join(str(error).removeprefix("ERROR:").split())
            if refusal := FFMPEG_HTTP_ERROR.search(self.ffmpeg_log.read_text(errors="replace")):
                reason += f" ({refusal[0]})"
            raise ClipError(judge(reason), reason) from error
        if "requested_downloads" not in video:
            raise ClipError("failed", "the address gave no single video")
        path = Path(video["requested_downloads"][0]["filepath"])
        video_end_s = (video.get("duration") or math.inf) - ROUNDING_S
        _check_length(path, min(clip.end_s, video_end_s) - clip.start_s)
        return path

    @contextmanager
    def _ffmpeg_logging(self) -> Iterator[None]:
        """yt-dlp silences ffmpeg, and tells only its exit code. Its log tells a block apart."""
        self.ffmpeg_log.write_text("")
        escaped = re.sub(r"([\\:'])", r"\\\1", str(self.ffmpeg_log)).replace("%", "%%")
        os.environ["FFREPORT"] = f"file={escaped}:level=24"
        try:
            yield
        finally:
            del os.environ["FFREPORT"]


def _check_length(path: Path, expected_s: float) -> None:
    """ffmpeg reports success even if the stream was cut off."""
    try:
        duration_s = probe(path).duration_s
    except UserError as error:
        raise ClipError("failed", "no readable audio arrived") from error
    if duration_s < expected_s - LENGTH_TOLERANCE_S:
        raise ClipError("failed", f"only {duration_s:.1f} of {expected_s:.1f} s arrived")
