"""Groups and shared sound stay on one side of every split. Only the last test has real audio."""

import shutil
from itertools import combinations
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr
from support.folders import dogs, table, tag_table

from sedflow.datasets.folder import candidates, copies
from sedflow.datasets.folder.findings import describe
from sedflow.datasets.folder.survey import survey
from sedflow.datasets.groups import plain_group
from sedflow.datasets.index import index_audio
from sedflow.datasets.settings import Folder
from sedflow.datasets.splits import Split

AUDIO, RATE = Path("audio"), 16_000


@pytest.fixture(autouse=True)
def in_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def noise(seed, seconds, rate=RATE, level=0.01):
    return np.random.default_rng(seed).normal(0, level, round(seconds * rate))


def call(rate, low_hz, high_hz, seconds):
    time = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * time * (low_hz + (high_hz - low_hz) * time / (2 * seconds))
    return 0.3 * np.sin(phase) * np.minimum(1, 5 * np.hanning(len(time)))


def with_calls(audio, rate, sound, starts_s):
    audio = audio.copy()
    for start in starts_s:
        span = audio[round(start * rate) :][: len(sound)]
        span += sound[: len(span)]
    return audio


SCENES = {  # the sample rate, and the call's lowest and highest pitch and its length
    "heart": (4_000, 40, 90, 0.1),
    "birds": (44_100, 2_000, 12_000, 0.15),
    "bats": (250_000, 80_000, 35_000, 0.005),
    "whales": (250, 18, 25, 0.06),
}


def scene(kind, seed, seconds):
    rate = SCENES[kind][0]
    starts = np.random.default_rng(seed).uniform(0, seconds, round(2 * seconds))
    return with_calls(
        noise(seed, seconds, rate, 0.003), rate, call(*SCENES[kind]) / 2, starts
    ), rate


def write(name, audio, rate=RATE, folder=AUDIO):
    folder.mkdir(exist_ok=True)
    soundfile.write(folder / name, audio, rate)


def overlaps(folder=AUDIO):
    found, problems = copies.find_overlaps(index_audio(folder, "strong")[0])
    assert not problems
    return found


def pairs(folder=AUDIO):
    return {tuple(sorted([o.first.filename, o.second.filename])) for o in overlaps(folder)}


def labelled(folder=AUDIO):
    rows = [(path.name, 0.1, 0.2, "dog") for path in sorted(folder.iterdir())]
    return table(Path(f"{folder}.tsv"), rows)


def surveyed(**settings):
    manifest, findings = survey(Folder(audio=AUDIO, labels=labelled(), **settings))
    assert not findings.errors
    return manifest, describe(findings.notes)


@pytest.mark.parametrize(
    "names",
    [
        ("Pond", "pond", "POND.", " pond", "ｐｏｎｄ", "po\u200bnd"),  # noqa: RUF001
        ("site_1", "site 1", "Site-01", "site1", "site\xa01.0"),
        ("1", "1.0", "01", "1.00"),
        ("\xe9tang", "e\u0301tang", "Etang"),
    ],
)
def test_spellings_of_one_group(names):
    assert len(set(map(plain_group, names))) == 1


def test_names_of_different_groups():
    names = ["1", "-1", "10", "1.1", "1.10", "1.01", "11", "1-12", "11-2", "A", "A+", "?", "-"]
    names += ["か", "が"]
    assert len(set(map(plain_group, names))) == len(names)


@pytest.mark.parametrize("where", ["strong", "tags", "test", "pattern"])
def test_a_group_spelled_in_two_ways_is_refused(where):
    rows = [(*row, site) for row, site in zip(dogs(AUDIO), ["Pond", "a", "b", "c"], strict=True)]
    other = dogs(Path("pond"), 1)
    more = {}
    if where == "strong":
        rows[3] = (*rows[3][:4], "pond")
    elif where == "tags":
        more = {"tags": tag_table(Path("t.tsv"), [("3.wav", "dog", "pond")], "group")}
        del rows[3]
    elif where == "test":
        test_labels = table(Path("t.tsv"), [(*other[0], "pond")], "group")
        more = {"test_audio": "pond", "test_labels": test_labels}
    else:
        dogs(Path("more/pond"), 1)
        more = {"unlabelled": "more", "group_pattern": "(.*)/"}
    settings = Folder(audio=AUDIO, labels=table(Path("labels.tsv"), rows, "group"), **more)
    assert "'Pond' (audio/0.wav), 'pond' (" in describe(survey(settings)[1].errors)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", SCENES)
