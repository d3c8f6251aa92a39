"""Reads a recording, and computes its frames of features."""

from collections.abc import Iterator

import numpy as np

from sedflow.core.errors import UserError
from sedflow.features.base import Extractor, FeatureSettings
from sedflow.io.audio import Audio, read_blocks


def extract(
    audio: Audio, settings: FeatureSettings, extractor: Extractor | None = None
) -> Iterator[np.ndarray]:
    """Yield float32 blocks of (frames, `settings.width`) on `settings.grid`.

    Passing `settings.extractor()` saves loading a model for each recording.
    """
    for block in (extractor or settings.compute)(read_channels(audio, settings)):
        if not np.isfinite(block).all():
            raise UserError(
                f"{audio} gives features that are not finite. An encoder does that if it takes the "
                "logarithm of digital silence. Export it with a floor under its spectrogram."
            )
        yield block


def read_channels(audio: Audio, settings: FeatureSettings) -> Iterator[np.ndarray]:
    """Yield blocks of (samples, channels), already averaged if only the mean is needed."""
    for block in read_blocks(audio, settings.rate, mono=not settings.binaural):
        if settings.binaural and block.shape[1] < 2:
            raise UserError(
                f"{audio} is mono, but these features need a left and a right channel. Give stereo "
                "recordings, or train with mono features: `channels: [mean]`, without `tdoa`."
            )
        yield block
