"""Decodes with FFmpeg, through PyAV: what libsndfile cannot read, or would read only in part."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import av
import numpy as np

from sedflow.core.phrases import listed
from sedflow.io.audio.track import (
    AudioError,
    ByteRange,
    RatedBlocks,
    Track,
    check_format,
    check_peak,
    length_notes,
    to_float,
)

MAX_GAPS_S = 3600  # the most silence that stands in for jumps in a file's timestamps

# Only these hold their own sound. A playlist or a concat script would open other files or URLs.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,tta,w64,"
    "wav,wv"
)
_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none", "ignore_length": "1"}
_AAC_FRAME = 2048  # at most; MP4 states where the sound ends within the last one
_BARE_STREAMS = ("mp3", "aac")  # frames that begin with 0xFF, and have no timestamps
_TAGS = (b"ID3", b"TAG", b"APETAGEX")


@dataclass
class _Findings:
    """What decoding brought to light."""

    container: str = ""
    stated_s: float | None = None
    damaged_at_s: list[float] = field(default_factory=list)
    decoded_frames: int = 0


def ffmpeg_track(data: ByteRange) -> Track:
    """Decodes it all once, which is the only sure way to learn its length."""
    findings = _Findings()
    lengths: Counter[int] = Counter()
    channels = set()
    for rate_hz, block in _decode(data, 1 << 16, findings):
        lengths[rate_hz] += len(block)
        channels.add(block.shape[1])
    if not lengths:
        raise AudioError("has a header but no audio. Copy it again, or remove it.")
    if findings.decoded_frames <= 2 * len(findings.damaged_at_s):
        raise _not_audio("much of it cannot be decoded")
    duration_s = sum(length / rate_hz for rate_hz, length in lengths.items())
    length, rate_hz = lengths.total(), max(lengths)
    stated_s = duration_s if findings.stated_s is None else findings.stated_s
    excess = round((duration_s - stated_s) * rate_hz)
    if findings.container == "mov" and 0 < excess < min(_AAC_FRAME, length):
        length, duration_s = length - excess, duration_s - excess / rate_hz
    notes: tuple[str, ...] = ()
    if findings.damaged_at_s:
        times = listed(f"{time:,} s" for time in sorted({int(t) for t in findings.damaged_at_s}))
        notes += (
            f"is damaged or has a gap at {times}. Sound is missing there, and later events "
            "may be timed too early.",
        )
    if abs(stated_s - duration_s) > 2 * _tolerance_s(findings.container):
        notes += length_notes(duration_s, stated_s)
    return Track(rate_hz, max(channels), length, duration_s, _decode, notes)


def intact_duration_s(data: ByteRange) -> float | None:
    """The total of the packets' lengths, without decoding them. None if one is out of place."""
    try:
        with _open(data) as (container, stream):
            is_mp3, total = container.format.name == "mp3", 0
            for packet in container.demux(stream):
                if is_mp3 and packet.size and memoryview(packet)[0] != 0xFF:
                    return None
                total += packet.duration or 0
            return float(total * (stream.time_base or 0))
    except AudioError:
        return None


@contextmanager
def _open(data: ByteRange) -> Iterator[tuple[av.container.InputContainer, av.AudioStream]]:
    data.seek(0)
    try:
        with av.open(data, "r", container_options=_OPTIONS, metadata_errors="ignore") as container:
            streams = [each for each in container.streams.audio if each.codec_context]
            if not streams:
                raise AudioError("has no sound track that can be decoded. Remove it.")
            yield container, streams[0]
    except av.FFmpegError as error:
        raise _not_audio(str(error.strerror)) from error


