"""Finds an encoder's settings in its file, and asks for those that the file doesn't state."""

import hashlib
from collections.abc import Mapping
from typing import Any

from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.core.phrases import listed
from sedflow.features import whisper
from sedflow.features.embedding import (
    MAX_WINDOW_S,
    MIN_WINDOW_S,
    Embedder,
    loading,
    read_model,
    signal_axes,
)
from sedflow.features.hub import SCHEME, local_file
from sedflow.features.runtimes import EncoderModel, parse_model
from sedflow.io.audio import MAX_RATE_HZ, MIN_RATE_HZ
from sedflow.io.memo import remembered

RATE_KEYS = ("sample_rate_hz", "sample_rate", "sampling_rate")  # in an ONNX file's metadata
EMBEDDING_NAMES = ("embedding", "embeddings")
# BirdNET's files don't state their rate. They are known by their input and their last pooling.
BIRDNET_SAMPLES, BIRDNET_RATE_HZ, BIRDNET_OUTPUT = 144_000, 48_000, "model/GLOBAL_AVG_POOL/Mean"
HINTS = {
    "sample_rate_hz": "the sample rate that it was trained at",
    "window_s": "the seconds of audio that it should hear at once",
    "input": "whisper-80, or whisper-128 for large-v3 and turbo, if it is Whisper's encoder",
}


def examined_once(given: dict[str, Any]) -> dict[str, Any]:
    """Complete the settings, and remember them until the file changes."""
    path, fact = local_file(given["file"]), f"encoder-{digest_of(given)}"
    found, problems = remembered(path.parent, [path.name], fact, lambda _: examine(given))
    if problems:
        raise UserError(problems[0])
    settings = found[path.name] | {"file": str(path)}
    if given["file"].startswith(SCHEME) and not given["sha256"]:
        raise UserError(
            f"The encoder {given['file']} could change on its hub. To pin it as it is now, add "
            f"this beside its `file`:\n  sha256: {settings['sha256']}"
        )
    return settings


def examine(given: Mapping[str, Any], names: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Fill in each setting that is None. `names` are what messages call the settings."""
    file, names = given["file"], {key: f"`{key}`" for key in given} | dict(names or {})
    content = read_model(local_file(file))
    sha256 = hashlib.sha256(content).hexdigest()
    if given["sha256"] not in (None, sha256):
        raise UserError(
            f"The encoder {file} has the checksum {sha256}, and its `sha256` says "
            f"{given['sha256']}. Name the file or @revision that you meant, or change `sha256`."
        )
    with loading(file):
        model = parse_model(content)
        if len(model.input_shapes) != 1:
            raise ValueError(f"it has {len(model.input_shapes)} inputs, and not just the audio")
        found: dict[str, Any] = _stated(model, given) | {"sha256": sha256}
        _require(found, model, names)
        samples = round(found["window_s"] * found["sample_rate_hz"])
        embed = Embedder(model, found["input"], found["output"], found["frames_last"])
        frames, size = embed.trial(samples).shape
    window_s = found["window_s"]
    hop_s = given["hop_s"] or (window_s if frames > 1 else max(MIN_WINDOW_S, min(1, window_s / 3)))
    if hop_s > window_s:
        raise UserError(
            f"The encoder {file} hears {window_s:g} s at once, so a {names['hop_s']} of "
            f"{hop_s:g} would skip audio. Give a shorter one."
        )
    return found | {"hop_s": hop_s, "window_frames": frames, "embedding_size": size}


def _stated(model: EncoderModel, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that the user gives, and else those that the file states."""
    found = dict(given)

    def offer(**values: Any) -> None:
        found.update({key: value for key, value in values.items() if found[key] is None})

    if len(signal_axes(model.input_shapes[0])) == 1:
        offer(input="waveform")
    if found["input"] in whisper.BANDS:
        offer(sample_rate_hz=whisper.RATE_HZ, window_s=whisper.WINDOW_S)
    samples = _fixed_samples(model)
    if samples == BIRDNET_SAMPLES and BIRDNET_OUTPUT in model.tensors:
        offer(sample_rate_hz=BIRDNET_RATE_HZ, output=BIRDNET_OUTPUT)
    for key in RATE_KEYS:
        if key in model.metadata and found["sample_rate_hz"] is None:
            offer(sample_rate_hz=round(float(model.metadata[key])))
    if samples and found["sample_rate_hz"]:
        offer(window_s=samples / found["sample_rate_hz"])
    if "window_s" in model.metadata and found["window_s"] is None:
        offer(window_s=float(model.metadata["window_s"]))
    outputs = [name for name, shape in model.outputs.items() if len(signal_axes(shape)) <= 2]
    outputs = [name for name in outputs if name.lower() in EMBEDDING_NAMES] or outputs
    if len(outputs) == 1:
        offer(output=outputs[0])
    # Of a sequence's two axes, only that of time can have a free length.
    shape = model.outputs.get(found["output"], [])
    offer(frames_last=len(shape) == 3 and shape[2] is None and shape[1] is not None)
    return found


def _fixed_samples(model: EncoderModel) -> int | None:
    shape = model.input_shapes[0]
    axes = signal_axes(shape)
    return shape[axes[0]] if len(axes) == 1 else None


def _require(found: dict[str, Any], model: EncoderModel, names: Mapping[str, str]) -> None:
    """Ask for all that is missing at once, and refuse what contradicts the file."""
    file, rate, window_s = found["file"], found["sample_rate_hz"], found["window_s"]
    samples, outputs = _fixed_samples(model), listed(model.outputs, 8)
    if found["input"] is None:
        raise UserError(
            f"The encoder {file} takes a spectrogram, and doesn't say how to make it. Give "
            f"{names['input']}: {HINTS['input']}. Export any other model with its spectrogram "
            "inside, so that it takes a waveform."
        )
    hints = HINTS | {"output": f"which of {outputs} is its embedding"}
    keys = ["sample_rate_hz", *([] if samples else ["window_s"]), "output"]
    if wanted := [f"{names[key]} ({hints[key]})" for key in keys if found[key] is None]:
        raise UserError(
            f"The encoder {file} doesn't state everything. Give {' and '.join(wanted)}."
        )
    if found["output"] not in model.tensors:
        raise UserError(
            f"The encoder {file} has no tensor {found['output']!r}. For {names['output']}, give "
            f"an inner tensor's name, or one of its outputs: {outputs}."
        )
    if not (MIN_RATE_HZ <= rate <= MAX_RATE_HZ and MIN_WINDOW_S <= window_s <= MAX_WINDOW_S):
        raise UserError(
            f"The encoder {file} would hear {window_s:g} s at {rate} Hz, but a window must be "
            f"{MIN_WINDOW_S} to {MAX_WINDOW_S} s. Check {names['sample_rate_hz']}, in hertz."
        )
    if (found["input"] == "waveform") != (len(signal_axes(model.input_shapes[0])) == 1):
        kind = "a spectrogram" if found["input"] == "waveform" else "a waveform"
        raise UserError(f"The encoder {file} takes {kind}. Check {names['input']}.")
    if found["input"] in whisper.BANDS and rate != whisper.RATE_HZ:
        raise UserError(f"Whisper takes {whisper.RATE_HZ} Hz. Leave out {names['sample_rate_hz']}.")
    if samples and round(window_s * rate) != samples:
        raise UserError(
            f"The encoder {file} takes {samples:,} samples, which are {samples / rate:g} s at "
            f"{rate} Hz, and not {window_s:g} s. Leave out {names['window_s']}."
        )
