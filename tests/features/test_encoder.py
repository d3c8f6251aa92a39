import hashlib
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import librosa
import numpy as np
import onnx
import pytest
import soundfile
from support.encoders import RATE, completed, write_echo, write_onnx, write_tone_encoder
from support.signals import features, stereo_scene

from sedflow.core.errors import UserError
from sedflow.core.grid import TimeGrid
from sedflow.features import examination, whisper
from sedflow.features.extract import extract


@pytest.fixture(autouse=True)
def in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(path, **settings):
    with pytest.raises(UserError) as error:
        completed(path, **settings)
    assert str(path) in str(error.value)
    return str(error.value)


def test_a_pooled_window_is_centred_on_its_frame_and_padded_with_silence():
    settings = completed(write_echo("a.onnx", 6), sample_rate_hz=100, hop_s=0.02)
    assert (settings.window_s, settings.grid) == (0.06, TimeGrid(0.02))
    assert features(np.arange(1, 6)[:, None], settings).tolist() == [
        [0, 0, 1, 2, 3, 4],
        [1, 2, 3, 4, 5, 0],
        [3, 4, 5, 0, 0, 0],
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_sequence_covers_the_audio_once_whatever_the_hop_and_the_blocks(seed):
    random = np.random.default_rng(seed)
    frames, size, length = (int(each) for each in random.integers([2, 2, 1], [9, 5, 120]))
    hop_s = random.uniform(0.01, frames * size / 100)
    path = write_echo("a.onnx", frames * size, frames)
    settings = completed(path, sample_rate_hz=100, hop_s=hop_s)
    audio = np.arange(1, length + 1, dtype=np.float32)
    blocks = np.split(audio[:, None], np.unique(random.integers(1, length + 1, 4))[:-1])
    found = np.concatenate(list(settings.compute(blocks)))
    assert settings.grid.hop_s == pytest.approx(size / 100)
    np.testing.assert_array_equal(found, np.pad(audio, (0, -length % size)).reshape(-1, size))


def test_frames_that_dont_divide_the_window_never_drift():
    """As in wav2vec 2.0, a convolution without padding gives a frame fewer than would fit."""
    steps = [("MaxPool", ["audio"], "peaks", {"kernel_shape": [25], "strides": [20]})]
    steps += [("Concat", ["peaks", "peaks"], "embedding", {"axis": 1})]
    path = write_onnx("a.onnx", steps, [1, 1, "samples"], {"embedding": [1, 2, "frames"]})
    settings = completed(path, sample_rate_hz=1000, window_s=1, hop_s=0.3)
    assert (settings.frames_last, settings.window_frames, settings.width) == (True, 49, 2)
    audio = np.zeros((600_000, 1))
    audio[599_000] = 1
    assert abs(features(audio, settings)[:, 0].argmax() - settings.grid.frame_at(599)) <= 1


@pytest.mark.parametrize("shape", [[80], [1, 80], ["batch", 1, 80], [1, 80, 1]])
def test_the_rate_and_the_window_are_found_in_the_file(shape):
    settings = completed(write_echo("a.onnx", 80, shape=shape))
    assert (settings.rate, settings.window_s, settings.width) == (RATE, 0.01, 80)


def test_what_the_file_doesnt_state_is_asked_for_at_once():
    steps = [("Abs", ["audio"], "first"), ("Neg", ["first"], "second")]
    outputs = {"first": [1, "samples"], "second": [1, "samples"]}
    path = write_onnx("a.onnx", steps, [1, "samples"], outputs, metadata={})
    message = refusal(path)
    assert all(word in message for word in ("`sample_rate_hz`", "`window_s`", "first, second"))
    settings = completed(path, sample_rate_hz=100, window_s=0.02, hop_s=0.02, output="second")
    assert features(np.array([[1], [-2]]), settings).tolist() == [[-1, -2]]


def test_an_inner_tensor_can_be_the_embedding():
    path, audio = write_tone_encoder("a.onnx"), stereo_scene(1, RATE)[:, :1]
    power = features(audio, completed(path, output="power"))
    np.testing.assert_allclose(np.log(power), features(audio, completed(path)), atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"window_s": 1}, "takes 4,000 samples, which are 0.5 s at 8000 Hz"),
        ({"hop_s": 0.6}, "would skip audio"),
        ({"output": "logits"}, "no tensor 'logits'"),
        ({"sample_rate_hz": 1_000_000}, "a window must be"),
        ({"sha256": "0" * 64}, "has the checksum"),
        ({"input": "whisper-80"}, "takes a waveform"),
    ],
)
def test_settings_that_contradict_the_file_are_refused(settings, cause):
    assert cause in refusal(write_tone_encoder("a.onnx"), **settings)


@pytest.mark.parametrize("content", [b"", b"PK\3\4 a zip file", b"\0\0\0\0TFL3 cut short"])
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    pytest.importorskip("ai_edge_litert")
    (tmp_path / "a.bin").write_bytes(content)
    assert "must be an ONNX or TFLite model" in refusal("a.bin")
    assert "is not a file" in refusal("absent.onnx")


def test_weights_in_another_file_are_never_read():
    model = onnx.load(write_tone_encoder("a.onnx"))
    onnx.save(model, "b.onnx", save_as_external_data=True, location="weights.bin")
    assert "all its weights in the one file" in refusal("b.onnx")


