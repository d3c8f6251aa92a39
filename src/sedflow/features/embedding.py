"""Turns one window of audio into an encoder's frames of embeddings."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sedflow.core.errors import UserError
from sedflow.features import whisper
from sedflow.features.runtimes import EncoderModel

MAX_FILE_BYTES = 2**31 - 1  # neither format holds more in one file
MIN_WINDOW_S, MAX_WINDOW_S = 0.01, 60


class Embedder:
    def __init__(self, model: EncoderModel, input: str, output: str, frames_last: bool) -> None:
        self.model, self.input, self.frames_last = model, input, frames_last
        model.choose_output(output)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Return (frames, values). An encoder that pools its window gives one frame."""
        if self.input in whisper.BANDS:
            values = whisper.log_mel(samples, whisper.BANDS[self.input])
        else:
            shape = self.model.input_shapes[0]
            (axis,) = signal_axes(shape)
            values = samples.reshape([-1 if each == axis else 1 for each in range(len(shape))])
        result = self.model.run(values)
        frames = result.squeeze()
        if frames.ndim > 2 or frames.dtype.kind != "f":
            raise ValueError(
                f"its output is {result.shape} of {result.dtype}, and not a vector or a sequence "
                "of vectors of floats. Name another `output`"
            )
        frames = frames.T if self.frames_last else frames
        return np.atleast_2d(frames).astype(np.float32, copy=False)

    def trial(self, window_samples: int) -> np.ndarray:
        """Embed a window of noise."""
        frames = self(np.random.default_rng(0).normal(0, 0.1, window_samples).astype(np.float32))
        if not np.isfinite(frames).all():
            raise ValueError("its output is not finite")
        return frames


def signal_axes(shape: list[int | None]) -> list[int]:
    """Return the axes that are neither the batch's nor of length 1. A waveform has just one."""
    first = 1 if len(shape) > 1 else 0  # a lone axis is not a batch
    return [axis for axis in range(first, len(shape)) if shape[axis] != 1]


def read_model(path: Path) -> bytes:
    if not path.is_file():
        raise UserError(f"The encoder {path} is missing. Put the file back.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"The encoder {path} is over 2 GB. Use a smaller model.")
    return path.read_bytes()


def verified_content(path: Path, sha256: str) -> bytes:
    content = read_model(path)
    if hashlib.sha256(content).hexdigest() != sha256:
        raise UserError(
            f"The encoder {path} has changed: its checksum is no longer {sha256}. "
            "Put the original file back."
        )
    return content


@contextmanager
def loading(path: Path | str) -> Iterator[None]:
    """Turn whatever a runtime raises about a model into a message that names its file."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # the runtimes' errors share no other base
        raise UserError(
            f"The encoder {path} cannot be run: {' '.join(str(error).split()).rstrip('.')}. "
            "It must be an ONNX or TFLite model with all its weights in the one file."
        ) from error
