"""Embeddings from a pretrained model, which hears the audio in windows of a fixed length."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt

from sedflow.core.blocks import Blocks, overlapping
from sedflow.core.grid import TimeGrid
from sedflow.features.base import Channel, Extractor, FeatureSettings
from sedflow.features.embedding import (
    MAX_WINDOW_S,
    MIN_WINDOW_S,
    Embedder,
    loading,
    verified_content,
)
from sedflow.features.runtimes import is_tflite, parse_model
from sedflow.features.spectra import mix

Seconds = Annotated[float, Field(ge=MIN_WINDOW_S, le=MAX_WINDOW_S)]
EncoderInput = Literal["waveform", "whisper-80", "whisper-128"]


class EncoderFeatures(FeatureSettings):
    """The planner replaces each None with what the file says, or else asks for it."""

    kind: Literal["encoder"] = "encoder"
    channels: tuple[Channel] = ("mean",)
    file: str
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None
    window_s: Seconds | None = None
    hop_s: Seconds | None = None  # from one window to the next
    input: EncoderInput | None = None
    output: str | None = None  # the name of any tensor in the model
    frames_last: bool | None = None  # whether a sequence is (values, frames)
    # These two are always measured, by running the model.
    window_frames: PositiveInt | None = None
    embedding_size: PositiveInt | None = None

    def completed(self, sample_rate_hz: int) -> Self:
        from sedflow.features.examination import examined_once

        return self.model_validate(examined_once(self.model_dump()))

    def compute(self, audio: Blocks) -> Iterator[np.ndarray]:
        return self.extractor()(audio)

    def extractor(self, folder: Path = Path(), map_windows: Callable = map) -> Extractor:
        assert self.input and self.output and self.sha256
        path = folder / self.file
        content = verified_content(path, self.sha256)
        with loading(path):
            embed = Embedder(parse_model(content), self.input, self.output, bool(self.frames_last))
            shape = embed.trial(self.window_samples).shape
            if shape != (self.window_frames, self.embedding_size):
                raise ValueError(f"it gives {shape[0]} frames of {shape[1]} values for a window")
        return partial(self._embeddings, embed=embed, map_windows=map_windows)

    def _embeddings(
        self, audio: Blocks, embed: Embedder, map_windows: Callable
    ) -> Iterator[np.ndarray]:
        def kept_frames(view: tuple[np.ndarray, slice]) -> np.ndarray:
            return embed(view[0])[view[1]]

        return map_windows(kept_frames, self._windows(audio))

    def _windows(self, audio: Blocks) -> Iterator[tuple[np.ndarray, slice]]:
        """Yield each window, and the frames in its middle that are kept.

        The audio is padded with silence, so that those frames reach both of its ends.
        """
        length, hop, kept = self.window_samples, self.hop_samples, self.hop_frames
        assert self.window_frames
        first = (self.window_frames - kept) // 2
        lead = (length - hop) // 2 if self.window_frames == 1 else round(first * hop / kept)

        def padded() -> Iterator[np.ndarray]:
            yield np.zeros(lead, np.float32)
            yield from (mix(block.T, self.channels)[0] for block in audio)

        # `overlapping` ends with one short piece, in which several windows may still start.
        for piece in overlapping(padded(), length, hop):
            for start in [0] if len(piece) == length else range(0, len(piece) - lead, hop):
                rest = piece[start:]
                count = min(kept, math.ceil((len(rest) - lead) * kept / hop))
                yield np.pad(rest, (0, length - len(rest))), slice(first, first + count)

    @property
    def frame_s(self) -> float:
        """The length of the audio that is pooled into a frame."""
        assert self.window_s and self.window_frames
        return self.window_s / self.window_frames

    @property
    def window_samples(self) -> int:
        assert self.window_s
        return round(self.window_s * self.rate)

    @property
    def hop_frames(self) -> int:
        """The number of frames that each window contributes."""
        assert self.hop_s and self.window_s and self.window_frames
        return max(1, round(min(1, self.hop_s / self.window_s) * self.window_frames))

    @property
    def hop_samples(self) -> int:
        assert self.hop_s and self.window_frames
        if self.window_frames == 1:
            return min(round(self.hop_s * self.rate), self.window_samples)
        return round(self.window_samples * self.hop_frames / self.window_frames)

    @property
    def grid(self) -> TimeGrid:
        return TimeGrid(self.hop_samples / self.hop_frames / self.rate)

    @property
    def width(self) -> int:
        assert self.embedding_size
        return self.embedding_size

    @property
    def missing(self) -> list[str]:
        return [key for key, value in self if value is None]

    @property
    def files(self) -> tuple[Path, ...]:
        return (Path(self.file),)

    def without_paths(self) -> Self:
        return self.model_copy(update={"file": ""})

    def copied_to(self, folder: Path) -> Self:
        assert self.sha256
        content = verified_content(Path(self.file), self.sha256)
        name = f"encoder-{self.sha256[:12]}.{'tflite' if is_tflite(content) else 'onnx'}"
        (folder / name).write_bytes(content)
        return self.model_copy(update={"file": name})

    def cost(self, durations_s: Sequence[float]) -> tuple[float, float]:
        """Work grows with the model's size. The estimate is about 3 times what Whisper takes."""
        assert self.window_s
        model_mb = Path(self.file).stat().st_size / 1e6
        windows = sum(math.ceil(each * self.rate / self.hop_samples) for each in durations_s)
        return 1500 + 6 * model_mb, 10 + windows * self.window_s * (model_mb + 10) / 500 / 60
