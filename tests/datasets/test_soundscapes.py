from collections import defaultdict
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile

from sedflow.core.errors import UserError
from sedflow.datasets.manifest import Manifest
from sedflow.datasets.settings import Soundscapes
from sedflow.datasets.soundscapes.clips import active_spans, make_pools
from sedflow.datasets.soundscapes.generate import generate_soundscapes, soundscape_manifest
from sedflow.datasets.soundscapes.space import Room
from sedflow.datasets.splits import Split
from sedflow.io.files import checksum

RATE = 8000
SMALL = {"strong": 8, "test": 2, "length_s": 3, "sample_rate_hz": RATE, "events_per_minute": 60}
PITCHES = {"low": range(300, 1300, 100), "high": range(2000, 3000, 100)}


@pytest.fixture(autouse=True)
def in_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def generate(name="made", threads=1, **settings):
    Path(name).mkdir()
    generate_soundscapes(Soundscapes(**SMALL | settings), threads, Path(name))
    soundscape_manifest(Path(name), Path(f"{name}-manifest"))
    return Manifest.load(Path(f"{name}-manifest"))


def tone(hz, seconds):
    return 0.5 * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE)


def silence(seconds):
    return np.zeros(round(seconds * RATE))


@pytest.fixture
def clips():
    """Two takes of each source, which its pitch gives away in a mix."""
    for label, pitches in PITCHES.items():
        Path("clips", label).mkdir(parents=True)
        for hz in pitches:
            for take, length_s in (("A", 0.3), ("B", 0.4)):
                sound = [silence(0.5), tone(hz, length_s), silence(0.6), tone(hz, 0.2), silence(1)]
                soundfile.write(f"clips/{label}/{hz}-{take}.wav", np.concatenate(sound), RATE)
    return {"clips": "clips", "source_pattern": r"(\d+)-", "snr_db": (40, 40)}


def sofa(responses, delays=(0, 0)):
    with h5py.File("room.sofa", "w") as file:
        file.update({"Data.IR": responses, "Data.SamplingRate": [RATE], "Data.Delay": [delays]})
    return Path("room.sofa")


def clicks(*delays):
    return np.eye(1000)[list(delays)][None]


def test_the_manifest_describes_the_files_and_calls_them_synthetic():
    manifest = generate(tagged=3, unlabelled=2)
    counts = {part: len(manifest.part(part)) for part in ("strong", "tagged", "unlabelled", "test")}
    assert counts == {"strong": 8, "tagged": 3, "unlabelled": 2, "test": 2}
    assert (manifest.folds, len(manifest.events), len(manifest.tags)) == ([1, 2, 3, 4], 10, 3)
    assert len(manifest.classes) == 6
    assert "synthetic" in manifest.notes[0]
    for each in manifest.recordings:
        audio, rate = soundfile.read(each.path)
        assert (audio.shape, rate, checksum(Path(each.path))) == ((24000, 2), RATE, each.checksum)
        assert np.abs(audio).max() < 1
        assert not np.array_equal(*audio.T)


def test_audio_depends_on_the_seed_but_not_on_threads_or_other_parts():
    first, again, other = (
        {each.checksum for each in manifest.part("strong")}
        for manifest in (generate("a"), generate("b", 2, tagged=2), generate("c", seed=1))
    )
    assert first == again
    assert len(first | other) == 16


@pytest.mark.parametrize("in_room", [False, True])
def test_labels_match_the_sound_to_ten_milliseconds(clips, in_room):
    manifest = generate(**clips, rooms=sofa(clicks(800, 803)) if in_room else None)
    assert sum(map(len, manifest.events.values())) > 15
    for each in manifest.recordings:
        frames = soundfile.read(each.path)[0].reshape(-1, 80 * 2)
        level, starts = np.sqrt(np.square(frames).mean(axis=1)), np.arange(300) / 100
        inside, near = np.zeros((2, 300), bool)
        for onset, offset, *_ in manifest.events[each.name]:
            inside |= (starts >= onset) & (starts + 0.01 <= offset)
            near |= (starts + 0.01 > onset) & (starts < offset + 0.001)
        if inside.any():
            assert level[inside].min() > 10 * level[~near].max()


@pytest.mark.parametrize("offset", [0, 0.4])
def test_events_have_the_level_asked_for(clips, offset):
    for path in Path("clips").rglob("*.wav"):
        soundfile.write(path, soundfile.read(path)[0] + offset, RATE)
    manifest = generate(**clips | {"snr_db": (20, 20), "length_s": 1, "strong": 40})
    levels = []
    for each in manifest.recordings:
        if len(events := manifest.events[each.name]) == 1:
            audio = soundfile.read(each.path)[0]
            span = np.s_[round(events[0].onset * RATE) : round(events[0].offset * RATE)]
            event, rest = (x.var(axis=0).sum() for x in (audio[span], np.delete(audio, span, 0)))
            levels.append(10 * np.log10(event / rest))
    assert np.median(levels) == pytest.approx(20, abs=1)


