"""A fingerprint of a recording's sound that survives resampling, lossy codecs and cutting.

In each of a few narrow bands, the moments of locally greatest power are anchors. They move with
the sound, so a cut at any sample has the same ones. Each gets a code of 128 bits that says how the
band's fine spectrum changes across it. Quiet moments count as much as loud ones, so a code mostly
describes the noise, which no two recordings share. Coarse levels describe the loud sounds.
"""

import hashlib
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedflow.core.blocks import Blocks, overlapping
from sedflow.datasets.manifest import Recording
from sedflow.io.audio import read_blocks

BANDS_HZ = (0, 1_200, 2_800, 6_000, 16_000, 40_000, 90_000)  # lower edges
TICKS_PER_S = 500  # each band is this many hertz wide, and is sampled this often
FRAME, MARGIN = 100, 10  # ticks: audio is transformed a frame at a time, with a margin each side
OCTAVES_HZ = 31.25 * 2 ** np.arange(14)  # the edges of the bands that levels are measured in
WINDOW = 128  # ticks in each of the two spectra that a code compares; they overlap by half
REACH = 3 * WINDOW // 4  # ticks that a code covers on each side of its anchor
SPACING = 24  # ticks on each side within which an anchor is the greatest
REPEAT_ANCHORS, REPEAT_BITS = 12, 30  # a code this near one of the next few is a repeat
SLOW_HZ, SPEED_UP = 1_000, 16  # audio at a lower rate is treated as if played this much faster
SHORT_S = 2.0  # a shorter recording may have too few anchors, so its samples are digested too

ANCHOR = np.dtype([("code", "<u8", 2), ("tick", "<i4"), ("track", "u1"), ("band", "u1")])


class Soundprint(NamedTuple):
    """A track is a channel or, last, the sum of several."""

    anchors: np.ndarray  # of ANCHOR, by tick
    levels_db: np.ndarray  # (frames, tracks, octaves)
    identity: str  # equal for exact copies; empty for digital silence


def print_name(recording: Recording) -> str:
    """Equal for the same stretch of files with the same content."""
    span = f"-{recording.start_s}-{recording.duration_s}" * (recording.start_s is not None)
    return recording.checksum + span


def ticks_per_s(recording: Recording) -> float:
    return TICKS_PER_S / (SPEED_UP if recording.sample_rate_hz < SLOW_HZ else 1)


def code_distances(anchors: np.ndarray, others: np.ndarray) -> np.ndarray:
    """In bits: 0 to 40 between copies, and about 64 between different sounds."""
    low, high = (np.bitwise_count(anchors["code"][:, i] ^ others["code"][:, i]) for i in (0, 1))
    return low + high


