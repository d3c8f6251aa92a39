"""The real yt-dlp and ffmpeg, against loopback."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yt_dlp
from support import desed_miniature as mini
from support.miniature import synthesise, wav
from support.server import closed_port

from sedflow.core.errors import UserError
from sedflow.datasets.corpora import youtube
from sedflow.datasets.corpora.layout import clips_folder
from sedflow.datasets.corpora.settings import Desed, YouTube
from sedflow.datasets.corpora.video import Fetcher, VideoClip, judge
from sedflow.io.files import read_json
from sedflow.plan.corpora import manifest_job

# The first of five shards: two validation clips, then a tagged, and two unlabelled ones.
FIRST, GONE, TAGGED, ALSO_GONE, LAST = (
    *list(mini.VALIDATION)[::5],
    next(iter(mini.WEAK)),
    *list(mini.UNLABELLED)[::5],
)


@pytest.fixture
def fetch(server):
    defaults = mini.serve_desed(server)["datasets"]["desed"]["youtube"]
    for name, content in mini.files().items():
        Path(name).write_bytes(content)

    def fetch(**changes):
        settings = YouTube(**defaults | changes)
        youtube.fetch_clips(Path(), settings, 0, 5, Path("progress"), Path("output"))
        clips = {path.name: path for path in clips_folder(settings.video_url).rglob("*.wav")}
        return clips, read_json(Path("output/missing.json"))

    return fetch


def test_a_clip_is_exactly_its_span_and_is_fetched_once(server, fetch):
    clips, missing = fetch()
    assert set(clips) == {FIRST, TAGGED, LAST}
    assert set(missing) == {GONE, ALSO_GONE}
    video, rate = soundfile.read(io.BytesIO(server.files[mini.video_of(FIRST)]))
    expected = video[mini.START_S * rate : mini.END_S * rate]
    np.testing.assert_array_equal(soundfile.read(clips[FIRST])[0], expected)

    server.requests.clear()
    assert fetch() == (clips, missing)
    assert not server.requests

    server.files[mini.video_of(GONE)] = server.files[mini.video_of(FIRST)]
    assert set(fetch(attempt=2)[1]) == {ALSO_GONE}
    assert {name for name, _ in server.requests} == set(map(mini.video_of, (GONE, ALSO_GONE)))


@pytest.mark.parametrize(("suffix", "codec"), [("webm", "libopus"), ("m4a", "aac")])
def test_the_cut_is_exact_in_youtubes_own_formats(server, suffix, codec):
    Path("in.wav").write_bytes(wav(synthesise([(15, 16, "tone")], ["tone"], 25, 1, seed=0)))
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", "in.wav", "-c:a", codec, f"v.{suffix}"], check=True
    )
    server.files[f"v.{suffix}"] = Path(f"v.{suffix}").read_bytes()
    path = Fetcher(f"{server.url}/{{id}}.{suffix}", None, Path("scratch")).fetch(
        VideoClip("v", 12, 22)
    )
    audio, rate = soundfile.read(path)
    assert (rate, len(audio) / rate) == (44_100, pytest.approx(10, abs=0.02))
    assert np.argmax(np.abs(audio) > 0.05) / rate == pytest.approx(3, abs=0.02)


def test_a_block_stops_the_job_and_marks_nothing(server, fetch):
    server.faults[mini.video_of(TAGGED)] = [429]
    with pytest.raises(UserError, match="blocking this machine"):
        fetch(skip_failures=True)
    assert not list(Path().rglob("*.gone"))
    server.requests.clear()
    assert TAGGED in fetch()[0]
    assert not server.starts(mini.video_of(FIRST))


@pytest.mark.parametrize("status", [403, 429])
def test_a_block_of_the_media_alone_stops_the_job_too(server, fetch, status):
    server.faults[mini.video_of(TAGGED)] = [429]
    with pytest.raises(UserError):
        fetch()
    server.media_faults = dict.fromkeys(server.files, status)
    with pytest.raises(UserError, match=f"blocking this machine.*{status}|arrived before"):
        fetch(skip_failures=True)
    assert not list(Path().rglob("*.gone"))
    server.media_faults.clear()
    assert set(fetch()[1]) == {GONE, ALSO_GONE}


def test_a_failure_is_tried_again_and_listed_but_never_taken_for_gone(server, fetch, monkeypatch):
    server.faults[mini.video_of(FIRST)] = [503]
    server.faults[mini.video_of(TAGGED)] = [503] * 100
    clips, missing = fetch()
    assert FIRST in clips
    assert "503" in missing[TAGGED]

    monkeypatch.setattr(youtube, "FAILURES_ALLOWED", 0)
    with pytest.raises(UserError, match=f"1 of the clips failed.*\n  {TAGGED}.*503"):
        fetch()
    assert "503" in fetch(skip_failures=True)[1][TAGGED]
    server.faults.clear()
    assert set(fetch()[1]) == {GONE, ALSO_GONE}


def test_a_resumed_run_gets_past_the_clips_that_stopped_it(server, fetch, monkeypatch):
    monkeypatch.setattr(youtube, "ERRORS_BEFORE_CHECK", 2)
    for clip in (FIRST, GONE):
        server.faults[mini.video_of(clip)] = [503] * 100
    with pytest.raises(UserError, match="2 of the clips failed"):
        fetch()
    clips, missing = fetch()
    assert (set(clips), set(missing)) == ({TAGGED, LAST}, {FIRST, GONE, ALSO_GONE})


def test_a_stream_that_is_cut_off_gives_no_short_clip(server, fetch):
    server.faults[mini.video_of(FIRST)] = ["cut"] * 1000
    clips, missing = fetch(skip_failures=True)
    assert "of 3.0 s arrived" in missing[FIRST]
    assert FIRST not in clips


def test_a_long_run_of_gone_videos_is_a_block(server, fetch, monkeypatch):
    monkeypatch.setattr(youtube, "MAX_UNCHECKED_ERRORS", 5)
    server.files.clear()
    with pytest.raises(UserError, match="first 5 videos all seem gone"):
        fetch()
    assert not list(Path().rglob("*.gone"))


def test_with_no_network_it_stops_early_and_names_the_cure(fetch):
    with closed_port() as url, pytest.raises(UserError, match=r"(?s)5 of the clips.*set `clips`"):
        fetch(video_url=f"{url}/{{id}}")
    assert not list(Path().rglob("*.gone"))


def test_pauses_before_each_video_and_leaves_the_cookies_alone(server, fetch, monkeypatch):
    pauses = []
    monkeypatch.setattr(youtube.time, "sleep", pauses.append)
    server.files.clear()
    Path("cookies.txt").write_text("# Netscape HTTP Cookie File\n")
    fetch(pause_s=7, cookies="cookies.txt")
    assert pauses.count(7) == 5
    assert Path("cookies.txt").read_text() == "# Netscape HTTP Cookie File\n"
    with pytest.raises(UserError, match=r"weak\.tsv is not a cookies\.txt"):
        fetch(cookies="weak.tsv", attempt=2)


def test_a_missing_tool_is_named(fetch, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UserError, match="ffmpeg is not on the PATH"):
        fetch()
    monkeypatch.setitem(sys.modules, "yt_dlp", None)
    with pytest.raises(UserError, match="yt-dlp is not installed"):
        fetch()


def test_the_shards_make_a_whole_manifest(server, build):
    manifest = build(Desed(**mini.serve_desed(server)["datasets"]["desed"]))
    assert manifest.missing == mini.GONE
    assert [len(manifest.part(p)) for p in ("validation", "tagged", "unlabelled")] == [8, 5, 5]
    (listing,) = Path("results/downloads").glob("missing-*.tsv")
    assert listing.read_text().count("HTTP Error 404: Not Found (") == 3


def test_the_pace_is_no_part_of_a_jobs_identity():
    usual = manifest_job(Desed()).slot
    assert manifest_job(Desed(youtube={"pause_s": 30, "cookies": "a.txt"})).slot == usual
    assert manifest_job(Desed(youtube={"attempt": 2})).slot != usual


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ("Video unavailable", "gone"),
        ("Private video. Sign in if you've been granted access to this video", "gone"),
        ("This video has been removed for violating YouTube's Terms of Service", "gone"),
        ("Sign in to confirm your age. This video may be inappropriate for some users.", "gone"),
        ("Video unavailable. This content isn't available, try again later.", "blocked"),
        ("Video unavailable. This content isn\u2019t available.", "blocked"),
        ("Sign in to confirm you\u2019re not a bot.", "blocked"),
        ("unable to download video data: HTTP Error 403: Forbidden", "failed"),
        ("Requested format is not available. Use --list-formats for a list", "gone"),
        ("Please sign in. Use --cookies-from-browser or --cookies", "gone"),
        ("This video is DRM protected", "gone"),
        ("This video requires payment to watch", "gone"),
        ("All player responses are invalid. Your IP is likely being blocked by Youtube", "blocked"),
        ("ffmpeg exited with code 8 (HTTP error 429 Too Many Requests)", "blocked"),
    ],
)
def test_youtubes_messages_are_told_apart(message, verdict):
    assert judge(f"[youtube] abcdefghijk: {message}") == verdict


@pytest.mark.parametrize(
    "text",
    [
        "This video is DRM protected",
        "Your IP is likely being blocked",
        "Requested format is not available",
        "has been rate-limited",
        "requiring a captcha",
        "No video formats found",
    ],
)
def test_yt_dlp_still_words_its_errors_as_we_expect(text):
    package = Path(yt_dlp.__file__).parent
    sources = [package / "YoutubeDL.py", *package.glob("extractor/youtube/*.py")]
    assert any(text in source.read_text(encoding="utf-8") for source in sources)
    assert judge(text) != "failed"


def test_a_clips_name_gives_its_video_and_span():
    assert VideoClip.named("Y-0A1_JR5f34_16.000_26.500.wav") == ("-0A1_JR5f34", 16, 26.5)
    assert VideoClip.named("Y_o0FgM_TU__120_130.wav") == ("Y_o0FgM_TU_", 120, 130)
    with pytest.raises(UserError, match="not named"):
        VideoClip.named("../../abcde_0_10.wav")