def _decode(data: ByteRange, samples: int, findings: _Findings | None = None) -> RatedBlocks:
    """Joins the decoder's short frames into blocks."""
    pending: list[np.ndarray] = []
    count, pending_format = 0, (0, 0)
    for rate_hz, frame in _frames(data, findings or _Findings()):
        if pending and (count >= samples or (rate_hz, len(frame)) != pending_format):
            yield pending_format[0], check_peak(np.concatenate(pending, axis=1).T)
            pending, count = [], 0
        pending.append(frame)
        count, pending_format = count + frame.shape[1], (rate_hz, len(frame))
    if pending:
        yield pending_format[0], check_peak(np.concatenate(pending, axis=1).T)


def _frames(data: ByteRange, findings: _Findings) -> RatedBlocks:
    """Frames of (channels, samples) on a player's clock, with silence where it skips."""
    with _open(data) as (container, stream):
        findings.container = container.format.name.partition(",")[0]
        findings.stated_s = _stated_s(container, stream)
        tolerance_s = _tolerance_s(findings.container)
        due_s, done_s, filled_s = (container.start_time or 0) / av.time_base, 0.0, 0.0
        follows_damage = False
        for frame in _decoded(container, stream):
            if frame is None:
                follows_damage = True
                continue
            rate_hz, channels = frame.sample_rate, frame.layout.nb_channels
            check_format(rate_hz, channels)
            gap_s = 0 if frame.time is None else frame.time - due_s
            if done_s:
                is_damaged = follows_damage or gap_s > tolerance_s
            else:  # a bare stream may begin in the middle of a frame
                is_damaged = follows_damage and findings.container not in _BARE_STREAMS
            if is_damaged:
                findings.damaged_at_s.append(done_s)
            is_late_in_video = gap_s > tolerance_s and len(container.streams) > 1
            if (is_damaged or is_late_in_video) and 0 < gap_s <= MAX_GAPS_S - filled_s:
                for rest in range(round(gap_s * rate_hz), 0, -4096):
                    yield rate_hz, np.zeros((channels, min(rest, 4096)), np.float32)
                done_s += gap_s
                filled_s += gap_s
            yield rate_hz, _planes(frame)
            findings.decoded_frames += 1
            due_s += gap_s + frame.samples / rate_hz
            done_s += frame.samples / rate_hz
            follows_damage = False


def _decoded(
    container: av.container.InputContainer, stream: av.AudioStream
) -> Iterator[av.AudioFrame | None]:
    """The frames, with None wherever there are bytes that are neither sound nor a tag."""
    is_bare_stream = container.format.name in _BARE_STREAMS
    if container.format.name == "flac":
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    try:
        for packet in container.demux(stream):
            start = bytes(memoryview(packet)[:8]) if is_bare_stream and packet.size else b"\xff"
            try:
                frames = stream.codec_context.decode(packet)
            except av.FFmpegError:
                frames = None
            if (frames is None or start[0] != 0xFF) and not start.startswith(_TAGS):
                yield None
            yield from (frame for frame in frames or () if frame.samples)
    except av.InvalidDataError:
        yield None


def _planes(frame: av.AudioFrame) -> np.ndarray:
    samples = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = samples.reshape(frame.samples, -1).T
    return samples if samples.dtype == np.float32 else to_float(samples)


def _tolerance_s(container: str) -> float:
    """How far off a timestamp may be in an undamaged file, as encoders round and pad."""
    return 1e-6 if container == "flac" else 0.1


def _stated_s(container: av.container.InputContainer, stream: av.AudioStream) -> float | None:
    if container.format.name in (*_BARE_STREAMS, "amr"):  # FFmpeg guesses from the bit rate
        return None
    if len(container.streams) > 1 and "mov" not in container.format.name:
        return None  # the length stated is that of the longest stream
    if stream.duration and stream.time_base:
        late_s = (stream.start_time or 0) * stream.time_base - (container.start_time or 0) / 1e6
        return float(stream.duration * stream.time_base + late_s)
    return container.duration / av.time_base if container.duration else None


def _not_audio(cause: str) -> AudioError:
    return AudioError(
        f"is not audio, is damaged, or is in a format that FFmpeg cannot decode ({cause}). "
        "Copy it again, convert it to WAV with its recorder's software, or remove it."
    )
