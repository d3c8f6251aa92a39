"""Small audio files of many formats, and checks of what is read from them."""

from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from sedflow.core.errors import UserError
from sedflow.io.audio import notes_on, probe, read_audio

RATE = 16000
FORMATS = {
    "16-bit": ("a.wav", "WAV", "PCM_16"),
    "24-bit": ("a.wav", "WAV", "PCM_24"),
    "extensible": ("a.wav", "WAVEX", "PCM_24"),
    "8-bit": ("a.wav", "WAV", "PCM_U8"),
    "32-bit": ("a.wav", "WAV", "PCM_32"),
    "float": ("a.wav", "WAV", "FLOAT"),
    "adpcm": ("a.wav", "WAV", "IMA_ADPCM"),
    "rf64": ("a.wav", "RF64", "PCM_24"),
    "aiff": ("a.aiff", "AIFF", "PCM_16"),
    "w64": ("a.w64", "W64", "PCM_16"),
    "caf": ("a.caf", "CAF", "PCM_16"),
    "au": ("a.au", "AU", "PCM_16"),
    "aifc": ("a.aifc", "AIFF", "FLOAT"),
    "mu-law": ("a.wav", "WAV", "ULAW"),
    "flac": ("a.flac", "FLAC", "PCM_24"),
    "vorbis": ("a.ogg", "OGG", "VORBIS"),
    "opus": ("a.opus", "OGG", "OPUS"),
    "mp3": ("a.mp3", "MP3", "MPEG_LAYER_III"),
}


def noise(seconds=3.0, channels=2):
    shape = (round(seconds * RATE), channels)
    return np.random.default_rng(0).uniform(-0.9, 0.9, shape).astype(np.float32)


def save(folder, kind, audio=None, rate=RATE):
    name, container, subtype = FORMATS[kind]
    audio = noise() if audio is None else audio
    soundfile.write(folder / name, audio, rate, subtype, format=container)
    return folder / name


def overwrite(path, offset, replacement):
    data = bytearray(path.read_bytes())
    data[offset : offset + len(replacement)] = replacement
    path.write_bytes(data)


def assert_refused(path, cause):
    for read in (probe, lambda path: read_audio(path, RATE)):
        with pytest.raises(UserError) as error:
            read(path)
        assert cause in str(error.value).partition(str(path))[2]


def read_all(path):
    """The samples at the file's own rate, and its notes. `probe` must agree on the length."""
    duration_s, rate, channels = probe(path)
    audio = read_audio(path, rate)
    assert audio.shape == (round(duration_s * rate), channels)
    return audio, " ".join(notes_on(path))


def beep(seconds, onset_s, rate=RATE, channels=1):
    """Faint noise, with a loud tone from `onset_s` for a quarter of a second."""
    times = np.arange(round(seconds * rate)) / rate
    sound = 0.5 * np.sin(2 * np.pi * 700 * times) * (abs(times - onset_s - 0.125) < 0.125)
    sound += np.random.default_rng(0).normal(0, 0.01, len(times))
    return np.repeat(sound[:, None], channels, axis=1).astype(np.float32)


def beep_onsets_s(path):
    loud = np.flatnonzero(abs(read_audio(path, RATE, mono=True)) > 0.25) / RATE
    return list(loud[np.diff(loud, prepend=-1) > 0.3])


def encode(path, audio, codec, rate=RATE, video=False, delay_s=0, bit_rate=None, **options):
    """Written by FFmpeg, in the container that the suffix names. `audio` may be None."""
    with av.open(path, "w", options=options) as container:
        if video:
            pictures = container.add_stream("mpeg4", 1, width=16, height=16)
        if audio is not None:
            layout = ("mono", "stereo")[audio.shape[1] - 1]
            sound = container.add_stream(codec, rate, layout=layout)
            sound.bit_rate = bit_rate or 64000
            frame = av.AudioFrame.from_ndarray(audio.T.copy(), "fltp", layout)
            frame.rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(delay_s * rate)
            container.mux(sound.encode(frame) + sound.encode())
        if video:
            container.mux(pictures.encode(av.VideoFrame(16, 16, "yuv420p")) + pictures.encode())
    return path
