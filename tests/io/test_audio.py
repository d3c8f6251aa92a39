import numpy as np
import pytest
import soundfile
import soxr

from sedflow.core.errors import UserError
from sedflow.io.audio import MAX_CHANNELS, probe, read_audio, read_blocks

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


@pytest.mark.parametrize("kind", FORMATS)
def test_samples_equal_soundfiles_in_blocks_of_any_size(tmp_path, kind):
    path = save(tmp_path, kind)
    expected = soundfile.read(path, dtype="float32")[0]
    blocks = list(read_blocks(path, RATE, block_s=0.013))
    np.testing.assert_allclose(
        np.concatenate(blocks), expected, rtol=0, atol=3e-7 * (kind == "mp3")
    )
    assert probe(path) == (len(expected) / RATE, RATE, 2)


@pytest.mark.parametrize("channels", [1, 3, 6])
def test_mono_is_the_mean_of_every_channel(tmp_path, channels):
    audio = noise(0.5, channels)
    mono = read_audio(save(tmp_path, "24-bit", audio), RATE, mono=True)
    np.testing.assert_allclose(mono, audio.mean(axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("block_s", [0.001, 0.37, 100])
def test_resampling_in_blocks_equals_resampling_at_once(tmp_path, rate, block_s):
    audio = noise(1)
    blocks = list(read_blocks(save(tmp_path, "float", audio), rate, block_s=block_s))
    assert all(map(len, blocks))
    np.testing.assert_array_equal(np.concatenate(blocks), soxr.resample(audio, RATE, rate))


def test_a_single_sample_survives_resampling(tmp_path):
    assert read_audio(save(tmp_path, "float", noise()[:1]), 1000).shape == (1, 2)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_file_is_refused(tmp_path, kind):
    path = save(tmp_path, kind, noise(6))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert_refused(path, "truncated")


@pytest.mark.parametrize(
    "kept, cause", [(0, "0 bytes"), (20, "not audio"), (44, "a header but no audio")]
)
def test_a_file_without_samples_is_refused(tmp_path, kept, cause):
    path = save(tmp_path, "16-bit")
    path.write_bytes(path.read_bytes()[:kept])
    assert_refused(path, cause)


def test_text_and_missing_files_are_refused(tmp_path):
    (tmp_path / "page.wav").write_text("<html>404</html>" * 100)
    assert_refused(tmp_path / "page.wav", "not audio")
    assert_refused(tmp_path / "absent.wav", "cannot be read")
    assert_refused(save(tmp_path, "16-bit", noise(0)), "a header but no audio")


def test_a_header_that_claims_a_gigabyte_is_refused(tmp_path):
    path = save(tmp_path, "16-bit")
    overwrite(path, 40, (10**9).to_bytes(4, "little"))
    assert_refused(path, "truncated")


def test_a_header_left_at_zero_by_a_crashed_recorder_is_named(tmp_path):
    path = save(tmp_path, "16-bit")
    overwrite(path, 4, (36).to_bytes(4, "little"))
    overwrite(path, 40, bytes(4))
    assert_refused(path, "never completed")


@pytest.mark.parametrize("size", [0xFFFF_FFFF, 0x7FFF_F000, 0x8000_0000])
def test_a_streamed_wav_is_read_to_its_end(tmp_path, size):
    path = save(tmp_path, "16-bit")
    expected = read_audio(path, RATE)
    for offset in (4, 40):
        overwrite(path, offset, size.to_bytes(4, "little"))
    assert probe(path).duration_s == 3
    np.testing.assert_array_equal(read_audio(path, RATE), expected)


def test_metadata_after_the_samples_is_not_audio(tmp_path):
    path = save(tmp_path, "24-bit")
    path.write_bytes(path.read_bytes() + b"guan" + (600).to_bytes(4, "little") + b"x" * 600)
    assert len(read_audio(path, RATE)) == 3 * RATE


def test_a_streamed_flac_is_read_to_its_end(tmp_path):
    path = save(tmp_path, "flac")
    overwrite(path, 22, bytes(4))  # the count of samples in STREAMINFO
    assert probe(path).duration_s == 3
    assert len(read_audio(path, RATE)) == 3 * RATE


def untagged_mp3(folder, audio):
    """Variable bit rate, less the first frame, which holds the length."""
    path = save(folder, "mp3", audio)
    data = path.read_bytes()
    path.write_bytes(data[data.index(data[:2], 200) :])
    assert b"Xing" not in path.read_bytes()
    return path


def test_an_mp3_whose_length_is_overestimated_gets_its_true_duration(tmp_path):
    path = untagged_mp3(tmp_path, np.concatenate([0 * noise(1), noise(4)]))
    assert soundfile.info(path).duration > 6
    assert probe(path).duration_s == len(read_audio(path, RATE)) / RATE == pytest.approx(5, abs=0.2)


def test_an_mp3_whose_length_is_underestimated_is_not_cut_short_silently(tmp_path):
    path = untagged_mp3(tmp_path, np.concatenate([noise(1), 0 * noise(30)]))
    assert soundfile.info(path).duration < 20
    assert_refused(path, "more audio than its header says")


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e20])
def test_impossible_samples_are_refused(tmp_path, value):
    audio = noise()
    audio[-5, 1] = value
    with pytest.raises(UserError, match=r"a\.wav has samples that are NaN"):
        read_audio(save(tmp_path, "float", audio), 8000, mono=True)


@pytest.mark.parametrize("rate, channels", [(1, 1), (2_000_000, 1), (RATE, MAX_CHANNELS + 1)])
def test_rates_and_channels_past_the_limits_are_refused(tmp_path, rate, channels):
    assert_refused(save(tmp_path, "16-bit", noise(0.01, channels), rate), "at most 64 channels")