def test_no_source_is_heard_on_both_sides_of_any_split(clips):
    manifest = generate(**clips, strong=16, tagged=8, unlabelled=8, test=8)
    sources = np.array([*PITCHES["low"], *PITCHES["high"]])

    def heard(recordings):
        found = set()
        for each in recordings:
            frames = soundfile.read(each.path)[0].sum(axis=1).reshape(-1, 800) * np.hanning(800)
            spectra = np.abs(np.fft.rfft(frames))
            peaks = spectra[:, sources // 10] > 0.5 * spectra.max()
            if spectra.max() > 1000 * np.median(spectra):
                found |= set(sources[peaks.any(axis=0)].tolist())
        assert found
        return found

    assert not heard(manifest.part("test")) & heard(Split().allowed(manifest))
    for fold in manifest.folds:
        training, stopping = map(heard, Split(fold=fold).divide(manifest, seed=0))
        tested = heard(each for each in manifest.part("strong") if each.fold == fold)
        assert not training & stopping
        assert not (training | stopping) & tested


def test_clips_are_split_at_long_silences_only():
    pieces = [silence(1), tone(500, 0.2), silence(0.2), tone(500, 0.1), silence(0.5)]
    pieces += [tone(500, 0.3), silence(0.5), 0.1 * tone(500, 0.2)]
    spans = active_spans(np.concatenate(pieces), RATE, range_db=25, max_gap_s=0.25)
    assert (np.array(spans) / RATE).tolist() == [[1.0, 1.5], [2.0, 2.3]]


def test_a_background_class_is_heard_throughout_and_never_labelled(clips):
    manifest = generate(**clips | {"snr_db": (-20, -20)}, background_classes=["low"])
    assert manifest.classes == ["high"]
    spectrum = np.abs(np.fft.rfft(soundfile.read(manifest.recordings[0].path)[0][:, 0]))
    assert 300 <= spectrum.argmax() / 3 <= 1210


def test_a_background_is_heard_though_its_clips_pause_for_longer_than_a_recording(clips):
    Path("clips/drone").mkdir()
    for hz in range(3000, 3500, 100):
        sound = [tone(hz, 0.2), silence(5), tone(hz, 0.2)]
        soundfile.write(f"clips/drone/{hz}-A.wav", np.concatenate(sound), RATE)
    manifest = generate(**clips | {"snr_db": (0, 0)}, length_s=1, background_classes=["drone"])
    for each in manifest.recordings:
        tenths = soundfile.read(each.path)[0].reshape(10, -1, 2)
        assert tenths.std(axis=1).min() > 1e-4


def test_bad_clips_are_named(clips):
    with pytest.raises(UserError, match=r"10 source\(s\), but needs 11"):
        generate("a", **clips, folds=10, strong=10)
    with pytest.raises(UserError, match="finds no source"):
        generate("b", **clips | {"source_pattern": "take"})
    soundfile.write("clips/low/mute.wav", silence(1), RATE)
    soundfile.write("clips/stray.wav", tone(500, 1), RATE)
    with pytest.raises(UserError, match=r"(?s)'rain' is not.*mute.wav is silent.*stray.wav has no"):
        generate("c", **clips, background_classes=["rain"])


def test_a_room_keeps_the_delay_between_the_ears_but_not_the_time_of_flight():
    room = Room(sofa(clicks(500, 502), delays=(7, 10)), RATE)
    heard = room.place(np.ones(1, np.float32), np.random.default_rng(0))
    assert heard.argmax(axis=1).tolist() == [0, 5]


@pytest.mark.parametrize("responses", [clicks(1), 0 * clicks(1, 2), np.nan * clicks(1, 2), None])
def test_other_files_than_binaural_responses_are_refused(responses):
    Path("room.sofa").write_text("hello") if responses is None else sofa(responses)
    with pytest.raises(UserError, match=r"room\.sofa.*two ears"):
        Room(Path("room.sofa"), RATE)


def test_real_clips_of_one_source_share_a_pool(shared_data):
    backgrounds = ("rain", "fire_crackling")
    settings = Soundscapes(
        clips=shared_data / "soundbank", background_classes=backgrounds, source_pattern=r"-(\d+)-"
    )
    training, test = make_pools(settings.clips, settings)
    pools_of = defaultdict(set)
    for pool in [*training, test]:
        assert (len(pool.sounds.classes), len(pool.sounds.scenes)) == (6, 2)
        for clips in [*pool.sounds.by_label.values(), *pool.sounds.scenes]:
            for clip in clips:
                pools_of[clip.filename.split("-")[1]].add(pool.group)
    assert {len(pools) for pools in pools_of.values()} == {1}
