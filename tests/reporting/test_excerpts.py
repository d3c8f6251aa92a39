import base64
import io
import tracemalloc

import numpy as np
import pytest
import soundfile
from PIL import Image
from support.scored import events

from sedflow.datasets.manifest import Recording
from sedflow.reporting.excerpts import Judged, best_and_worst, make_media


def saved(path, samples, rate):
    soundfile.write(path, samples, rate)
    return Recording("test", path.name, str(path), "", len(samples) / rate, rate, 1)


def unpacked(url):
    return io.BytesIO(base64.b64decode(url.partition(",")[2]))


def test_best_and_worst_are_found_within_a_recording(tmp_path):
    recording = saved(tmp_path / "a.wav", np.zeros(45 * 1000), 1000)
    reference = events((8, 14, "dog"), (41, 44, "cat"))
    detected = events((8, 14, "dog"), (18, 19, "dog"), (41, 44, "dog"))
    best, worst = best_and_worst([Judged("home", recording, reference, detected)])
    assert [each.window[1:] for each in best] == [(10, 4, 1), (0, 2, 0)]
    assert [each.window[1:] for each in worst] == [(40, 0, 6)]
    assert worst[0].window.length_s == 5
    assert worst[0].lanes == [("cat", reference[1:], []), ("dog", [], detected[2:])]


def test_different_recordings_come_first(tmp_path):
    one, two = (saved(tmp_path / f"{name}.wav", np.zeros(40 * 1000), 1000) for name in "ab")
    missed = [Judged("d", one, events((0, 40, "x")), []), Judged("d", two, events((0, 1, "x")), [])]
    best, worst = best_and_worst(missed)
    assert not best
    assert [each.window.judged.recording for each in worst] == [one, two, one]


@pytest.mark.parametrize(("suffix", "rate"), [("wav", 192_000), ("flac", 44_100), ("mp3", 16_000)])
def test_a_tone_is_seen_and_heard_at_its_time_and_pitch(tmp_path, suffix, rate):
    times = np.arange(12 * rate) / rate
    tone = 0.01 * np.sin(2 * np.pi * 4000 * times) * (abs(times - 9.5) < 0.1)
    media = make_media(saved(tmp_path / f"a.{suffix}", np.c_[tone, tone], rate), 7, 5)

    picture = np.asarray(Image.open(unpacked(media.spectrogram)), float)
    rows, columns = np.nonzero(picture == picture.max())
    assert columns.mean() / picture.shape[1] == pytest.approx(0.5, abs=0.01)
    height = 100 * (1 - (rows.mean() + 0.5) / len(picture))
    assert height == pytest.approx(dict(media.frequencies)[4000], abs=1.5)
    sound, played = soundfile.read(unpacked(media.sound))
    assert np.flatnonzero(abs(sound) > 0.4).mean() / played == pytest.approx(2.5, abs=0.03)
    assert abs(np.fft.rfft(sound)).argmax() * played / len(sound) == pytest.approx(4000, abs=5)


@pytest.mark.parametrize(("samples", "rate"), [(1, 44_100), (1000, 100), (80_000, 8000)])
def test_silence_of_any_length_gives_a_dark_picture(tmp_path, samples, rate):
    media = make_media(saved(tmp_path / "a.wav", np.zeros(samples), rate), 0, samples / rate)
    assert not np.asarray(Image.open(unpacked(media.spectrogram))).any()


def test_only_the_excerpt_of_a_long_recording_is_read(tmp_path):
    recording = saved(tmp_path / "a.wav", np.zeros(3600 * 4000, np.int16), 4000)
    tracemalloc.start()
    make_media(recording, 3590, 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "a.wav").stat().st_size / 3