def soundprint(recording: Recording) -> Soundprint:
    """Decodes the recording once, in blocks."""
    read_rate = -(-recording.sample_rate_hz // 25) * 25  # so that a frame is whole samples
    rate = round(read_rate * TICKS_PER_S / ticks_per_s(recording))
    audio: Blocks = read_blocks(recording.audio, read_rate, block_s=10)
    identity = print_name(recording)
    if recording.duration_s < SHORT_S:
        audio = list(audio)
        identity = hashlib.sha256(np.concatenate(audio).tobytes()).hexdigest()
    levels: list[np.ndarray] = []
    values: set[float] = set()  # of the first samples, until two differ

    def samples() -> Iterator[np.ndarray]:
        for block in audio:
            if len(values) < 2:
                values.update((block.min(), block.max()))
            yield block

    def bands() -> Iterator[np.ndarray]:
        for spectra in _spectra(samples(), rate, recording.channels):
            levels.append(_levels_db(spectra, rate))
            yield _narrow_bands(spectra, rate)

    anchors = np.concatenate(list(_anchors(bands())))
    identity = identity if len(values) > 1 else ""
    return Soundprint(anchors[~_repeats(anchors)], np.concatenate(levels), identity)


def _spectra(audio: Blocks, rate: int, channels: int) -> Iterator[np.ndarray]:
    """Batches of (frames, tracks, bins). The frames are rectangular, to be joined again."""
    hop, size = (ticks * rate // TICKS_PER_S for ticks in (FRAME, FRAME + 2 * MARGIN))
    before, after = (np.zeros((channels, n), np.float32).T for n in ((size - hop) // 2, size))
    step = hop * max(1, (1 << 18) // (size * channels))
    np.empty(1 << 24, np.uint8)  # once it has freed this, glibc reuses smaller blocks
    for piece in overlapping(chain([before], audio, [after]), step + size - hop, step):
        if len(piece) >= size:
            frames = sliding_window_view(np.ascontiguousarray(piece.T), size, axis=1)[:, ::hop]
            spectra = np.empty((channels + (channels > 1), frames.shape[1], size // 2 + 1), "c8")
            np.fft.rfft(frames, norm="forward", out=spectra[:channels])  # `norm` keeps float32
            if channels > 1:
                np.sum(spectra[:channels], axis=0, out=spectra[channels])
            yield spectra.swapaxes(0, 1)


def _bin(hz: float) -> int:
    return round(hz * (FRAME + 2 * MARGIN) / TICKS_PER_S)


def _levels_db(spectra: np.ndarray, rate: int) -> np.ndarray:
    """Of the octaves, the last of which may be partial."""
    edges = [_bin(hz) for hz in OCTAVES_HZ if hz < rate / 2]
    octaves = np.split(spectra, edges, axis=-1)[1:]
    power = np.stack([np.vecdot(each, each).real for each in octaves], axis=-1)
    return (10 * np.log10(power + 1e-30)).round().clip(-120, 120).astype(np.int8)


def _narrow_bands(spectra: np.ndarray, rate: int) -> np.ndarray:
    """Each band as a complex signal: (ticks, tracks, bands)."""
    size = FRAME + 2 * MARGIN
    starts = np.array([_bin(hz) for hz in BANDS_HZ if hz + TICKS_PER_S <= rate / 2])
    taper = np.hanning(size + 1)[:size].astype(np.float32)
    signals = np.fft.ifft(spectra[..., starts[:, None] + np.arange(size)] * taper)
    return np.moveaxis(signals[..., MARGIN:-MARGIN], -1, 1).reshape(-1, *signals.shape[1:-1])


def _anchors(bands: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    first = next(bands)
    context, step = REACH + SPACING, 16 * TICKS_PER_S
    silence = np.zeros((context, *first.shape[1:]), first.dtype)
    padded = chain([silence, first], bands, [silence])
    for index, piece in enumerate(overlapping(padded, step + 2 * context, step)):
        if len(piece) > 2 * context:
            anchors = _anchors_in(np.ascontiguousarray(np.moveaxis(piece, 0, -1)), context)
            anchors["tick"] += index * step - context
            yield anchors


def _anchors_in(signals: np.ndarray, context: int) -> np.ndarray:
    """`signals` are (tracks, bands, ticks). The `context` at each end gets no anchors."""
    power = _smooth(signals.real**2 + signals.imag**2, 4, 5)
    is_anchor = _is_peak(power) & (power > 1e-22)
    is_anchor[..., :context] = is_anchor[..., -context:] = False
    tick, track, band = np.nonzero(np.moveaxis(is_anchor, -1, 0))
    even = signals * (1 / np.sqrt(_smooth(power, 11, 11, 11) + 1e-24))
    starts = tick[:, None] + np.array([-REACH, REACH - WINDOW])
    windows = sliding_window_view(even, WINDOW, axis=-1)[track[:, None], band[:, None], starts]
    spectra = np.abs(np.fft.fft(windows * np.hanning(WINDOW).astype(np.float32), norm="forward"))
    change = spectra[:, 1] - spectra[:, 0]  # steady tones, such as hum, cancel here
    anchors = np.empty(len(tick), ANCHOR)
    anchors["code"] = np.packbits(change > np.roll(change, 2, axis=1), axis=1).view("<u8")
    anchors["tick"], anchors["track"], anchors["band"] = tick, track, band
    return anchors


def _repeats(anchors: np.ndarray) -> np.ndarray:
    """Anchors in a sound that repeats exactly, such as a buzz, which other recordings have too."""
    order = np.lexsort((anchors["band"], anchors["track"]))
    ordered = anchors.take(order)
    repeats = np.zeros(len(anchors), bool)
    for gap in range(2, REPEAT_ANCHORS + 1):  # neighbours are alike, as their windows overlap
        first = np.flatnonzero(code_distances(ordered[:-gap], ordered[gap:]) <= REPEAT_BITS)
        repeats[order[first]] = repeats[order[first + gap]] = True
    return repeats


def _smooth(values: np.ndarray, *lengths: int) -> np.ndarray:
    """Moving sums along the last axis, in turn: NumPy is far quicker with up to 11 terms.

    Rows run into each other, but only within their context.
    """
    flat = values.ravel()
    for length in lengths:
        flat = np.convolve(flat, np.ones(length, np.float32), "same")
    return flat.reshape(values.shape)


def _is_peak(values: np.ndarray) -> np.ndarray:
    """Whether each is the greatest within SPACING, and the first of equals."""
    flat = values.ravel()
    greatest, span = np.pad(flat, SPACING), 1
    while shift := min(span, SPACING - span):
        greatest, span = np.maximum(greatest[shift:], greatest[:-shift]), span + shift
    before, after = greatest[: len(flat)], greatest[-len(flat) :]
    return ((flat > before) & (flat >= after)).reshape(values.shape)