def test_a_file_is_examined_once_and_again_when_it_changes(monkeypatch):
    path, examine, calls = write_tone_encoder("a.onnx"), examination.examine, []
    monkeypatch.setattr(examination, "examine", lambda given: calls.append(1) or examine(given))
    first = completed(path)
    assert (completed(path), len(calls)) == (first, 1)
    assert completed(write_tone_encoder(path, 0.25)).window_s == 0.25
    with pytest.raises(UserError, match=r"a\.onnx has changed"):
        first.extractor()


def test_embeddings_that_are_not_finite_name_the_recording(tmp_path):
    settings = completed(write_tone_encoder("a.onnx", floor=0))
    soundfile.write("silence.wav", np.zeros(RATE), RATE)
    with pytest.raises(UserError, match=r"silence\.wav gives features that are not finite"):
        list(extract(tmp_path / "silence.wav", settings))


def test_memory_does_not_grow_with_the_recording():
    extractor, peaks = completed(write_tone_encoder("a.onnx")).extractor(), []
    for count in (10, 100):
        tracemalloc.start()
        stream = extractor(np.ones((RATE, 1), np.float32) for _ in range(count))
        peaks.append(max(tracemalloc.get_traced_memory()[0] for _ in stream))
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize("bands", [80, 128])
def test_whispers_input_is_librosas_mel_spectrogram_scaled(bands):
    steps = [("Identity", ["audio"], "state")]
    path = write_onnx("a.onnx", steps, ["b", "bands", "t"], {"state": [1, bands, "t"]}, metadata={})
    assert "takes a spectrogram" in refusal(path)
    settings = completed(path, input=f"whisper-{bands}")
    assert (settings.rate, settings.window_s, settings.grid) == (16000, 30, TimeGrid(0.01))
    audio = stereo_scene(2, whisper.RATE_HZ)[:, :1]
    power = librosa.feature.melspectrogram(
        y=np.pad(audio[:, 0], (0, 28 * 16000)),
        sr=16000,
        n_fft=400,
        hop_length=160,
        n_mels=bands,
        pad_mode="reflect",
    )
    expected = (librosa.power_to_db(power, top_db=80) / 10 + 4) / 4
    np.testing.assert_allclose(features(audio, settings), expected.T[:200], atol=1e-4)


def test_a_model_on_a_hub_must_be_pinned(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    path, asked = write_tone_encoder(tmp_path / "blob"), []

    def download(*names, revision):
        asked.append((*names, revision))
        return str(path)

    monkeypatch.setattr(hub, "hf_hub_download", download)
    address, sha256 = (
        "hf://owner/tones@v1/onnx/a.onnx",
        hashlib.sha256(path.read_bytes()).hexdigest(),
    )
    assert f"sha256: {sha256}" in refusal(address)
    assert completed(address, sha256=sha256) == completed(path)
    assert asked[0] == ("owner/tones", "onnx/a.onnx", "v1")
    assert "names no file" in refusal("hf://owner/tones")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert "pip install" in refusal(address)


def write_tflite(path, samples, inner, custom=None):
    """Its inner tensor is the window's magnitude, and its output is the negative of the root."""
    schema = pytest.importorskip("ai_edge_litert.schema_py_generated")
    import flatbuffers

    kinds = schema.BuiltinOperator
    codes = [
        schema.OperatorCodeT(deprecatedBuiltinCode=each, builtinCode=each, customCode=custom)
        for each in (kinds.ABS, kinds.SQRT, kinds.NEG)
    ]
    graph = schema.SubGraphT(
        tensors=[schema.TensorT(shape=[1, samples], name=n) for n in ("in", inner, "root", "out")],
        inputs=[0],
        outputs=[3],
        operators=[schema.OperatorT(opcodeIndex=i, inputs=[i], outputs=[i + 1]) for i in range(3)],
    )
    model = schema.ModelT(3, codes, [graph], buffers=[schema.BufferT()])
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def test_a_tflite_model_runs_on_several_threads(tmp_path):
    path = write_tflite(tmp_path / "a.tflite", 50, "inner")
    assert "Give `sample_rate_hz` (" in refusal(path)
    audio = stereo_scene(50, 100)[:, :1]
    extractor = completed(path, sample_rate_hz=100, hop_s=0.5).extractor
    with ThreadPoolExecutor(3) as pool:
        found = np.concatenate(list(extractor(map_windows=pool.map)([audio])))
    np.testing.assert_allclose(found, -np.sqrt(np.abs(audio)).reshape(-1, 50), rtol=1e-5)


def test_birdnet_is_known_by_its_input_and_its_pooling_layer(tmp_path):
    settings = completed(write_tflite(tmp_path / "a.tflite", 144_000, "model/GLOBAL_AVG_POOL/Mean"))
    assert (settings.rate, settings.window_s) == (48_000, 3)
    assert features(np.full((10, 1), -0.25), settings).max() == 0.25
    assert "`sample_rate_hz`" in refusal(write_tflite(tmp_path / "b.tflite", 144_000, "other"))


def test_a_tflite_model_cannot_call_other_operators(tmp_path):
    path = write_tflite(tmp_path / "a.tflite", 50, "inner", custom="FlexReadFile")
    assert "not built into LiteRT" in refusal(path, sample_rate_hz=100)
