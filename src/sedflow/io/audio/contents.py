"""Finds the sound that a file really holds, and a decoder that reads all of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from itertools import pairwise
from typing import NamedTuple

import soundfile

from sedflow.io.audio import sndfile
from sedflow.io.audio.chunks import MAX_PADDING_BYTES, SoundExtent, find_extent, starts_file
from sedflow.io.audio.track import AudioError, ByteRange, Track, check_format, length_notes

# How a file begins, for the formats whose decoders stop at the end of the first of several.
_SIGNATURES = (
    re.compile(rb"OggS\0\x02\0{8}"),
    re.compile(rb"fLaC[\0\x80]\0\0\x22"),
    re.compile(rb"\0\0\0[\x10-\x40]ftyp"),
)
# What a writer leaves for the size when it cannot go back to fill it in.
_UNKNOWN_SIZES = (range(0x7FFF_0000, 0x8000_0001), [0xFFFF_FFFE, 0xFFFF_FFFF], range(2**62, 2**64))
_SCAN_BYTES = 1 << 20
_MIN_PART_BYTES = 200  # Ogg repeats its signature sooner than this for streams that play together
_CODEC_PADDING = 3000  # the most samples that MP3 or Ogg adds to a recording


class Part(NamedTuple):
    """One of the recordings that were joined into a file. Most files have one."""

    start: int
    end: int
    track: Track


def find_parts(data: ByteRange) -> list[Part]:
    parts: list[Part] = []
    for start, end in pairwise([0, *_later_starts(data), data.size]):
        while start < end:
            track, size = _first_track(data.part(start, end))
            check_format(track.rate_hz, track.channels)
            parts.append(Part(start, start + size, track))
            start += size
    if not any(part.track.length for part in parts):
        raise AudioError("has a header but no audio. Copy it again, or remove it.")
    return parts


def _later_starts(data: ByteRange) -> Iterator[int]:
    head, previous = data.read_at(0, 16), 0
    for signature in (each for each in _SIGNATURES if each.match(head)):
        for offset in range(0, data.size, _SCAN_BYTES):
            for match in signature.finditer(data.read_at(offset, _SCAN_BYTES + len(head))):
                if offset + match.start() >= previous + _MIN_PART_BYTES:
                    yield offset + match.start()
                previous = offset + match.start()


def _first_track(data: ByteRange) -> tuple[Track, int]:
    """The track that `data` begins with, and how many of the bytes belong to it."""
    extent = find_extent(data)
    if extent is None:
        return _streamed_track(data), data.size
    start, stated_end, end, metadata_end = extent
    size = metadata_end if starts_file(data, metadata_end) else data.size
    track = _chunked_track(data.part(0, size), extent)
    if stated_end != end and any(stated_end - start in sizes for sizes in _UNKNOWN_SIZES):
        note = f"holds {track.duration_s:,.3f} s of audio, but its header gives no length."
        track = replace(track, notes=(f"{note} What it holds is read.",))
    elif stated_end != end > start:
        stated_s = track.duration_s * (stated_end - start) / (end - start)
        track = replace(track, notes=length_notes(track.duration_s, stated_s))
    elif (unread := size - metadata_end) > MAX_PADDING_BYTES:
        track = replace(track, notes=(f"ends with {unread:,} bytes that are not read as audio.",))
    return track, size


def _chunked_track(data: ByteRange, extent: SoundExtent) -> Track:
    with suppress(soundfile.LibsndfileError), sndfile.open_sound(data) as sound:
        if sound.subtype in sndfile.SAMPLE_BYTES:
            return sndfile.raw_track(sound, data.file.tell() - data.start, extent.end)
        if extent.end == extent.stated_end and not sound.subtype.startswith("MPEG"):
            return sndfile.whole_track(sound, sound.frames)
    # FFmpeg is told to read WAV to the end, so metadata is hidden. CAF may keep its index there.
    end = data.size if data.read_at(0, 4) == b"caff" else extent.end
    track = _ffmpeg_track(data.part(0, end))
    return replace(track, decode=lambda data, samples: track.decode(data.part(0, end), samples))


def _streamed_track(data: ByteRange) -> Track:
    with suppress(soundfile.LibsndfileError), sndfile.open_sound(data) as sound:
        if sound.format in ("OGG", "MP3"):
            return _lossy_track(data, sound, data.file.tell() - data.start)
        if sound.format == "FLAC":
            is_whole = sndfile.flac_ends_as_stated(data, sound.frames)
        else:  # WAV gets here if a tag precedes it, which FFmpeg skips
            is_whole = sound.format not in ("WAV", "WAVEX")
        if is_whole:
            return sndfile.whole_track(sound, sound.frames)
    return _ffmpeg_track(data)


def _lossy_track(data: ByteRange, sound: soundfile.SoundFile, start: int) -> Track:
    """libsndfile is used if it gives as much sound as FFmpeg finds packets for."""
    _require_pyav()
    from sedflow.io.audio.ffmpeg import intact_duration_s

    packets_s = intact_duration_s(data)
    length = packets_s and sndfile.decodable_length(data)
    if packets_s and length and abs(packets_s * sound.samplerate - length) <= _CODEC_PADDING:
        track = sndfile.whole_track(sound, int(length))
    else:
        track = _ffmpeg_track(data)
    notes = track.notes
    if "reports a hole" in sound.extra_info:  # libsndfile logs what it finds at an Ogg's ends
        notes += ("is damaged at its start, so its events may be timed too early.",)
    if re.search("lacks an end-of-stream|Junk after the last page", sound.extra_info):
        notes += (
            f"has no proper end after {track.duration_s:,.3f} s. It may have been cut short.",
        )
    # Without this tag in its first frame, the length of an MP3 is libsndfile's guess.
    is_tagged = re.search(b"Xing|Info", data.read_at(max(0, start - 4096), min(start, 4096)))
    if sound.format == "MP3" and is_tagged and abs(track.length - sound.frames) > _CODEC_PADDING:
        notes += length_notes(track.duration_s, sound.frames / sound.samplerate)
    return replace(track, notes=notes)


def _ffmpeg_track(data: ByteRange) -> Track:
    _require_pyav()
    from sedflow.io.audio.ffmpeg import ffmpeg_track

    return ffmpeg_track(data)


def _require_pyav() -> None:
    """The light install lacks it. Alone, libsndfile may stop early in an MP3 and not say so."""
    if not find_spec("av"):
        raise AudioError(
            "is in a format that needs PyAV, such as MP3, Ogg or M4A, or else is damaged. "
            "Install PyAV with `pip install av`."
        )
