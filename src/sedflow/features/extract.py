"""From an audio file to its frames of features."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sedflow.core.blocks import Blocks
from sedflow.features.htk import htk_features
from sedflow.features.mel import mel_features
from sedflow.features.settings import EnergyCurve, Features, HtkFeatures, MelFeatures
from sedflow.features.spectra import batches, frame_energies, read_channels

POWER_FLOOR = 1e-14  # 140 dB below full scale, so that digital silence has a logarithm


def extract(path: Path, settings: Features) -> Iterator[np.ndarray]:
    """Float32 blocks of (frames, `settings.width`) on `settings.grid`; at least one frame."""
    return features_of(read_channels(path, settings), settings)


def features_of(audio: Blocks, settings: Features) -> Iterator[np.ndarray]:
    """The same for float32 blocks of (samples, channels) at the settings' rate, of any sizes."""
    if isinstance(settings, HtkFeatures):
        return htk_features(audio, settings)
    if isinstance(settings, MelFeatures):
        return mel_features(audio, settings)
    if isinstance(settings, EnergyCurve):
        return _energy_curve(audio, settings)
    from sedflow.features.sohn import sohn_curve  # Numba is slow to import

    return sohn_curve(audio, settings)


def _energy_curve(audio: Blocks, settings: EnergyCurve) -> Iterator[np.ndarray]:
    for batch in batches(audio, settings):
        power = frame_energies(batch, settings) / settings.frame_samples
        yield np.log(np.maximum(power, POWER_FLOOR))