def test_a_resampled_and_quieter_cut_is_found_where_it_was_taken(kind, seed):
    unit_s = 16 if kind == "whales" else 1
    audio, rate = scene(kind, seed, 6 * unit_s)
    random = np.random.default_rng(seed)
    start, new_rate = random.integers(4 * unit_s * rate), round(rate * random.uniform(0.5, 1.5))
    cut = audio[start:][: round(1.5 * unit_s * rate)]
    write("whole.wav", audio, rate)
    write("cut.wav", soxr.resample(cut, rate, new_rate) * random.uniform(0.2, 1), new_rate)
    write("other.wav", *scene(kind, seed + 100, 6 * unit_s))
    [found] = overlaps()
    assert (found.first.filename, found.second.filename) == ("whole.wav", "cut.wav")
    assert found[2:] == pytest.approx((start / rate, 0, 1.5 * unit_s), abs=0.02 * unit_s)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.opus", "libopus")]
)
@pytest.mark.parametrize("kind", ["heart", "birds"])
def test_a_lossy_copy_is_found(kind, name, codec):
    audio, rate = scene(kind, 0, 3)
    write("original.wav", audio, rate)
    samples = soxr.resample(audio, rate, 48_000).astype(np.float32)[None]
    with av.open(name, "w") as file:
        stream = file.add_stream(codec, 48_000, layout="mono", bit_rate=64_000)
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
        frame.sample_rate = 48_000
        file.mux([*stream.encode(frame), *stream.encode()])
    with av.open(name) as file:
        write("copy.wav", np.hstack([f.to_ndarray()[0] for f in file.decode(audio=0)]), 48_000)
    assert [each.is_copy for each in overlaps()] == [True]


def test_each_channel_and_the_downmix_are_found():
    left, right, other = (noise(seed, 2) for seed in range(3))
    write("stereo.wav", np.c_[left, right])
    for name, audio in {"left.ogg": left, "right.wav": -right, "mix.wav": left + right}.items():
        write(name, audio)
    write("cancelling.wav", np.c_[other, -other])
    write("mono.wav", other)
    expected = {(name, "stereo.wav") for name in ("left.ogg", "right.wav", "mix.wav")}
    assert pairs() >= expected | {("cancelling.wav", "mono.wav")}


def test_calls_above_a_filtered_out_band_are_found():
    audio, rate = scene("bats", 0, 2)
    spectrum = np.fft.rfft(audio)
    spectrum[: 2 * 20_000] = 0
    write("a.wav", np.fft.irfft(spectrum), rate)
    write("b.wav", soxr.resample(np.fft.irfft(spectrum)[12_345:], rate, 192_000), 192_000)
    assert pairs() == {("a.wav", "b.wav")}


def test_a_low_rate_copy_that_lost_the_calls_is_found():
    audio = with_calls(noise(0, 4, 44_100), 44_100, call(44_100, 9_000, 12_000, 0.3), [1, 2.5])
    write("a.wav", audio, 44_100)
    write("b.wav", soxr.resample(soxr.resample(audio, 44_100, RATE), RATE, 44_100), 44_100)
    assert pairs() == {("a.wav", "b.wav")}


def test_a_stretch_amid_other_sound_is_found():
    shared = noise(0, 3)
    write("a.wav", np.r_[noise(1, 20), shared, noise(2, 9)])
    write("b.wav", np.r_[noise(3, 15), shared, noise(4, 9)])
    [found] = overlaps()
    assert found[2:] == pytest.approx((20, 15, 3), abs=0.3)


