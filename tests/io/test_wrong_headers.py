"""Uncompressed files whose headers miscount."""

import struct

import numpy as np
import pytest
import soundfile
from support.recordings import RATE, assert_refused, noise, overwrite, read_all, save

from sedflow.io.audio import notes_on, probe, read_blocks

KINDS = ["16-bit", "24-bit", "extensible", "float", "mu-law", "rf64", "w64", "aiff", "aifc"]
KINDS += ["caf", "au"]


def chunk(name, size):
    return name + struct.pack("<I", size) + b"x" * size + bytes(size % 2)


METADATA = {
    "none": b"",
    "one": chunk(b"guan", 601),
    "many": b"".join(chunk(name, 90) for name in (b"LIST", b"id3 ", b"bext", b"iXML", b"wamd")),
    "unknown": chunk(b"Zq_7", 70_000),
    "unpadded": chunk(b"guan", 601)[:-1],
}


def append(path, data):
    path.write_bytes(path.read_bytes() + data)


def state(path, size):
    overwrite(path, 4, struct.pack("<I", min(size + 36, 2**32 - 1)))
    overwrite(path, 40, struct.pack("<I", size))


@pytest.mark.parametrize("metadata", METADATA)
@pytest.mark.parametrize(
    "size", [0, 44, 32768, 191_996, 192_044, 10**9, 0x7FFF_F000, 0x8000_0000, 0xFFFF_FFFF]
)
def test_a_wav_is_all_its_samples_and_none_of_its_metadata(tmp_path, size, metadata):
    path = save(tmp_path, "16-bit")
    expected = soundfile.read(path, dtype="float32")[0]
    state(path, size)
    append(path, METADATA[metadata])
    audio, notes = read_all(path)
    np.testing.assert_array_equal(audio, expected)
    stated = f"says {size / 64000:,.3f} s" if size <= 10**9 else "gives no length"
    assert f"holds 3.000 s of audio, but its header {stated}" in notes


@pytest.mark.parametrize(
    "ending",
    [
        *METADATA.values(),
        chunk(b"LIST", 900)[:500],
        chunk(b"LIST", 20) + b"\xff\x01" * 99,
        b"TAG" + b"A title".ljust(125, b"\0"),
        b"ID3\x03\0" + b"\x01" * 500,
        bytes(468),
    ],
    ids=range(10),
)
def test_what_follows_a_right_size_is_not_sound(tmp_path, ending):
    path = save(tmp_path, "24-bit", noise(1.0000625, 1))  # an odd size, so a byte pads it
    append(path, ending)
    audio, notes = read_all(path)
    assert (len(audio), notes) == (RATE + 1, "")


def test_many_bytes_that_are_not_read_are_named(tmp_path):
    path = save(tmp_path, "16-bit")
    append(path, chunk(b"LIST", 20) + b"\xff\x01" * 5000)
    assert "10,000 bytes that are not read" in read_all(path)[1]


def stale(folder, kind, audio, flushed):
    """A file with the header that it had after so many samples."""
    early = save(folder, kind, audio[:flushed]).read_bytes()
    whole = save(folder, kind, audio).read_bytes()
    start = len(save(folder, kind, audio[:0]).read_bytes())
    path = save(folder, kind, audio)
    expected = soundfile.read(path, dtype="float32")[0]
    path.write_bytes(early[:start] + whole[start:])
    return path, expected


@pytest.mark.parametrize("flushed", [0, 8000])
@pytest.mark.parametrize("kind", KINDS)
def test_a_header_from_before_the_power_failed_hides_nothing(tmp_path, kind, flushed):
    path, expected = stale(tmp_path, kind, noise(), flushed)
    audio, notes = read_all(path)
    np.testing.assert_array_equal(audio, expected)
    assert f"holds 3.000 s of audio, but its header says {flushed / RATE:.3f} s" in notes


def test_a_compressed_wav_with_a_stale_header_is_read(tmp_path):
    path, expected = stale(tmp_path, "adpcm", noise(), 8000)
    audio, notes = read_all(path)
    np.testing.assert_allclose(audio, expected, atol=0.02)
    assert "header says" in notes


def test_any_stale_size_over_any_sound_gives_the_whole_recording(tmp_path):
    random = np.random.default_rng(1)
    for _ in range(150):
        audio = random.normal(0, 10 ** random.uniform(-5, -0.5), (4000, random.integers(1, 4)))
        path, expected = stale(tmp_path, random.choice(KINDS), audio, random.integers(3900))
        np.testing.assert_array_equal(read_all(path)[0], expected.reshape(4000, -1))


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_was_cut_short_gives_what_is_left_with_a_note(tmp_path, kind):
    path = save(tmp_path, kind)
    expected = soundfile.read(path, dtype="float32")[0]
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 + 1])
    audio, notes = read_all(path)
    assert len(audio) / RATE == pytest.approx(2.25, abs=0.02)
    np.testing.assert_array_equal(audio, expected[: len(audio)])
    assert "header says 3.000 s. It may have been cut short" in notes


@pytest.mark.parametrize("kind", ["24-bit", "rf64", "w64", "aiff", "caf", "au"])
def test_joined_files_are_read_without_their_headers(tmp_path, kind):
    path = save(tmp_path, kind)
    once = read_all(path)[0]
    path.write_bytes(path.read_bytes() * 3)
    audio, notes = read_all(path)
    np.testing.assert_array_equal(audio, np.tile(once, (3, 1)))
    assert "3 recordings joined" in notes


def test_a_header_that_puts_the_samples_past_the_end_is_refused(tmp_path):
    path = save(tmp_path, "au")
    overwrite(path, 4, (10**6).to_bytes(4))
    assert_refused(path, "audio")


@pytest.mark.parametrize("stated", [192_000, 0x7FFF_F000, 0xFFFF_FFFF])
def test_a_wav_over_4_gib_has_its_whole_length(tmp_path, stated):
    size = 2**32 + 192_000  # which wraps round to 192,000
    path = save(tmp_path, "16-bit")
    state(path, stated)
    with path.open("r+b") as file:  # sparse, so it takes no room
        file.seek(44 + size - 4)
        file.write(struct.pack("<hh", 16384, -16384) + METADATA["many"])
    assert probe(path).duration_s == size / 64000
    assert "holds 67,111.864 s" in notes_on(path)[0]
    assert len(next(read_blocks(path, RATE))) == 2 * RATE