@pytest.mark.parametrize("seconds", [0.01, 0.2, 1])
def test_an_exact_copy_is_found_however_short(seconds):
    samples = (noise(0, seconds) * 32_768).astype(np.int16)
    write("a.wav", samples)
    write("b.flac", samples)
    write("c.wav", noise(1, seconds))
    assert pairs() == {("a.wav", "b.flac")}


def hum(seed):
    return sum(np.sin(2 * np.pi * 50 * n * (TIME + seed / 77)) / n for n in range(1, 60)) / 5


def quiet(seed):
    return noise(seed, 3, level=0.001)


TONE, CHIRP, BEEP = call(RATE, 300, 300, 2), call(RATE, 100, 7_000, 0.3), call(RATE, 3e3, 3e3, 0.3)
TIME = np.arange(3 * RATE) / RATE
SIREN = 0.3 * np.sin(2 * np.pi * 3_000 * TIME + 30 * np.sin(2 * np.pi * 7 * TIME))
ALIKE = {
    "silence": lambda seed: np.zeros(3 * RATE),
    "constant": lambda seed: np.full(RATE, seed % 3 / 100),
    "short with an offset": lambda seed: noise(seed, 0.35, level=0.001) + 0.05,
    "siren": lambda seed: SIREN + quiet(seed),
    "padding": lambda seed: np.r_[np.zeros(RATE), noise(seed, 0.3), np.zeros(2 * RATE)],
    "hum": lambda seed: hum(seed) + quiet(seed),
    "hum in phase": lambda seed: hum(0) + quiet(seed),
    "tones": lambda seed: with_calls(quiet(seed), RATE, TONE, [0.5]),
    "chirps": lambda seed: with_calls(quiet(seed), RATE, CHIRP, np.arange(0, 3, 0.4)),
    "pulses": lambda seed: with_calls(
        quiet(seed), RATE, call(RATE, 7_000, 100, 0.01), np.arange(0, 3, 0.1)
    ),
    "beeps": lambda seed: np.r_[BEEP, np.zeros(RATE // 2), noise(seed, 1), np.zeros(RATE), BEEP],
    "jingle": lambda seed: np.r_[noise(999, 1.5), noise(seed, 1)],
    "foreground": lambda seed: with_calls(
        quiet(seed), RATE, noise(999, 1.5, level=0.1), [0.5 + seed / 30]
    ),
    "one noise, shaped": lambda seed: (
        noise(999, 60) * 10 ** np.repeat(np.random.default_rng(seed).uniform(-0.4, 0.4, 60), RATE)
    ),
    "background": lambda seed: (
        with_calls(quiet(999), RATE, BEEP, [0.5 + 0.7 * (seed % 3)])
        + with_calls(np.zeros(3 * RATE), RATE, call(RATE, *[150 * 2 ** (seed // 3)] * 2, 0.4), [1])
    ),
}


@pytest.mark.parametrize("kind", ALIKE)
def test_recordings_that_only_resemble_each_other_are_not_joined(kind):
    for seed in range(12):
        write(f"{seed}.wav", ALIKE[kind](seed))
    assert pairs() == set()


@pytest.mark.parametrize("seed", range(3))
def test_random_cuts_are_paired_if_and_only_if_they_overlap(seed, monkeypatch):
    monkeypatch.setattr(candidates, "SHARD_ROWS", 1_000)
    random, audio = np.random.default_rng(seed), noise(seed, 60)
    starts = random.integers(52 * RATE, size=14)
    spans = {
        f"{n:02}.wav": (at, at + random.integers(RATE, 8 * RATE)) for n, at in enumerate(starts)
    }
    for name, (start, stop) in spans.items():
        write(name, audio[start:stop])
    shared_s = {
        (a, b): (min(spans[a][1], spans[b][1]) - max(spans[a][0], spans[b][0])) / RATE
        for a, b in combinations(spans, 2)
    }
    certain, possible = ({p for p in shared_s if shared_s[p] > least} for least in (1, 0))
    assert certain
    assert certain <= pairs() <= possible


def test_only_new_audio_is_decoded_and_neither_cache_nor_order_matters(monkeypatch):
    audio = noise(0, 9)
    for number in range(3):
        write(f"{number}.wav", audio[2 * number * RATE :][: 4 * RATE])
    overlaps()
    (AUDIO / "0.wav").rename(AUDIO / "renamed.wav")
    write("new.wav", audio[-3 * RATE :])
    decoded, soundprint = [], copies.soundprint
    monkeypatch.setattr(copies, "soundprint", lambda r: decoded.append(r.filename) or soundprint(r))
    warm = overlaps()
    assert (len(warm), decoded) == (3, ["new.wav"])
    shutil.rmtree("results")
    assert copies.find_overlaps(index_audio(AUDIO, "strong")[0][::-1])[0] == warm


def test_a_file_that_changes_after_it_was_indexed_is_not_remembered():
    dogs(AUDIO, 2)
    recordings = index_audio(AUDIO, "strong")[0]
    shutil.copy(AUDIO / "1.wav", AUDIO / "0.wav")
    for _ in range(2):
        found, problems = copies.find_overlaps(recordings)
        assert not found
        assert "changed while it was read" in problems[recordings[0]]


def test_overlapping_cuts_share_a_fold_with_their_unlabelled_copy():
    dogs(AUDIO, 6)
    audio = noise(0, 9)
    write("a.wav", audio[: 6 * RATE])
    write("b.wav", audio[3 * RATE :])
    write("u.ogg", soxr.resample(audio[-2 * RATE :], RATE, 8_000), 8_000, Path("more"))
    manifest, notes = surveyed(unlabelled="more")
    joined = [each for each in manifest.recordings if each.group]
    assert [each.filename for each in joined] == ["a.wav", "b.wav", "u.ogg"]
    assert len({(each.group, each.fold) for each in joined}) == 1
    assert "audio/b.wav from 4.0 s and more/u.ogg from 0.0 s, for 2.0 s" in notes


def consecutive(count):
    """Files of 4 s, each sharing 1.5 s with the next."""
    audio = noise(0, 2.5 * count + 1.5)
    for number in range(count):
        write(f"{number}.wav", audio[round(2.5 * number * RATE) :][: 4 * RATE])


def test_only_the_neighbours_of_a_test_recording_are_left_out():
    consecutive(7)
    Path("test").mkdir()
    (AUDIO / "3.wav").rename("test/3.wav")
    manifest, notes = surveyed(test_audio="test", test_labels=labelled(Path("test")))
    assert [r.filename for r in Split().allowed(manifest)] == ["0.wav", "1.wav", "5.wav", "6.wav"]
    assert "audio/2.wav (with test/3.wav)" in notes


def test_a_chain_of_consecutive_files_is_broken_into_folds_or_allowed():
    consecutive(23)
    manifest, notes = surveyed()
    folds = {int(Path(each.filename).stem): each.fold for each in manifest.recordings}
    assert (len(folds), manifest.folds) == (20, [1, 2, 3, 4])
    assert all(folds.get(number + 1, fold) == fold for number, fold in folds.items())
    assert "`max_overlap_s`" in notes
    manifest, notes = surveyed(max_overlap_s=1.5)
    assert [each.group for each in manifest.recordings] == [""] * 23
    assert "may cross a split (22)" in notes


def test_an_unlabelled_source_of_all_the_labelled_clips_is_left_out():
    audio = noise(0, 20)
    write("source.wav", audio, folder=Path("more"))
    for number in range(6):
        write(f"{number}.wav", audio[3 * number * RATE :][: 2 * RATE])
    manifest, notes = surveyed(unlabelled="more")
    assert [each.part for each in manifest.recordings] == ["strong"] * 6
    assert "in config.yaml).\n    more/source.wav" in notes


def test_in_real_corpora_only_true_duplicates_are_joined(shared_data):
    """Finch song and heartbeats are stereotyped, and many clips are cut from one source.

    Cross-correlation shows that the first pair is one recording, and that the others were edited
    from one, and share a second or two.
    """
    found = {(Path(first).stem, Path(second).stem) for first, second in pairs(shared_data)}
    edited = {("3-151080-A", "5-151085-A"), ("2-28314-B", "2-30322-B")}
    assert found - edited == {("2-28314-A", "2-30322-A")}
